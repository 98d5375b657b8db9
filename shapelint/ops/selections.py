"""The number of elements that a mask selects, which equals a fixed size only by coincidence."""

from collections.abc import Sequence

from shapelint.dims.dim import SymbolicInt
from shapelint.limits import LIMITS
from shapelint.ops.context import ShapeContext
from shapelint.values.arrays import Array

_INDEX_FUNCTIONS = ("nonzero", "flatnonzero", "where")


def is_misplaced_selection(
    cx: ShapeContext, a: SymbolicInt, b: SymbolicInt, operands: Sequence[Array]
) -> bool:
    """Return whether `a` and `b`, which `operands` broadcast, are a selection's count and an unrelated size.

    Either both operands have the count, on axes that are not aligned, or the selection is one group of a
    partition, as `X[y == label]` is in a loop over labels, and the other size is that of the whole.
    """
    count, size = (a, cx.value(b)) if cx.value(a) is None else (b, cx.value(a))
    mask = None if size is None or len(operands) != 2 else _find_mask(cx, count, operands)
    if mask is None:
        return False
    if all(_has_dim(cx, operand, count) for operand in operands):
        return True
    is_group = mask.op == "equal" and any(isinstance(x, SymbolicInt) and x.loops for x in mask.arguments)
    return (
        is_group and isinstance(shape := cx.shape(mask), tuple) and bool(shape) and cx.value(shape[0]) == size
    )


def _has_dim(cx: ShapeContext, array: Array, dim: SymbolicInt) -> bool:
    return isinstance(shape := cx.shape(array), tuple) and any(other.size == dim.size for other in shape)


def _find_mask(cx: ShapeContext, count: SymbolicInt, arrays: Sequence[Array]) -> Array | None:
    """Return the mask behind `arrays` whose number of true elements is `count`."""
    pending = [array for array in arrays if _has_dim(cx, array, count)]
    for array in pending:
        for source in array.inputs:
            is_indexed = source.as_size is not None and source.as_size.size == count.size
            is_searched = array.op in _INDEX_FUNCTIONS and len(array.inputs) == 1
            if source.kind == "b" and (is_indexed or is_searched):
                return source
            if _has_dim(cx, source, count) and len(pending) < LIMITS.max_searched_arrays:
                pending.append(source)
    return None
