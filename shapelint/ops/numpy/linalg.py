"""Norms, decompositions and linear systems."""

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.dims.poly import minimum
from shapelint.ops.broadcast import broadcast_dims
from shapelint.ops.common import LAST_TWO, get_ndarray_dims, require_rank, to_ndarray
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import get_float_kind
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, UnrankedShape, create_scalar
from shapelint.values.heap import Value

PREFIX = "numpy.linalg"
_ROW_MISMATCH = "{x} {shape} has {a} rows but {y} {other} has {b}"


def _require_square(cx: ShapeContext, a: Array) -> Dims:
    dims = require_rank(cx, a, 2)
    side = cx.unify_dims(dims[-2], dims[-1], "bad-size", "{x} {shape} must be square", a)
    return (*dims[:-2], side, side)


def _get_min_side(cx: ShapeContext, dims: Dims) -> SymbolicInt:
    size = minimum(cx.constraints.resolve(dims[-2].size), cx.constraints.resolve(dims[-1].size))
    return next(
        (dim for dim in dims[-2:] if cx.constraints.equal(dim.size, size)), SymbolicInt(size, cx.site)
    )


@shape_function("norm", PREFIX)
def norm(cx: ShapeContext, x: Array, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Array:
    result = reduce_axes(cx, to_ndarray(x), axis, keepdims, "f")
    if axis is not None and len(result.axes) not in (1, 2):
        raise MismatchError(
            "bad-axis", f"norm of {{x}} {{shape}} needs 1 or 2 axes, not {len(result.axes)}", (x,)
        )
    if axis is None and isinstance(ord, (SymbolicInt, float, str)) and isinstance(cx.shape(x), tuple):
        require_rank(cx, x, 1, 2)
    if ord in ("fro", "nuc") and len(result.axes) == 1:
        raise MismatchError("bad-rank", f"the '{ord}' norm of {{x}} {{shape}} needs 2 axes, not 1", (x,))
    return result


@shape_function("vector_norm", PREFIX)
def vector_norm(
    cx: ShapeContext, x: Array, *, axis: Value = None, keepdims: bool = False, ord: Value = None
) -> Array:
    get_ndarray_dims(cx, x)
    return reduce_axes(cx, x, axis, keepdims, "f")


@shape_function("matrix_norm", PREFIX)
def matrix_norm(cx: ShapeContext, x: Array, *, keepdims: bool = False, ord: Value = None) -> Array:
    return reduce_axes(cx, to_ndarray(x), LAST_TWO, keepdims, "f")


@shape_function("inv cholesky", PREFIX)
def inv(cx: ShapeContext, a: Array) -> Array:
    return Array(_require_square(cx, a), "f", a.is_matrix)


@shape_function("matrix_power", PREFIX)
def matrix_power(cx: ShapeContext, a: Array, n: Value) -> Array:
    return Array(_require_square(cx, a), get_float_kind(a), a.is_matrix)


@shape_function("pinv", PREFIX)
def pinv(
    cx: ShapeContext, a: Array, rcond: Value = None, hermitian: Value = None, *, rtol: Value = None
) -> Array:
    dims = require_rank(cx, a, 2)
    return Array((*dims[:-2], dims[-1], dims[-2]), "f", a.is_matrix)


@shape_function("det", PREFIX)
def det(cx: ShapeContext, a: Array) -> Array:
    return Array(_require_square(cx, a)[:-2], "f")


@shape_function("slogdet", PREFIX)
def slogdet(cx: ShapeContext, a: Array) -> Value:
    return det(cx, a), det(cx, a)


@shape_function("cond", PREFIX)
def cond(cx: ShapeContext, x: Array) -> Array:
    return Array(require_rank(cx, x, 2)[:-2], "f")


@shape_function("matrix_rank", PREFIX)
def matrix_rank(cx: ShapeContext, A: Array, tol: Value = None) -> Array:
    return Array(cx.dims(A)[:-2], "i")


@shape_function("eigvals eigvalsh", PREFIX)
def eigvals(cx: ShapeContext, a: Array, UPLO: Value = None) -> Array:
    return Array(_require_square(cx, a)[:-1], "f")


@shape_function("eig eigh", PREFIX)
def eig(cx: ShapeContext, a: Array, UPLO: Value = None) -> Value:
    return eigvals(cx, a), inv(cx, a)


@shape_function("svdvals", PREFIX)
def svdvals(cx: ShapeContext, x: Array) -> Array:
    dims = require_rank(cx, x, 2)
    return Array((*dims[:-2], _get_min_side(cx, dims)), "f")


@shape_function("svd", PREFIX)
def svd(cx: ShapeContext, a: Array, full_matrices: bool = True, compute_uv: bool = True) -> Value:
    values = svdvals(cx, a)
    if not compute_uv:
        return values
    *batch, rows, columns = cx.dims(a)
    left, right = (rows, columns) if full_matrices else cx.dims(values)[-1:] * 2
    return (
        Array((*batch, rows, left), "f", a.is_matrix),
        values,
        Array((*batch, right, columns), "f", a.is_matrix),
    )


@shape_function("qr", PREFIX)
def qr(cx: ShapeContext, a: Array, mode: Value = "reduced") -> Value:
    if mode not in ("reduced", "complete", "r"):
        raise UndecidedError
    *batch, rows, columns = dims = require_rank(cx, a, 2)
    inner = rows if mode == "complete" else _get_min_side(cx, dims)
    upper = Array((*batch, inner, columns), "f", a.is_matrix)
    return upper if mode == "r" else (Array((*batch, rows, inner), "f", a.is_matrix), upper)


@shape_function("solve", PREFIX)
def solve(cx: ShapeContext, a: Array, b: Array) -> Array:
    left, right = _require_square(cx, a), require_rank(cx, b, 1)
    if len(left) > 2 and len(right) in (1, len(left) - 1):
        raise UndecidedError  # NumPy versions differ on whether `b` holds vectors or matrices
    cx.unify_dims(left[-1], right[-2:][0], "matmul-mismatch", _ROW_MISMATCH, a, b)
    return Array(
        broadcast_dims(cx, left[:-2], right[:-2], a, b) + right[-2:], "f", b.is_matrix and len(left) == 2
    )


@shape_function("lstsq", PREFIX)
def lstsq(cx: ShapeContext, a: Array, b: Array, rcond: Value = None) -> Value:
    left, right = require_rank(cx, a, 2, 2), require_rank(cx, b, 1, 2)
    cx.unify_dims(left[0], right[0], "matmul-mismatch", _ROW_MISMATCH, a, b)
    residuals = Array(UnrankedShape(cx.site) if b.is_matrix else (create_varying_dim(cx.site),), "f")
    return Array((left[1], *right[1:]), "f", b.is_matrix), residuals, create_scalar("i"), svdvals(cx, a)
