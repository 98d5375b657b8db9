"""Edits of a product or another binary operation. Only those whose operands would fit are generated."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import zip_longest
from typing import NamedTuple

from shapelint.fixes.candidates import (
    Candidate,
    EditKind,
    append_suffix,
    create_candidate,
    format_atom,
    quote,
    splice,
)
from shapelint.fixes.operands import get_argument_nodes, get_array, get_callee_name
from shapelint.fixes.suspects import Sizes, SuspectSizes
from shapelint.ir import nodes
from shapelint.network.graph import TRANSPOSES
from shapelint.values.arrays import Array
from shapelint.values.heap import Value


class Operator(Enum):
    MATRIX_PRODUCT = auto()
    OUTER_PRODUCT = auto()
    ELEMENTWISE_PRODUCT = auto()
    OTHER_ELEMENTWISE = auto()


class Operand(NamedTuple):
    node: nodes.Node
    array: Array
    sizes: Sizes
    is_ndarray: bool  # False for a list that NumPy converts, which has no array attributes


class BinaryOperation:
    """An operation on two arrays of known rank."""

    def __init__(
        self, suspects: SuspectSizes, site: nodes.Node, operator: Operator, left: Operand, right: Operand
    ) -> None:
        self._suspects, self.site, self.operator = suspects, site, operator
        self.left, self.right = left, right

    def fits(self, left: Sizes, right: Sizes, operator: Operator | None = None) -> bool:
        """Return whether `operator`, by default the operation's own, accepts these shapes."""
        may_equal, operator = self._suspects.may_equal, operator or self.operator
        if operator is Operator.MATRIX_PRODUCT:
            return bool(left and right) and may_equal(left[-1], right[max(len(right) - 2, 0)])
        pairs = zip(reversed(left), reversed(right), strict=False)
        return operator is Operator.OUTER_PRODUCT or all(1 in pair or may_equal(*pair) for pair in pairs)

    def fits_with(self, operand: Operand, sizes: Sizes) -> bool:
        """Return whether the operation is valid if `operand` has the shape `sizes`."""
        return (
            self.fits(sizes, self.right.sizes) if operand is self.left else self.fits(self.left.sizes, sizes)
        )

    def generate_operand_edits(self) -> Iterator[Candidate]:
        is_store = isinstance(self.site, (nodes.Assign, nodes.AugAssign))
        for operand in (self.right,) if is_store else (self.left, self.right):
            node, sizes = operand.node, operand.sizes
            if not operand.is_ndarray or not sizes or self.operator is Operator.OUTER_PRODUCT:
                continue
            if operand.array.site is node and (dropped := drop_transpose(operand.array)):
                yield from [dropped] if self.fits_with(operand, sizes[::-1]) else ()
            elif len(sizes) == 1:
                if self.fits_with(operand, (*sizes, 1)):
                    replacements = append_suffix(node, "[:, None]")
                    yield Candidate(EditKind.EXPAND_OPERAND, replacements, f"make {quote(node)} a column")
            elif self.fits_with(operand, (*sizes[:-2], sizes[-1], sizes[-2])):
                replacements = append_suffix(node, ".T" if len(sizes) == 2 else ".swapaxes(-1, -2)")
                yield Candidate(EditKind.TRANSPOSE_OPERAND, replacements, f"transpose {quote(node)}")

    def generate_operator_edits(self) -> Iterator[Candidate]:
        left, right, operator = self.left.sizes, self.right.sizes, self.operator
        is_ordered = operator in (Operator.MATRIX_PRODUCT, Operator.OUTER_PRODUCT)
        if is_ordered and self.fits(right, left) and (text := self._format_swapped()):
            yield create_candidate(EditKind.SWAP_OPERANDS, self.site, text, "swap the operands")
        if operator is Operator.ELEMENTWISE_PRODUCT:
            if self.fits(left, right, Operator.MATRIX_PRODUCT) and (text := self._format_as("@", "matmul")):
                yield create_candidate(EditKind.USE_MATRIX_PRODUCT, self.site, text, "use the matrix product")
        elif operator is Operator.MATRIX_PRODUCT:
            is_elementwise = self.fits(left, right, Operator.ELEMENTWISE_PRODUCT) and not _is_outer(
                left, right
            )
            if is_elementwise and (text := self._format_as("*", "multiply")):
                yield create_candidate(
                    EditKind.USE_ELEMENTWISE_PRODUCT, self.site, text, "multiply elementwise"
                )
            if len(left) == len(right) == 1 and (text := self._format_as("", "outer")):
                yield create_candidate(EditKind.USE_OUTER_PRODUCT, self.site, text, "use the outer product")

    def _format_swapped(self) -> str:
        site, left, right = self.site, self.left.node, self.right.node
        if left.text == right.text or isinstance(site, nodes.AugAssign):
            return ""
        if isinstance(site, nodes.BinOp):
            return f"{format_atom(right)} @ {format_atom(left)}"
        if not self._is_method_call():
            return splice(site, (left, right.text), (right, left.text))
        arguments = splice(nodes.Node(site.source, self._get_callee().end, site.end), (right, left.text))
        return f"{format_atom(right)}.{get_callee_name(site)}{arguments}" if self.right.is_ndarray else ""

    def _format_as(self, symbol: str, function_name: str) -> str:
        """Return the operation as the operator `symbol` or the NumPy function, or "" if neither applies."""
        site, left, right = self.site, self.left.node, self.right.node
        if isinstance(site, nodes.BinOp):
            gap = nodes.Node(site.source, left.end, right.start)
            is_replaceable = symbol and gap.text.count(site.op) == 1
            return splice(site, (gap, gap.text.replace(site.op, symbol))) if is_replaceable else ""
        if not isinstance(site, nodes.Call):
            return ""
        if isinstance(site.func, nodes.Attribute) and not self._is_method_call():
            return splice(site, (site.func, site.func.text.removesuffix(site.func.name) + function_name))
        if not symbol or site.keywords or not (self.left.is_ndarray or self.right.is_ndarray):
            return ""
        return f"({format_atom(left)} {symbol} {format_atom(right)})"

    def _get_callee(self) -> nodes.Node:
        return self.site.func if isinstance(self.site, nodes.Call) else self.site

    def _is_method_call(self) -> bool:
        callee = self._get_callee()
        return isinstance(callee, nodes.Attribute) and callee.value is self.left.node


