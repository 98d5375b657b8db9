"""scipy.linalg, for single matrices: its versions differ on stacks of them."""

from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy import linalg
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array
from shapelint.values.heap import Value

PREFIX = "scipy.linalg"


def _require_single_matrix(cx: ShapeContext, a: Array) -> Array:
    # The functions differ in how they treat a dimension of size 0 or 1.
    if a.is_matrix or len(cx.dims(a)) != 2 or any(cx.value(dim) in (0, 1) for dim in cx.dims(a)):
        raise UndecidedError
    return a


@shape_function("inv expm sqrtm logm", PREFIX)
def inv(cx: ShapeContext, a: Array, *, check_finite: Value = None) -> Array:
    return linalg.inv(cx, _require_single_matrix(cx, a))


@shape_function("cholesky", PREFIX)
def cholesky(cx: ShapeContext, a: Array, lower: Value = None, *, check_finite: Value = None) -> Array:
    return inv(cx, a)


@shape_function("pinv", PREFIX)
def pinv(cx: ShapeContext, a: Array, *, check_finite: Value = None) -> Array:
    return linalg.pinv(cx, _require_single_matrix(cx, a))


@shape_function("det", PREFIX)
def det(cx: ShapeContext, a: Array, *, check_finite: Value = None) -> Array:
    return linalg.det(cx, _require_single_matrix(cx, a))


@shape_function("svd", PREFIX)
def svd(cx: ShapeContext, a: Array, full_matrices: bool = True, compute_uv: bool = True) -> Value:
    return linalg.svd(cx, _require_single_matrix(cx, a), full_matrices, compute_uv)


@shape_function("eig eigh", PREFIX)
def eig(cx: ShapeContext, a: Array, *, check_finite: Value = None) -> Value:
    return linalg.eig(cx, _require_single_matrix(cx, a))


@shape_function("solve solve_triangular", PREFIX)
def solve(
    cx: ShapeContext,
    a: Array,
    b: Array,
    *,
    lower: Value = None,
    assume_a: Value = None,
    check_finite: Value = None,
) -> Array:
    if b.is_matrix or len(cx.dims(b)) not in (1, 2):
        raise UndecidedError
    return linalg.solve(cx, _require_single_matrix(cx, a), b)
