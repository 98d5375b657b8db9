"""Matrix products."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.broadcast import broadcast_dims, broadcast_operands, is_certain
from shapelint.ops.coerce import to_array
from shapelint.ops.common import get_element_count
from shapelint.ops.context import COLUMN, ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import get_common_kind
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, UnrankedShape
from shapelint.values.heap import Value

RULE = "matmul-mismatch"


def _assume_ranks(cx: ShapeContext, a: Array, b: Array, allows_scalars: bool) -> tuple[Dims, Dims]:
    """Return the dimensions of `a` and `b`, assuming a rank for an unranked operand."""
    shapes = cx.shape(a), cx.shape(b)
    if all(isinstance(shape, UnrankedShape) and shape.min_rank < 2 for shape in shapes):
        raise UndecidedError
    if () in shapes:
        return cx.dims(a), cx.dims(b)

    def get_rank_options(data: Array, other: Array, ranks: tuple[int, ...]) -> tuple[int, ...]:
        shape = cx.shape(other)
        if cx.roles.is_weight_matrix(data):
            return (2, 3)
        if isinstance(shape, tuple) and len(shape) > 2:
            ranks = (len(shape), 2, 1)
        return (
            (*ranks, 0)
            if allows_scalars and not cx.roles.is_parameter(other) and not is_certain(data)
            else ranks
        )

    left = cx.assume_rank(a, get_rank_options(a, b, (2, 1, 3)))
    return left, cx.assume_rank(b, get_rank_options(b, a, (2, 1, COLUMN, 3)))


def _contract(cx: ShapeContext, a: Array, b: Array, left: Dims, right: Dims) -> None:
    """Unify the last axis of `a` with the axis of `b` that the product sums over."""
    cx.roles.record_product(a, b)
    axis = max(len(right) - 2, 0)
    first = "{x} {shape} has {a} columns" if len(left) > 1 else "{x} {shape} has {a} entries"
    second = " but {y} {other} has {b} rows" if len(right) > 1 else " but {y} {other} has {b} entries"
    cx.unify_dims(left[-1], right[axis], RULE, first + second, a, b)


def _create_result(cx: ShapeContext, a: Array, b: Array, dims: Dims, out: Value) -> Array:
    is_matrix = a.is_matrix or b.is_matrix
    if is_matrix and len(dims) != 2:
        if len(dims) != 1:
            raise UndecidedError
        dims = (SymbolicInt(1), *dims)
    result = Array(dims, get_common_kind(a, b), is_matrix)
    result.op, result.has_product_shape, result.inputs = "matmul", True, (a, b)
    if out is not None:
        target = to_array(cx, out)
        shape = cx.shape(target)
        if isinstance(shape, tuple):
            if len(shape) != len(dims):
                raise UndecidedError  # `out` may add axes to a stack of products
            for actual, expected in list(zip(dims, shape, strict=True))[-2:]:
                message = "the product {other} cannot be stored in {x} {shape}"
                cx.unify_dims(expected, actual, "store-mismatch", message, target, result)
    return result


@shape_function("matmul linalg.matmul")
def matmul(cx: ShapeContext, x1: Array, x2: Array, out: Value = None) -> Array:
    left, right = _assume_ranks(cx, x1, x2, allows_scalars=False)
    if not left or not right:
        operand = "{y}" if left else "{x}"
        raise MismatchError(RULE, f"{operand} is a scalar, which @ cannot multiply", (x1, x2))
    _contract(cx, x1, x2, left, right)
    batch = broadcast_dims(cx, left[:-2], right[:-2], x1, x2)
    return _create_result(cx, x1, x2, batch + left[-2:-1] + (right[-1:] if len(right) > 1 else ()), out)


@shape_function("dot .dot")
def dot(cx: ShapeContext, a: Array, b: Array, out: Value = None) -> Array:
    if () in (cx.shape(a), cx.shape(b)):
        return broadcast_operands(cx, (a, b))
    left, right = _assume_ranks(cx, a, b, allows_scalars=True)
    if not left or not right:
        return broadcast_operands(cx, (a, b))
    _contract(cx, a, b, left, right)
    return _create_result(cx, a, b, left[:-1] + right[:-2] + (right[-1:] if len(right) > 1 else ()), out)


@shape_function("outer")
def outer(cx: ShapeContext, a: Array, b: Array) -> Array:
    result = Array((get_element_count(cx, a), get_element_count(cx, b)))
    result.has_product_shape = True
    return result
