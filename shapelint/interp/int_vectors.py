"""Tracks the elements of short integer arrays, in which programs compute sizes and axes."""

from collections.abc import Sequence
from itertools import accumulate

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr
from shapelint.limits import LIMITS
from shapelint.ops.coerce import apply_size_operator
from shapelint.ops.context import ShapeContext
from shapelint.ops.numpy.ufuncs import BINARY, EXACT_OPERATORS
from shapelint.values.arrays import Array, Dims, Unknown
from shapelint.values.containers import List, SliceValue
from shapelint.values.heap import Value

_COPIES = frozenset(
    " ".join([*BINARY.values(), "array astype copy concatenate hstack append cumsum"]).split()
)


def link_possible_views(source_array: Array, result: Value, asks_for_view: bool = False) -> None:
    """Link `source_array` with each array in `result` that may be a view of it."""
    if isinstance(result, Unknown):
        source_array.invalidate_elements()
    parts = result.content.members if isinstance(result, List) else result
    for part in parts if type(parts) is tuple else (parts,):
        if not isinstance(part, Array) or part.shape == () or part.kind in ("f", "b"):
            continue
        sources = part.inputs[:1] if part.op == "getitem" else part.inputs
        if source_array in sources and (asks_for_view or part.op not in _COPIES):
            source_array.possible_views, part.possible_views = (
                source_array.possible_views or [],
                part.possible_views or [],
            )
            source_array.possible_views.append(part)
            part.possible_views.append(source_array)


def propagate_elements(cx: ShapeContext, result: Array, args: Sequence[Value]) -> None:
    """Set the known elements of `result` from those of its operands."""
    shape = result.shape
    if not isinstance(shape, tuple) or len(shape) > 1 or not result.inputs:
        return
    operands = [_get_elements(array) for array in result.inputs]
    if result.op == "getitem" and operands[0]:
        _propagate_indexed_elements(cx, result, operands[0], args[1])
    elif shape and all(operands) and (sizes := _compute_elements(cx, result.op, operands)):
        is_small = all(abs(size) < LIMITS.max_int_vector_value for size in sizes if isinstance(size, int))
        if is_small and len(sizes) == cx.value(shape[0]):
            result.known_elements = tuple(SymbolicInt(size, cx.site) for size in sizes)


def _get_elements(array: Array) -> Dims:
    if array.shape == ():
        return (array.as_size,) if array.as_size and array.kind == "i" else ()
    return (
        array.known_elements
        if type(array.known_elements) is tuple and len(array.known_elements) <= LIMITS.max_int_vector_length
        else ()
    )


def _compute_elements(cx: ShapeContext, op: str, operands: list[Dims]) -> list[IntExpr]:
    sizes = [[dim.size for dim in operand] for operand in operands]
    if op in EXACT_OPERATORS and len(sizes) == 2:
        length = max(map(len, sizes))
        left, right = (side * length if len(side) == 1 else side for side in sizes)
        results = [apply_size_operator(EXACT_OPERATORS[op], a, b) for a, b in zip(left, right, strict=False)]
        return [size for size in results if size is not None]
    if op in ("concatenate", "hstack", "append"):
        return [size for part in sizes for size in part]
    if op == "cumsum":
        return list(accumulate(sizes[0]))
    known = [value for dim in operands[0] if (value := cx.value(dim)) is not None]
    # The order of equal elements is not fixed.
    if op == "argsort" and len(set(known)) == len(sizes[0]):
        return [known.index(value) for value in sorted(known)]
    return []


def _propagate_indexed_elements(cx: ShapeContext, result: Array, elements: Dims, key: Value) -> None:
    (item, *others) = key if type(key) is tuple and key else (None,)
    if others or result.inputs[0].shape == ():
        return
    if isinstance(item, SymbolicInt):
        for loop in item.loops:
            loop.keyed = True
        position = cx.value(item)
        if position is not None and -len(elements) <= position < len(elements):
            result.as_size = elements[position]
    elif isinstance(item, SliceValue):
        bounds = [cx.value(part) if isinstance(part, SymbolicInt) else None for part in item]
        if all((bound is None) == (part is None) for bound, part in zip(bounds, item, strict=True)):
            result.known_elements = elements[slice(*bounds)] if bounds[2] != 0 else None