def create_operation(
    suspects: SuspectSizes,
    site: nodes.Node,
    operator: Operator,
    arguments: Sequence[Value],
    arrays: Sequence[Array],
) -> BinaryOperation | None:
    """Return the operation at `site` on `arrays`, which NumPy made of `arguments`, if it is binary."""
    pairs = list(zip(get_argument_nodes(site, len(arguments)), arguments, strict=False))
    if isinstance(site, nodes.Assign):
        pairs = pairs[::2]  # without the index
    if len(pairs) != 2 or len(arrays) != 2 or any(array.is_matrix for array in arrays):
        return None
    operands = []
    for (node, value), array in zip(pairs, arrays, strict=True):
        if (sizes := suspects.get_sizes(array)) is None:
            return None
        operands.append(Operand(node, array, sizes, get_array(value) is array))
    return BinaryOperation(suspects, site, operator, *operands)


def drop_transpose(array: Array) -> Candidate | None:
    """Return the edit that removes the transpose which created `array`, unless that lists its axes."""
    site = array.site
    if site is None or array.op not in TRANSPOSES or len(array.arguments) != 1:
        return None
    arguments = get_argument_nodes(site, 1)
    if len(arguments) != 1 or (isinstance(site, nodes.Call) and site.keywords):
        return None
    if get_array(array.arguments[0]) is None:
        return None
    return create_candidate(
        EditKind.DROP_TRANSPOSE, site, format_atom(arguments[0]), "drop the transpose", array
    )


def _is_outer(left: Sizes, right: Sizes) -> bool:
    """Return whether broadcasting stretches both shapes, as between a column and a row."""
    pairs = list(zip_longest(reversed(left), reversed(right), fillvalue=1))
    return any(a == 1 != b for a, b in pairs) and any(b == 1 != a for a, b in pairs)
