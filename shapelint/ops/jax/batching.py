"""What JAX's transformations do to each array in their arguments and results."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.coerce import to_axis
from shapelint.ops.common import replace_dim
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, create_rank_error
from shapelint.ops.registry import create_view, shape_function
from shapelint.values.arrays import Array, UnrankedShape
from shapelint.values.heap import Value

PREFIX = "jax.leaves"


@shape_function("unstack", PREFIX)
def remove_mapped_axis(cx: ShapeContext, leaf: Array, axis: Value, size: SymbolicInt, source: Array) -> Array:
    """Return one slice of `leaf` along `axis`. That axis must have `size`, which was read from `source`."""
    dims, index = cx.dims(leaf), to_axis(cx, axis, leaf)
    message = "the mapped axis of {x} {shape} has size {a}, "
    message += "not {b}" if source is leaf else "but that of {y} {other} has size {b}"
    cx.unify_dims(dims[index], size, "broadcast-mismatch", message, *dict.fromkeys((leaf, source)))
    result = create_view(leaf, replace_dim(dims, index))
    result.inputs, result.axes, result.classes = (leaf,), (index,), None
    return result


@shape_function("stack", PREFIX)
def insert_mapped_axis(cx: ShapeContext, leaf: Array, axis: Value, size: SymbolicInt) -> Array:
    dims = cx.dims(leaf)
    index = to_axis(cx, axis, leaf, len(dims) + 1)
    result = Array((*dims[:index], size, *dims[index:]), leaf.kind)
    result.axes = (index,)
    return result


@shape_function("copy", PREFIX)
def require_same_shape(cx: ShapeContext, actual: Array, expected: Array) -> Array:
    """Check a loop's carry against its initial value, or one branch's result against another's."""
    dims, expected_dims = cx.shape(actual), cx.shape(expected)
    if isinstance(dims, UnrankedShape) or isinstance(expected_dims, UnrankedShape):
        cx.record_unproved()
        return Array(dims if isinstance(dims, tuple) else expected_dims, actual.kind)
    if len(dims) != len(expected_dims):
        raise create_rank_error("store-mismatch", (actual, expected), (len(dims), len(expected_dims)))
    message = "{x} {shape} must have the same shape as {y} {other}"
    pairs = zip(dims, expected_dims, strict=True)
    result = Array(tuple(cx.unify_dims(*pair, "store-mismatch", message, actual, expected) for pair in pairs))
    result.kind, result.inputs = actual.kind, (actual,)
    return result


@shape_function("grad", PREFIX)
def create_gradient(cx: ShapeContext, leaf: Array) -> Array:
    return Array(leaf.shape, "f")


@shape_function("require_scalar", PREFIX)
def require_scalar(cx: ShapeContext, output: Array) -> Value:
    if isinstance(shape := cx.shape(output), tuple) and shape:
        message = "the function to differentiate must return a scalar, but {x} has shape {shape}"
        raise MismatchError("bad-rank", message, (output,))
    return None
