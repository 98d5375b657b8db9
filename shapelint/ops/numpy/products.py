"""Products other than `@` and `dot`."""

from itertools import pairwise

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.broadcast import broadcast_dims, broadcast_operands
from shapelint.ops.coerce import to_array, to_axes, to_int, to_sequence
from shapelint.ops.common import (
    get_element_count,
    get_ndarray_dims,
    multiply_dims,
    reject_matrices,
    require_rank,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_axis_count
from shapelint.ops.kinds import get_common_kind
from shapelint.ops.numpy.matmul import dot
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, create_scalar
from shapelint.values.heap import Value

RULE = "matmul-mismatch"


def _create_product(dims: Dims, a: Array, b: Array) -> Array:
    result = Array(dims, get_common_kind(a, b))
    result.has_product_shape = True
    return result


def _contract_axes(cx: ShapeContext, a: Array, i: int, b: Array, j: int) -> None:
    left, right = cx.dims(a), cx.dims(b)
    message = (
        f"axis {i % len(left)} of {{x}} {{shape}} has size {{a}} "
        f"but axis {j % len(right)} of {{y}} {{other}} has size {{b}}"
    )
    cx.unify_dims(left[i], right[j], RULE, message, a, b)


@shape_function("tensordot linalg.tensordot")
def tensordot(cx: ShapeContext, a: Array, b: Array, axes: Value = SymbolicInt(2)) -> Array:  # noqa: B008
    left, right = cx.dims(a), cx.dims(b)
    if isinstance(axes, SymbolicInt):
        count = to_int(cx, axes)
        if count < 0:
            raise UndecidedError
        require_rank(cx, a, count)
        require_rank(cx, b, count)
        first, second = tuple(range(len(left) - count, len(left))), tuple(range(count))
    else:
        pair = to_sequence(cx, axes)
        if len(pair) != 2:
            raise UndecidedError
        first, second = to_axes(cx, pair[0], a), to_axes(cx, pair[1], b)
    if len(first) != len(second):
        axes = format_axis_count(len(first))
        message = f"tensordot: {axes} of {{x}} {{shape}} but {len(second)} of {{y}} {{other}}"
        raise MismatchError("bad-axis", message, (a, b))
    for i, j in zip(first, second, strict=True):
        _contract_axes(cx, a, i, b, j)
    kept = [dim for i, dim in enumerate(left) if i not in first]
    return _create_product((*kept, *(dim for j, dim in enumerate(right) if j not in second)), a, b)


@shape_function("inner")
def inner(cx: ShapeContext, a: Array, b: Array) -> Array:
    left, right = get_ndarray_dims(cx, a), get_ndarray_dims(cx, b)
    if not left or not right:
        return broadcast_operands(cx, (a, b))
    _contract_axes(cx, a, -1, b, -1)
    return _create_product(left[:-1] + right[:-1], a, b)


@shape_function("vdot")
def vdot(cx: ShapeContext, a: Array, b: Array) -> Array:
    reject_matrices(a, b)
    cx.unify_dims(
        get_element_count(cx, a),
        get_element_count(cx, b),
        RULE,
        "{x} {shape} has {a} elements but {y} {other} has {b}",
        a,
        b,
    )
    return create_scalar(get_common_kind(a, b))


@shape_function("kron")
def kron(cx: ShapeContext, a: Array, b: Array) -> Array:
    left, right = cx.dims(a), cx.dims(b)
    is_matrix = a.is_matrix or b.is_matrix
    if is_matrix and max(len(left), len(right)) != 2:
        raise UndecidedError
    return Array(multiply_dims(cx, left, right), get_common_kind(a, b), is_matrix)


@shape_function("cross linalg.cross")
def cross(cx: ShapeContext, a: Array, b: Array) -> Array:
    left, right = cx.dims(a), cx.dims(b)
    # NumPy versions differ on vectors of two entries.
    if not left or not right or any(cx.value(dims[-1]) in (None, 2) for dims in (left, right)):
        raise UndecidedError
    for operand, dims in ((a, left), (b, right)):
        cx.unify_dims(
            dims[-1], SymbolicInt(3), RULE, "cross: the last axis of {x} {shape} must have size 3", operand
        )
    return Array((*broadcast_dims(cx, left[:-1], right[:-1], a, b), left[-1]), get_common_kind(a, b))


def _broadcast_batch_dims(cx: ShapeContext, a: Array, b: Array, cores: tuple[int, int]) -> Dims:
    """Return the broadcast of the dimensions that precede the core dimensions of a generalized ufunc."""
    for operand, core in zip((a, b), cores, strict=True):
        get_ndarray_dims(cx, operand)
        require_rank(cx, operand, core)
    return broadcast_dims(cx, cx.dims(a)[: -cores[0]], cx.dims(b)[: -cores[1]], a, b)


@shape_function("vecdot linalg.vecdot")
def vecdot(cx: ShapeContext, x1: Array, x2: Array) -> Array:
    batch = _broadcast_batch_dims(cx, x1, x2, (1, 1))
    _contract_axes(cx, x1, -1, x2, -1)
    return _create_product(batch, x1, x2)


@shape_function("matvec")
def matvec(cx: ShapeContext, x1: Array, x2: Array) -> Array:
    batch = _broadcast_batch_dims(cx, x1, x2, (2, 1))
    _contract_axes(cx, x1, -1, x2, -1)
    return _create_product((*batch, cx.dims(x1)[-2]), x1, x2)


@shape_function("vecmat")
def vecmat(cx: ShapeContext, x1: Array, x2: Array) -> Array:
    batch = _broadcast_batch_dims(cx, x1, x2, (1, 2))
    _contract_axes(cx, x1, -1, x2, -2)
    return _create_product((*batch, cx.dims(x2)[-1]), x1, x2)


@shape_function("linalg.outer")
def linalg_outer(cx: ShapeContext, x1: Array, x2: Array) -> Array:
    return _create_product(require_rank(cx, x1, 1, 1) + require_rank(cx, x2, 1, 1), x1, x2)


@shape_function("linalg.multi_dot")
def multi_dot(cx: ShapeContext, arrays: Value) -> Array:
    factors = [to_array(cx, item) for item in to_sequence(cx, arrays)]
    if len(factors) < 2 or any(factor.is_matrix for factor in factors):
        raise UndecidedError
    if len(factors) == 2:
        return dot(cx, *factors)
    for middle in factors[1:-1]:
        require_rank(cx, middle, 2, 2)
    first, last = require_rank(cx, factors[0], 1, 2), require_rank(cx, factors[-1], 1, 2)
    for a, b in pairwise(factors):
        _contract_axes(cx, a, -1, b, 0)
    result = _create_product(first[:-1] + last[1:], factors[0], factors[-1])
    result.kind, result.inputs = get_common_kind(*factors), tuple(factors)
    return result
