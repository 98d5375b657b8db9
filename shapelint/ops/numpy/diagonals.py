"""Diagonals and triangles."""

from shapelint.dims.dim import ONE, ZERO, SymbolicInt
from shapelint.dims.poly import maximum, minimum
from shapelint.ops.coerce import to_axes, to_kind
from shapelint.ops.common import (
    LAST_TWO,
    PORTABLE_RANK,
    get_element_count,
    get_ndarray_dims,
    invalidate_contents,
    require_rank,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.kinds import get_sum_kind
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims
from shapelint.values.heap import Value


def _get_diagonal_length(
    cx: ShapeContext, rows: SymbolicInt, columns: SymbolicInt, offset: SymbolicInt
) -> SymbolicInt:
    k = cx.value(offset)
    if k is None:
        return cx.create_unknown_dim()
    size = minimum(
        cx.constraints.resolve(rows.size) + min(k, 0), cx.constraints.resolve(columns.size) - max(k, 0)
    )
    same = (dim for dim in (rows, columns) if cx.constraints.equal(dim.size, size))
    return next(same, SymbolicInt(maximum(size, 0) if k else size, cx.site))


def _create_diagonal_matrix(cx: ShapeContext, length: SymbolicInt, k: SymbolicInt, kind: str) -> Array:
    side = length if k.size == 0 else SymbolicInt(length.size + maximum(k.size, -k.size), cx.site)
    return Array((side, side), kind)


def _require_cube(cx: ShapeContext, a: Array, dims: Dims) -> None:
    for dim in dims[1:]:
        cx.unify_dims(dims[0], dim, "bad-size", "all axes of {x} {shape} must have the same size", a)


@shape_function("diag")
def diag(cx: ShapeContext, v: Array, k: SymbolicInt = ZERO) -> Array:
    dims = require_rank(cx, v, 1, 2)
    if len(dims) == 1:
        return _create_diagonal_matrix(cx, dims[0], k, v.kind)
    return Array((_get_diagonal_length(cx, dims[0], dims[1], k),), v.kind)


@shape_function("diagflat")
def diagflat(cx: ShapeContext, v: Array, k: SymbolicInt = ZERO) -> Array:
    result = _create_diagonal_matrix(cx, get_element_count(cx, v), k, v.kind)
    result.is_matrix = v.is_matrix
    return result


@shape_function("diagonal .diagonal")
def diagonal(
    cx: ShapeContext, a: Array, offset: SymbolicInt = ZERO, axis1: Value = ZERO, axis2: Value = ONE
) -> Array:
    dims = get_ndarray_dims(cx, a)
    require_rank(cx, a, 2)
    i, j = to_axes(cx, (axis1, axis2), a)
    rest = (dim for axis, dim in enumerate(dims) if axis not in (i, j))
    return Array((*rest, _get_diagonal_length(cx, dims[i], dims[j], offset)), a.kind)


@shape_function("trace .trace")
def trace(
    cx: ShapeContext, a: Array, offset: SymbolicInt = ZERO, axis1: Value = ZERO, axis2: Value = ONE
) -> Array:
    return Array(cx.dims(diagonal(cx, a, offset, axis1, axis2))[:-1], get_sum_kind(a))


@shape_function("linalg.diagonal")
def linalg_diagonal(cx: ShapeContext, x: Array, *, offset: SymbolicInt = ZERO) -> Array:
    return diagonal(cx, x, offset, *LAST_TWO)


@shape_function("linalg.trace")
def linalg_trace(cx: ShapeContext, x: Array, *, offset: SymbolicInt = ZERO) -> Array:
    return trace(cx, x, offset, *LAST_TWO)


@shape_function("fill_diagonal")
def fill_diagonal(cx: ShapeContext, a: Array, val: Value, wrap: Value = None) -> Value:
    invalidate_contents(a)
    dims = require_rank(cx, a, 2)
    if len(dims) > 2:
        _require_cube(cx, a, dims)
    return None


@shape_function("triu tril")
def triu(cx: ShapeContext, m: Array, k: Value = None) -> Array:
    dims = require_rank(cx, m, 1)
    return Array(dims * 2 if len(dims) == 1 else dims, m.kind)


@shape_function("tri")
def tri(
    cx: ShapeContext, N: SymbolicInt, M: SymbolicInt | None = None, k: Value = None, dtype: Value = None
) -> Array:
    dims = N, M or N
    if any(cx.constraints.less(dim.size, 0) for dim in dims):
        raise UndecidedError
    return Array(dims, to_kind(dtype, "f"))


@shape_function("triu_indices tril_indices")
def triu_indices(cx: ShapeContext, n: Value, k: Value = None, m: Value = None) -> Value:
    count = cx.create_unknown_dim()
    return Array((count,), "i"), Array((count,), "i")


@shape_function("triu_indices_from tril_indices_from")
def triu_indices_from(cx: ShapeContext, arr: Array, k: Value = None) -> Value:
    return triu_indices(cx, require_rank(cx, arr, 2, 2)[0])


@shape_function("diag_indices")
def diag_indices(cx: ShapeContext, n: SymbolicInt, ndim: int = 2) -> Value:
    if cx.constraints.less(n.size, 0) or not 0 <= ndim <= PORTABLE_RANK:
        raise UndecidedError
    return tuple(Array((n,), "i") for _ in range(ndim))


@shape_function("diag_indices_from")
def diag_indices_from(cx: ShapeContext, arr: Array) -> Value:
    dims = require_rank(cx, arr, 2)
    _require_cube(cx, arr, dims)
    return diag_indices(cx, dims[0], len(dims))


@shape_function("vander")
def vander(cx: ShapeContext, x: Array, N: SymbolicInt | None = None, increasing: Value = None) -> Array:
    (length,) = require_rank(cx, x, 1, 1)
    return create_array(cx, (length, N or length), "")
