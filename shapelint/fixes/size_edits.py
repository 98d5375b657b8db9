"""Edits of the sizes that an allocation or a reshape is given, and of the subscripts that read sizes."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from shapelint.dims.dim import SymbolicInt
from shapelint.fixes.axis_edits import get_int_literal, get_keyword
from shapelint.fixes.candidates import (
    Candidate,
    EditKind,
    Replacement,
    are_in_same_cell,
    contains,
    create_candidate,
    splice,
)
from shapelint.fixes.operands import get_argument_nodes
from shapelint.fixes.suspects import Sizes, SuspectSizes
from shapelint.ir import nodes
from shapelint.values.arrays import Array
from shapelint.values.containers import List

# The position of the shape among the positional arguments of each allocation.
ALLOCATIONS = frozendict(
    dict.fromkeys(["zeros", "ones", "empty", "full", "rand", "randn", "random", "random_sample"], 0)
    | {"standard_normal": 0, "normal": 2, "uniform": 2, "randint": 2, "integers": 2, "binomial": 2}
)
_VARIADIC = ("rand", "randn", "reshape")


class ShapeArgument:
    """The expressions that spell out the shape of `array` in the call that created it."""

    def __init__(
        self, array: Array, call: nodes.Call, items: Sequence[nodes.Node], whole: nodes.Node | None
    ) -> None:
        self.array, self.call, self.items = array, call, items
        self._whole = whole  # the single argument that holds `items`; None if each is an argument

    def generate_swaps(self, suspects: SuspectSizes, sizes: Sizes) -> Iterator[Candidate]:
        for (first, first_size), (second, second_size) in combinations(
            zip(self.items, sizes, strict=True), 2
        ):
            if first.text != second.text and suspects.may_resolve_by_swap(first_size, second_size):
                text = splice(self.call, (first, second.text), (second, first.text))
                message = "swap the two dimensions"
                yield create_candidate(EditKind.SWAP_DIMENSIONS, self.call, text, message, self.array)

    def generate_unit_dimensions(self) -> Iterator[Candidate]:
        size = self.items[0]
        for kind, shape, message in (
            (EditKind.MAKE_COLUMN, f"{size.text}, 1", "make it a column"),
            (EditKind.MAKE_ROW, f"1, {size.text}", "make it a row"),
        ):
            text = splice(self.call, (self._whole, f"({shape})") if self._whole else (size, shape))
            yield create_candidate(kind, self.call, text, message, self.array)


def find_shape_argument(array: Array, rank: int) -> ShapeArgument | None:
    """Return the shape argument of the allocation or reshape that created `array`, if it lists each size."""
    call = array.site
    position = 1 if array.op == "reshape" else ALLOCATIONS.get(array.op)
    if position is None or not isinstance(call, nodes.Call):
        return None
    # The receiver of a random generator's method is not among the arguments of the allocation.
    argument_count = len(array.arguments) if array.op == "reshape" else len(call.args)
    given = get_argument_nodes(call, argument_count)[position:]
    whole = get_keyword(call, "size") or get_keyword(call, "shape") or next(iter(given), None)
    if isinstance(whole, nodes.Display):
        items: Sequence[nodes.Node] = whole.items
    elif array.op in _VARIADIC and list(given) == call.args:
        items, whole = given, None
    else:
        items = [whole] if whole else []
    if len(items) != rank or any(isinstance(item, nodes.Starred) for item in items):
        return None
    is_sequence = len(items) == 1 and not isinstance(whole, nodes.Display) and _has_sequence_argument(array)
    return None if is_sequence else ShapeArgument(array, call, items, whole)


def _has_sequence_argument(array: Array) -> bool:
    """Return whether the call passes a whole shape under one name, as `np.zeros(x.shape)` does."""
    return any(isinstance(value, (tuple, List)) for value in array.arguments)


def swap_literals(argument: ShapeArgument, dims: Sequence[SymbolicInt]) -> Iterator[Candidate]:
    """Yield the edit that exchanges the two literals, defined outside the call, which gave `dims`."""
    literals = [dim.site for dim in dims if isinstance(dim.site, nodes.Const)]
    if len(dims) != 2 or len(literals) != 2 or all(contains(argument.call, node) for node in literals):
        return
    first, second = sorted(literals, key=lambda node: node.start)
    if are_in_same_cell(first, second):
        replacements = Replacement(first, second.text), Replacement(second, first.text)
        yield Candidate(
            EditKind.SWAP_LITERALS, replacements, f"swap the sizes {first.text} and {second.text}"
        )


def generate_literal_edits(suspects: SuspectSizes) -> Iterator[Candidate]:
    """Yield the edits that set the literal behind one mismatched size to the other, the later one first."""
    dims = suspects.dims
    pairs = (
        [(dim.site, other.size) for dim, other in zip(dims, dims[::-1], strict=True)]
        if len(dims) == 2
        else []
    )
    for node, size in sorted(pairs, key=lambda pair: -pair[0].start if pair[0] else 0):
        if isinstance(node, nodes.Const) and node.value != 1 and isinstance(size, int) and size > 1:
            yield create_candidate(EditKind.SET_LITERAL, node, str(size), f"change {node.text} to {size}")


def generate_index_edits(subscript: nodes.Subscript) -> Iterator[Candidate]:
    """Yield the edits that read the other axis of a shape, or the adjacent item of a list or dict."""
    index = subscript.index
    if isinstance(subscript.value, nodes.Attribute) and subscript.value.name == "shape":
        if (axis := get_int_literal(index)) in (0, 1):
            yield create_candidate(EditKind.SHIFT_INDEX, index, str(int(not axis)), "read the other axis")
        return
    if (counter := _find_counter(index)) is None:
        return
    message = "use the adjacent item"
    if isinstance(counter, nodes.BinOp) and get_int_literal(counter.right) == 1:
        yield create_candidate(EditKind.SHIFT_INDEX, counter, counter.left.text, message)
        return
    for operator in "-+":
        yield create_candidate(EditKind.SHIFT_INDEX, counter, f"{counter.text} {operator} 1", message)


def _find_counter(index: nodes.Node) -> nodes.Node | None:
    """Return the variable integer expression in `index`: `l` in `"W" + str(l)`, or `i + 1` itself."""
    match index:
        case nodes.Name():
            return index
        case nodes.BinOp(op="+", left=nodes.Const(value=str()), right=nodes.Call(args=[argument])):
            return _find_counter(argument)
        case nodes.BinOp(op="+" | "-", right=right) if get_int_literal(right) is not None:
            return index
        case nodes.UnaryOp(op="-", operand=nodes.BinOp() as operand):
            return _find_counter(operand) if get_int_literal(operand.right) == 1 else None
        case nodes.UnaryOp(op="-", operand=nodes.Name()):
            return index
        case nodes.FString(parts=parts):
            values = [part.value for part in parts if isinstance(part, nodes.Formatted)]
            return _find_counter(values[-1]) if values else None
    return None
