"""Broadcasting: the rule behind every elementwise operation and every store into an array."""

from collections.abc import Sequence

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import Kind, Symbol, get_single_symbol, get_symbols
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.selections import is_misplaced_selection
from shapelint.values.arrays import Array, Dims, Unknown, UnrankedShape

_NO_BROADCAST = "{x} {shape} and {y} {other} cannot be broadcast: "
_SCALING = ("multiply", "divide", "power")


def broadcast_dims(cx: ShapeContext, a: Dims, b: Dims, *operands: Array) -> Dims:
    if a == b or not b:
        return a
    if not a:
        return b
    extra = len(a) - len(b)
    lead = a[:extra] if extra > 0 else b[:-extra]
    pairs = zip(a[max(extra, 0) :], b[max(-extra, 0) :], strict=True)
    return (*lead, *[x if x.size == y.size else _broadcast_size(cx, x, y, operands) for x, y in pairs])


def _broadcast_size(
    cx: ShapeContext, a: SymbolicInt, b: SymbolicInt, operands: tuple[Array, ...]
) -> SymbolicInt:
    constraints = cx.constraints
    x, y = constraints.resolve(a.size), constraints.resolve(b.size)
    if x == y or y == 1:
        return a
    if x == 1:
        return b
    cx.record_unproved()
    nominal = constraints.nominal_value(x), constraints.nominal_value(y)
    for count, other in (nominal, nominal[::-1]):
        if count in constraints.example_counts and isinstance(other, int) and other > 1:
            constraints.batch_sizes.add(other)  # labels that are written out show how many examples there are
    verdict = Verdict.FITS if 1 in nominal else constraints.compare_dims(x, y)
    if verdict is Verdict.CLASHES and not (
        constraints.equal(x, 1) is False and constraints.equal(y, 1) is False
    ):
        both_plain = (
            isinstance(x, int) or isinstance(y, int) or not (constraints.is_many(x) or constraints.is_many(y))
        )
        verdict = Verdict.FITS if both_plain else Verdict.COINCIDES
    if verdict is Verdict.FITS and is_misplaced_selection(cx, a, b, operands):
        verdict = Verdict.COINCIDES
    if verdict is not Verdict.FITS:
        message = _NO_BROADCAST + f"{_describe_axis(cx, operands, a, b)} has sizes {{a}} and {{b}}"
        raise MismatchError("broadcast-mismatch", message, operands, (a, b), verdict is Verdict.COINCIDES)
    # Either size may yet be 1, so nothing is learned. The better established one is the result.
    if nominal[0] == nominal[1] and nominal[0] in (x, y):
        return a if x == nominal[0] else b  # the other is a slice that has this length unless its array ends
    first, second = _rate_certainty(cx, a), _rate_certainty(cx, b)
    if first or second:
        return a if first >= second else b
    varies = any(symbol.kind is Kind.VARYING for symbol in get_symbols(x) + get_symbols(y))
    return SymbolicInt(Symbol(Kind.VARYING if varies else Kind.INFERRED, "", cx.site).size, cx.site)


def _describe_axis(cx: ShapeContext, operands: tuple[Array, ...], a: SymbolicInt, b: SymbolicInt) -> str:
    """Name the axis, counted from the end, at which the two `operands` have the dimensions `a` and `b`."""
    shapes = [shape[::-1] for shape in map(cx.shape, operands) if isinstance(shape, tuple)]
    pairs = list(zip(*shapes, strict=False))
    return f"axis {-1 - pairs.index((a, b))}" if (a, b) in pairs else "an axis"


def _rate_certainty(cx: ShapeContext, dim: SymbolicInt) -> int:
    constraints = cx.constraints
    size = constraints.resolve(dim.size)
    if isinstance(size, int):
        return 4
    if constraints.is_many(size):
        return 3
    if constraints.is_example(size) or constraints.is_width(size):
        return 2
    symbol = get_single_symbol(size)
    return int(symbol is not None and symbol.kind is Kind.CHOSEN)


