"""Elementwise functions that are not plain ufuncs, and comparisons of whole arrays."""

from shapelint.ops.broadcast import broadcast_dims, broadcast_operands
from shapelint.ops.common import reject_matrices
from shapelint.ops.context import ShapeContext
from shapelint.ops.kinds import get_float_kind
from shapelint.ops.numpy.ufuncs import create_same_shape
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, create_scalar
from shapelint.values.heap import Value


@shape_function("nan_to_num")
def nan_to_num(
    cx: ShapeContext,
    x: Array,
    copy: Value = None,
    nan: Value = None,
    posinf: Value = None,
    neginf: Value = None,
) -> Array:
    return create_same_shape(x)


@shape_function("sinc i0 angle")
def sinc(cx: ShapeContext, x: Array) -> Array:
    reject_matrices(x)
    return Array(x.shape, "f")


@shape_function("piecewise")
def piecewise(cx: ShapeContext, x: Array, condlist: Value, funclist: Value) -> Array:
    return Array(x.shape, x.kind, x.is_matrix)


@shape_function("isreal iscomplex")
def isreal(cx: ShapeContext, x: Array) -> Array:
    reject_matrices(x)
    return Array(x.shape, "b")


@shape_function("modf frexp")
def modf(cx: ShapeContext, x: Array) -> Value:
    return Array(x.shape, "f", x.is_matrix), Array(x.shape, "", x.is_matrix)


@shape_function("divmod")
def divmod_(cx: ShapeContext, x1: Array, x2: Array) -> Value:
    kind = get_float_kind(x1, x2)
    return broadcast_operands(cx, (x1, x2), kind), broadcast_operands(cx, (x1, x2), kind)


@shape_function("isclose")
def isclose(
    cx: ShapeContext, a: Array, b: Array, rtol: Value = None, atol: Value = None, equal_nan: Value = None
) -> Array:
    return broadcast_operands(cx, (a, b), "b")


@shape_function("allclose")
def allclose(
    cx: ShapeContext, a: Array, b: Array, rtol: Value = None, atol: Value = None, equal_nan: Value = None
) -> Array:
    left, right = cx.shape(a), cx.shape(b)
    if isinstance(left, tuple) and isinstance(right, tuple):
        broadcast_dims(cx, left, right, a, b)
    return create_scalar("b")


@shape_function("array_equal array_equiv")
def array_equal(cx: ShapeContext, a1: Array, a2: Array, equal_nan: Value = None) -> Array:
    return create_scalar("b")
