"""Padding, tiling, repeating, broadcasting, and adding or removing slices."""

from shapelint.dims.dim import SymbolicInt, compute_product
from shapelint.dims.poly import IntExpr
from shapelint.ops.broadcast import broadcast_operands, require_fit
from shapelint.ops.coerce import is_single, to_array, to_dim, to_sequence
from shapelint.ops.common import (
    INDEX_OUT_OF_BOUNDS,
    PORTABLE_RANK,
    multiply_dims,
    pad_to_rank,
    replace_dim,
    require_nonnegative,
    require_rank,
    resolve_axis,
    to_ndarray,
    to_sizes,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_axis_count
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.numpy.index import get_slice_length
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Shape, Unknown, UnrankedShape
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value

Pair = tuple[SymbolicInt, SymbolicInt] | None  # the padding before and after, where it is known


def _parse_pad_pair(cx: ShapeContext, widths: Value) -> Pair:
    try:
        sizes = to_sizes(cx, widths)
    except UndecidedError:
        return None
    if len(sizes) not in (1, 2):
        message = f"pad: pad_width needs 1 or 2 numbers for each axis, not {len(sizes)}"
        raise MismatchError("bad-size", message)
    return require_nonnegative(cx, sizes[0], "pad_width"), require_nonnegative(cx, sizes[-1], "pad_width")


def _parse_pad_width(cx: ShapeContext, widths: Value) -> list[Pair]:
    """Return one (before, after) pair that applies to all axes, or one pair per axis."""
    if is_single(cx, widths):
        return [_parse_pad_pair(cx, widths)]
    try:
        rows = to_sequence(cx, widths)
    except UndecidedError:
        return [None]
    if not rows:
        raise UndecidedError
    if any(is_single(cx, row) for row in rows):
        return [_parse_pad_pair(cx, rows)]
    if all(isinstance(row, (Unknown, Array)) for row in rows):
        return [None]  # each may be a number or a pair
    return [_parse_pad_pair(cx, row) for row in rows]


def _pad_dim(cx: ShapeContext, dim: SymbolicInt, pair: Pair) -> SymbolicInt:
    if pair is None:
        return cx.create_unknown_dim()
    extra = pair[0].size + pair[1].size
    return dim if extra == 0 else SymbolicInt(dim.size + extra, cx.site)


@shape_function("pad lib.pad")
def pad(
    cx: ShapeContext,
    array: Array,
    pad_width: Value,
    mode: Value = None,
    *,
    constant_values: Value = None,
    end_values: Value = None,
    stat_length: Value = None,
    reflect_type: Value = None,
) -> Array:
    if cx.shape(array) == ():
        raise UndecidedError
    pairs = _parse_pad_width(cx, pad_width)
    dims = cx.dims(array) if len(pairs) == 1 else cx.bind_rank(array, len(pairs))
    if len(pairs) not in (1, len(dims)):
        message = f"pad: pad_width has {format_axis_count(len(pairs))} but {{x}} {{shape}} has {len(dims)}"
        raise MismatchError("bad-rank", message, (array,))
    return Array(tuple(_pad_dim(cx, dim, pairs[i % len(pairs)]) for i, dim in enumerate(dims)), array.kind)


@shape_function("tile")
def tile(cx: ShapeContext, A: Array, reps: Shape) -> Array:
    dims = cx.dims(A)
    if isinstance(reps, UnrankedShape) or (A.is_matrix and len(reps) > 2):
        raise UndecidedError
    if any(cx.constraints.less(count.size, 0) for count in reps):
        raise UndecidedError  # NumPy accepts it if another count is 0
    return Array(multiply_dims(cx, reps, dims), A.kind, A.is_matrix)


def _get_repeated_length(cx: ShapeContext, a: Array, length: SymbolicInt, repeats: Value) -> SymbolicInt:
    if is_single(cx, repeats):
        return compute_product((length, require_nonnegative(cx, to_dim(cx, repeats), "repeats")), cx.site)
    counts = to_array(cx, repeats)
    if isinstance(cx.shape(counts), UnrankedShape):
        return cx.create_unknown_dim()
    dims = require_rank(cx, counts, 0, 1)
    if dims and cx.constraints.equal(dims[0].size, 1) is False:
        cx.unify_dims(
            length,
            dims[0],
            "broadcast-mismatch",
            "repeat: the axis of {x} {shape} has size {a} but {y} {other} has {b}",
            a,
            counts,
        )
    if type(counts.known_elements) is not tuple:
        return cx.create_unknown_dim()
    if len(counts.known_elements) == 1:
        return _get_repeated_length(cx, a, length, counts.known_elements[0])
    return SymbolicInt(sum(count.size for count in counts.known_elements), cx.site)


@shape_function("repeat .repeat")
def repeat(cx: ShapeContext, a: Array, repeats: Value, axis: Value = None) -> Array:
    dims, index = resolve_axis(cx, a, axis)
    return Array(
        replace_dim(dims, index, _get_repeated_length(cx, a, dims[index], repeats)), a.kind, a.is_matrix
    )


@shape_function("resize")
def resize(cx: ShapeContext, a: Array, new_shape: Shape) -> Array:
    return create_array(cx, new_shape, a.kind)


@shape_function("broadcast_to")
def broadcast_to(cx: ShapeContext, array: Array, shape: Shape) -> Array:
    result = create_array(cx, shape, array.kind)
    try:
        require_fit(cx, result, array, "{x} {shape} cannot be broadcast to {other}")
    except MismatchError as error:
        error.rule, error.operands = "broadcast-mismatch", (array, result)
        raise
    length = cx.value(shape[0]) if isinstance(shape, tuple) and len(shape) == 1 else None
    if length is not None and length <= PORTABLE_RANK and array.kind == "i":
        # `np.broadcast_to(stride, 2)` gives a stride for each axis.
        elements = (array.as_size,) if array.shape == () and array.as_size else array.known_elements
        if type(elements) is tuple and elements:
            result.known_elements = elements * (length // len(elements))
    return result


@shape_function("broadcast_arrays")
def broadcast_arrays(cx: ShapeContext, first: Array, *others: Array) -> Value:
    arrays = [to_ndarray(array) for array in (first, *others)]
    for array in arrays:
        cx.dims(array)
    shape = broadcast_operands(cx, arrays).shape
    return tuple(Array(shape, array.kind) for array in arrays)


@shape_function("broadcast_shapes")
def broadcast_shapes(cx: ShapeContext, *shapes: Shape) -> Value:
    arrays = [create_array(cx, shape, "") for shape in ((), *shapes)]
    if any(isinstance(shape, UnrankedShape) for shape in shapes):
        raise UndecidedError
    return cx.dims(broadcast_operands(cx, arrays))


def _get_listed_indices(
    cx: ShapeContext, a: Array, length: SymbolicInt, obj: Value, beyond: int
) -> list[int] | None:
    """Return the indices in `obj`, or None if unknown. `beyond` is 1 if `length` is a valid index."""
    size = cx.value(length)
    items = (obj,) if isinstance(obj, SymbolicInt) else to_array(cx, obj).known_elements
    if type(items) is not tuple:
        return None
    positions = []
    for item in items:
        position = cx.value(item)
        if position is None:
            return None
        if size is not None and not -size <= position < size + beyond:
            if len(items) > 1 and beyond:
                raise UndecidedError  # NumPy versions differ on checking a list of them
            raise MismatchError("bad-index", INDEX_OUT_OF_BOUNDS, (a,), (item, length))
        positions.append(position + size if size is not None and position < 0 else position)
    return positions


def _count_deleted(cx: ShapeContext, a: Array, length: SymbolicInt, obj: Value) -> IntExpr | None:
    if isinstance(obj, SliceValue):
        return None if cx.value(length) is None else get_slice_length(cx, length, obj).size
    positions = _get_listed_indices(cx, a, length, obj, 0)
    if is_single(cx, obj):
        return 1
    # A negative and a nonnegative index may denote the same element.
    if positions is None or min(positions, default=0) < 0 <= max(positions, default=0):
        return None
    return len(set(positions))


@shape_function("delete")
def delete(cx: ShapeContext, arr: Array, obj: Value, axis: Value = None) -> Array:
    dims, index = resolve_axis(cx, arr, axis)
    count = _count_deleted(cx, arr, dims[index], obj)
    length = cx.create_unknown_dim() if count is None else SymbolicInt(dims[index].size - count, cx.site)
    return Array(replace_dim(dims, index, length), arr.kind, arr.is_matrix)


@shape_function("insert")
def insert(cx: ShapeContext, arr: Array, obj: Value, values: Array, axis: Value = None) -> Array:
    dims, index = resolve_axis(cx, arr, axis)
    given = cx.shape(values)
    positions = None if isinstance(obj, SliceValue) else _get_listed_indices(cx, arr, dims[index], obj, 1)
    single = is_single(cx, obj)
    if isinstance(given, UnrankedShape) or not (single or positions):
        return Array(replace_dim(dims, index, cx.create_unknown_dim()), arr.kind, arr.is_matrix)
    if len(given) > len(dims):
        raise UndecidedError
    given = pad_to_rank(given, len(dims))
    if single:
        # At one position, the values' first axis counts the new slices.
        given = (*given[1 : index + 1], given[0], *given[index + 1 :])
    count = SymbolicInt(len(positions), cx.site) if positions and len(positions) > 1 else given[index]
    try:
        require_fit(cx, Array(replace_dim(dims, index, count)), Array(given), "")
    except MismatchError as error:
        error.operands, error.message = (
            (arr, values),
            "insert: {y} {other} has size {b} where {x} {shape} needs {a}",
        )
        raise
    return Array(
        replace_dim(dims, index, SymbolicInt(dims[index].size + count.size, cx.site)), arr.kind, arr.is_matrix
    )