def broadcast_operands(
    cx: ShapeContext, operands: Sequence[Array], kind: str | None = None, op: str = ""
) -> Array:
    """`kind` is the result's where it does not follow from the operands'."""
    dims: Dims = ()
    widest = operands[0]
    pending: list[Array] = []
    kinds, is_matrix, multiplied = set(), False, False
    for operand in operands:
        kinds.add(operand.kind)
        is_matrix, multiplied = is_matrix or operand.is_matrix, multiplied or operand.has_product_shape
        shape = cx.shape(operand)
        if isinstance(shape, UnrankedShape):
            pending.append(operand)
        elif shape:
            grown = broadcast_dims(cx, dims, shape, widest, operand) if dims else shape
            if not dims or (len(grown) > len(dims)):
                widest = operand
            dims = grown
    for operand in pending:
        _check_trailing_axes(cx, widest, dims, operand)
    if kind is None:
        kind = "f" if "f" in kinds else "" if "" in kinds else "i" if "i" in kinds else "b"
    if pending and not dims:
        if any(operand.shape is not pending[0].shape for operand in pending):
            raise UndecidedError
        return Array(pending[0].shape, kind)
    if pending and not _keeps_known_shape(cx, widest, dims, pending, op):
        if all(map(is_certain, pending)):
            raise UndecidedError
        return Array(UnrankedShape(cx.site), kind)
    if pending:
        cx.record_unproved(Evidence.ASSUMED)
    # A result of a library may have any rank, whereas a parameter may well be meant as a scalar.
    if any(map(_is_library_result, pending)) and cx.choose_assumption(pending[0].site, 2):
        dims = (
            cx.create_unknown_dim(),
            *(cx.create_unknown_dim() if cx.is_one(dim) else dim for dim in dims),
        )
    if is_matrix and len(dims) > 2:
        return Array(UnrankedShape(cx.site), kind)  # a matrix drops axes in its own way
    result = Array(dims, kind, is_matrix and len(dims) == 2)
    result.has_product_shape = multiplied
    return result


def _check_trailing_axes(cx: ShapeContext, known: Array, dims: Dims, unranked: Array) -> None:
    """Broadcast `dims` against those last axes of `unranked` that are known."""
    shape = unranked.shape
    for axis, dim in shape.axes.items() if isinstance(shape, UnrankedShape) else ():
        if -len(dims) <= axis < 0:
            _broadcast_size(cx, dims[axis], dim, (known, unranked))


def is_certain(array: Array) -> bool:
    """Return whether the unranked `array` is known to be an array rather than a number."""
    if isinstance(array.shape, UnrankedShape) and array.shape.axes:
        return True
    return not (array.op == "load" and isinstance(array.arguments[0], Unknown))


def _is_library_result(array: Array) -> bool:
    source = array.arguments[0] if array.op == "load" else None
    return array.op in ("loadtxt", "genfromtxt") or (isinstance(source, Unknown) and bool(source.library))


def _keeps_known_shape(cx: ShapeContext, known: Array, dims: Dims, pending: list[Array], op: str) -> bool:
    """Whether operands of unknown shape can be taken to leave `known`'s shape as it is."""
    if any(isinstance(array.shape, UnrankedShape) and array.shape.min_rank > len(dims) for array in pending):
        return False
    if known.has_product_shape:
        return len(dims) > 1 or cx.choose_assumption(known.site, 2) == 0
    if any(map(is_certain, pending)):
        return False
    if op in _SCALING and (known.depends_on_matmul or known.depends_on_random):
        return len(dims) > 1 or cx.choose_assumption(known.site, 2) == 0
    return known.is_initial_value and len(dims) > 1 and not any(map(cx.is_one, dims))


def require_fit(
    cx: ShapeContext, target: Array, value: Array, message: str, drops_ones: bool = False
) -> None:
    """`value` must broadcast to the shape of `target`. `drops_ones` allows it further leading 1s."""
    target_shape, value_shape = cx.shape(target), cx.shape(value)
    if isinstance(target_shape, UnrankedShape) or isinstance(value_shape, UnrankedShape):
        return
    constraints, operands = cx.constraints, (target, value)
    extra = max(len(value_shape) - len(target_shape), 0)
    if extra and (
        not drops_ones or any(constraints.equal(dim.size, 1) is False for dim in value_shape[:extra])
    ):
        raise MismatchError("store-mismatch", message, operands)
    for a, b in zip(reversed(target_shape), reversed(value_shape), strict=False):
        if a.size == b.size or constraints.nominal_value(b.size) == 1:
            continue
        if not constraints.equal(a.size, b.size):
            cx.record_unproved()
        verdict = constraints.compare_dims(a.size, b.size)
        if verdict is Verdict.CLASHES and constraints.equal(b.size, 1) is not False:
            verdict = Verdict.COINCIDES if constraints.is_many(b.size) else Verdict.FITS
        if verdict is Verdict.FITS and is_misplaced_selection(cx, a, b, operands):
            verdict = Verdict.COINCIDES
        if verdict is not Verdict.FITS:
            raise MismatchError("store-mismatch", message, operands, (a, b), verdict is Verdict.COINCIDES)
        if constraints.equal(b.size, 1) is False:
            constraints.assume_equal(a.size, b.size, cx.site)
