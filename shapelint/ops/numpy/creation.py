"""Arrays made from sizes, from other arrays' shapes, or from Python sequences."""

from math import ceil

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, create_inferred_dim
from shapelint.ops.coerce import get_range_length, to_dim, to_kind
from shapelint.ops.common import PORTABLE_RANK, pad_to_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.dtypes import set_dtype
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import is_8_bit_dtype
from shapelint.ops.numpy.ufuncs import create_same_shape
from shapelint.ops.registry import create_view, shape_function
from shapelint.values.arrays import Array, Shape, UnrankedShape
from shapelint.values.containers import Range
from shapelint.values.heap import Value


def create_array(cx: ShapeContext, shape: Shape, kind: str) -> Array:
    if isinstance(shape, tuple):
        for dim in shape:
            if cx.constraints.less(dim.size, 0):
                raise MismatchError("bad-size", "an array cannot have a size of {a}", sizes=(dim,))
    return Array(shape, kind)


@shape_function("zeros")
def zeros(cx: ShapeContext, shape: Shape, dtype: Value = None, order: Value = None) -> Array:
    return set_dtype(create_array(cx, shape, to_kind(dtype, "f")), dtype)


@shape_function("ones empty")
def ones(cx: ShapeContext, shape: Shape, dtype: Value = None, order: Value = None) -> Array:
    return set_dtype(create_array(cx, shape, to_kind(dtype, "f")), dtype)


@shape_function("ndarray")
def ndarray(
    cx: ShapeContext,
    shape: Shape,
    dtype: Value = None,
    buffer: Value = None,
    offset: Value = None,
    strides: Value = None,
    order: Value = None,
) -> Array:
    return ones(cx, shape, dtype)


@shape_function("full")
def full(cx: ShapeContext, shape: Shape, fill_value: Array, dtype: Value = None) -> Array:
    return create_array(cx, shape, to_kind(dtype, fill_value.kind))


@shape_function("zeros_like ones_like empty_like")
def zeros_like(cx: ShapeContext, a: Array, dtype: Value = None, *, shape: Shape | None = None) -> Array:
    if a.is_matrix and shape is not None:
        raise UndecidedError
    result = create_view(a, a.shape if shape is None else shape, to_kind(dtype, a.kind))
    result.classes = None
    return result


@shape_function("full_like")
def full_like(
    cx: ShapeContext, a: Array, fill_value: Value, dtype: Value = None, *, shape: Shape | None = None
) -> Array:
    return zeros_like(cx, a, dtype, shape=shape)


@shape_function("eye")
def eye(
    cx: ShapeContext, N: SymbolicInt, M: SymbolicInt | None = None, k: Value = None, dtype: Value = None
) -> Array:
    return create_array(cx, (N, M or N), to_kind(dtype, "f"))


@shape_function("identity")
def identity(cx: ShapeContext, n: SymbolicInt, dtype: Value = None) -> Array:
    return eye(cx, n, dtype=dtype)


@shape_function("asanyarray")
def asanyarray(cx: ShapeContext, a: Array, dtype: Value = None) -> Array:
    result = create_same_shape(a, to_kind(dtype, a.kind))
    if not is_8_bit_dtype(dtype):
        result.known_elements, result.as_size = a.known_elements, a.as_size if a.shape == () else None
    result.op = "zeros" if a.op == "zeros" else ""
    if a.op == "array" and a.site is cx.site:
        result.inputs = a.inputs  # `a` is only the list, seen as an array
    return set_dtype(result, dtype, None)


@shape_function("asarray asarray_chkfinite")
def asarray(cx: ShapeContext, a: Array, dtype: Value = None, order: Value = None) -> Array:
    result = asanyarray(cx, a, dtype)
    result.is_matrix = False
    return result


@shape_function("array")
def array(
    cx: ShapeContext, object: Array, dtype: Value = None, *, ndmin: int = 0, subok: bool = False
) -> Array:
    result = asanyarray(cx, object, dtype) if subok else asarray(cx, object, dtype)
    if ndmin > PORTABLE_RANK:
        raise UndecidedError
    if ndmin > 0:
        shape = cx.shape(object)
        # `ndmin=2` turns a sample into a row, so the operand is assumed to have rank 1 or 2.
        dims = (
            cx.assume_rank(object, (1, 2))
            if isinstance(shape, UnrankedShape) and ndmin == 2
            else cx.dims(object)
        )
        result.shape, result.known_elements = pad_to_rank(dims, ndmin), None
    return result


@shape_function("arange")
def arange(
    cx: ShapeContext, start: Value = None, stop: Value = None, step: Value = ONE, dtype: Value = None
) -> Array:
    if stop is None:
        start, stop = ZERO, start
    bounds = (ZERO if start is None else start, stop, ONE if step is None else step)
    if not any(
        isinstance(bound, float) or (isinstance(bound, Array) and bound.kind != "i") for bound in bounds
    ):
        integer_range = Range(*(to_dim(cx, bound) for bound in bounds))
        if integer_range.step.size == 0:
            raise UndecidedError
        # A step that is not known may be a fraction.
        length = (
            get_range_length(cx, integer_range)
            if isinstance(bounds[2], SymbolicInt)
            else cx.create_unknown_dim()
        )
        result = Array((length,), to_kind(dtype, "i"))
        result.known_elements = None if is_8_bit_dtype(dtype) else integer_range
        return set_dtype(result, dtype, "int64" if all(isinstance(b, SymbolicInt) for b in bounds) else "")
    numbers = [
        cx.value(b) if isinstance(b, SymbolicInt) else b if isinstance(b, float) else None for b in bounds
    ]
    first, last, stride = numbers
    if first is None or last is None or not stride or not abs((last - first) / stride) < 2**62:
        return Array((create_inferred_dim(cx.site, low=2),), to_kind(dtype, ""))  # at least both endpoints
    return Array((SymbolicInt(max(ceil((last - first) / stride), 0), cx.site),), to_kind(dtype, "f"))
