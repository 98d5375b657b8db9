"""Taking and putting elements by position or by condition."""

from collections.abc import Sequence

from shapelint.dims.dim import ONE, create_varying_dim
from shapelint.ops.broadcast import broadcast_dims, broadcast_operands, require_fit
from shapelint.ops.coerce import to_array, to_sequence
from shapelint.ops.common import (
    LAST,
    check_index,
    get_element_count,
    get_ndarray_dims,
    invalidate_contents,
    reject_matrices,
    replace_dim,
    require_rank,
    resolve_axis,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import STORE_MISMATCH, MismatchError, UndecidedError, create_rank_error
from shapelint.ops.kinds import get_common_kind, get_float_kind
from shapelint.ops.registry import record_result, shape_function
from shapelint.values.arrays import Array, Shape, UnrankedShape, create_scalar
from shapelint.values.heap import Value


@shape_function("take .take")
def take(
    cx: ShapeContext,
    a: Array,
    indices: Array,
    axis: Value = None,
    out: Value = None,
    mode: Value = "raise",
    *,
    fill_value: Value = None,
) -> Array:
    get_ndarray_dims(cx, indices)
    reject_matrices(a)
    dims, index = resolve_axis(cx, a, axis)
    listed = indices.known_elements if type(indices.known_elements) is tuple else ()
    for position in (indices.as_size,) if indices.shape == () else listed:
        if position and mode == "raise":
            check_index(cx, a, position, dims[index])
    return Array(replace_dim(dims, index, *cx.dims(indices)), a.kind)


@shape_function("take_along_axis")
def take_along_axis(cx: ShapeContext, arr: Array, indices: Array, axis: Value = LAST) -> Array:
    reject_matrices(arr, indices)
    if axis is not None and isinstance(cx.shape(indices), tuple):
        cx.bind_rank(arr, len(cx.dims(indices)))
    dims, index = resolve_axis(cx, arr, axis)
    picks = cx.bind_rank(indices, len(dims))
    if len(picks) != len(dims):
        raise create_rank_error("bad-rank", (arr, indices), (len(dims), len(picks)))
    return Array(broadcast_dims(cx, replace_dim(dims, index, ONE), picks, arr, indices), arr.kind)


@shape_function("put_along_axis")
def put_along_axis(cx: ShapeContext, arr: Array, indices: Array, values: Array, axis: Value) -> Value:
    invalidate_contents(arr)
    if axis is None:
        raise UndecidedError  # NumPy versions differ on whether the flattened array can be written
    selection = record_result(
        cx, take_along_axis(cx, arr, indices, axis), "getitem", (arr, indices), (arr, indices)
    )
    require_fit(cx, selection, values, STORE_MISMATCH, drops_ones=True)
    return None


@shape_function("put .put")
def put(cx: ShapeContext, a: Array, ind: Value, v: Value) -> Value:
    invalidate_contents(a)
    return None


@shape_function("putmask place")
def putmask(cx: ShapeContext, a: Array, mask: Array, values: Value) -> Value:
    invalidate_contents(a)
    message = "{x} {shape} has {a} elements but the mask {y} {other} has {b}"
    cx.unify_dims(get_element_count(cx, a), get_element_count(cx, mask), "bad-index", message, a, mask)
    return None


@shape_function("copyto")
def copyto(cx: ShapeContext, dst: Array, src: Array) -> Value:
    invalidate_contents(dst)
    require_fit(cx, dst, src, STORE_MISMATCH, drops_ones=True)
    return None


@shape_function(".fill")
def fill(cx: ShapeContext, a: Array, value: Value) -> Value:
    invalidate_contents(a)
    return None


@shape_function("compress")
def compress(cx: ShapeContext, condition: Array, a: Array, axis: Value = None) -> Array:
    require_rank(cx, condition, 1, 1)
    dims, index = resolve_axis(cx, a, axis)
    return Array(replace_dim(dims, index, cx.create_unknown_dim()), a.kind, a.is_matrix)


@shape_function(".compress")
def compress_method(cx: ShapeContext, a: Array, condition: Array, axis: Value = None) -> Array:
    return compress(cx, condition, a, axis)


@shape_function("extract")
def extract(cx: ShapeContext, condition: Array, arr: Array) -> Array:
    return Array((cx.create_unknown_dim(),), arr.kind)


def _to_arrays(cx: ShapeContext, values: Value) -> list[Array]:
    arrays = [to_array(cx, value) for value in to_sequence(cx, values)]
    if not arrays:
        raise UndecidedError
    return arrays


def _broadcast_all(cx: ShapeContext, arrays: Sequence[Array], kind: str) -> Array:
    for array in arrays:
        get_ndarray_dims(cx, array)
    result = Array(broadcast_operands(cx, arrays).shape, kind)
    result.inputs = tuple(arrays)
    return result


@shape_function("choose .choose")
def choose(cx: ShapeContext, a: Array, choices: Value) -> Array:
    if isinstance(choices, Array):
        options = [Array(require_rank(cx, choices, 1)[1:], choices.kind, choices.is_matrix)]
    else:
        options = _to_arrays(cx, choices)
    return _broadcast_all(cx, [a, *options], get_common_kind(*options))


@shape_function("select")
def select(cx: ShapeContext, condlist: Value, choicelist: Value, default: Array | None = None) -> Array:
    conditions, options = _to_arrays(cx, condlist), _to_arrays(cx, choicelist)
    if len(conditions) != len(options):
        raise MismatchError(
            "bad-size", f"select: condlist has length {len(conditions)} but choicelist has {len(options)}"
        )
    return _broadcast_all(cx, [*conditions, *options, default or create_scalar()], get_float_kind(*options))


@shape_function("unravel_index")
def unravel_index(cx: ShapeContext, indices: Array, shape: Shape) -> Value:
    if isinstance(shape, UnrankedShape) or not shape:
        raise UndecidedError
    positions = tuple(Array(indices.shape, "i") for _ in shape)
    for position in positions if indices.shape == () else ():
        position.as_size = create_varying_dim(cx.site)
    return positions


@shape_function("ravel_multi_index")
def ravel_multi_index(cx: ShapeContext, multi_index: Value, dims: Shape) -> Array:
    positions = _to_arrays(cx, multi_index)
    if isinstance(dims, tuple) and len(dims) != len(positions):
        raise MismatchError(
            "bad-rank", f"ravel_multi_index: multi_index has length {len(positions)} but dims has {len(dims)}"
        )
    return _broadcast_all(cx, positions, "i")
