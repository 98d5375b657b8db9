"""jax.nn."""

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import floordiv
from shapelint.ops.broadcast import broadcast_dims, broadcast_operands
from shapelint.ops.coerce import to_axis
from shapelint.ops.common import LAST, check_distinct_axes, replace_dim, require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.ops.jax.random import create_sample
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Shape
from shapelint.values.heap import Value
from shapelint.values.objects import External

PREFIX = "jax.nn"
ACTIVATIONS = (
    "relu relu6 sigmoid softplus sparse_plus soft_sign silu swish log_sigmoid leaky_relu hard_sigmoid "
    "hard_silu hard_swish hard_tanh elu celu selu gelu mish tanh squareplus identity"
)
INITIALIZERS = (
    "normal uniform truncated_normal orthogonal constant variance_scaling glorot_normal glorot_uniform "
    "xavier_normal xavier_uniform he_normal he_uniform kaiming_normal kaiming_uniform lecun_normal "
    "lecun_uniform"
)


@shape_function(ACTIVATIONS, PREFIX)
def activate(
    cx: ShapeContext,
    x: Array,
    alpha: Value = None,
    *,
    negative_slope: Value = None,
    approximate: Value = None,
) -> Array:
    return broadcast_operands(cx, (x,), "f")


@shape_function("softmax log_softmax standardize", PREFIX)
def normalize(cx: ShapeContext, x: Array, axis: Value = LAST, *, epsilon: Value = None) -> Array:
    if cx.shape(x) != ():
        check_distinct_axes(cx, x, axis)
    return broadcast_operands(cx, (x,), "f")


@shape_function("logsumexp", PREFIX)
def logsumexp(cx: ShapeContext, a: Array, axis: Value = None, *, keepdims: bool = False) -> Array:
    return reduce_axes(cx, a, axis, keepdims, "f")


@shape_function("one_hot", PREFIX)
def one_hot(cx: ShapeContext, x: Array, num_classes: SymbolicInt, *, axis: Value = LAST) -> Array:
    dims = cx.dims(x)
    index = to_axis(cx, axis, x, len(dims) + 1)
    return create_array(cx, (*dims[:index], num_classes, *dims[index:]), "f")


@shape_function("glu", PREFIX)
def glu(cx: ShapeContext, x: Array, axis: Value = LAST) -> Array:
    dims, index = cx.dims(x), to_axis(cx, axis, x)
    if (cx.value(dims[index]) or 0) % 2:
        raise MismatchError("reshape-mismatch", f"glu: axis {index} of {{x}} {{shape}} has an odd size", (x,))
    return Array(replace_dim(dims, index, SymbolicInt(floordiv(dims[index].size, 2), cx.site)), "f")


@shape_function("dot_product_attention", PREFIX)
def dot_product_attention(
    cx: ShapeContext,
    query: Array,
    key: Array,
    value: Array,
    bias: Value = None,
    mask: Value = None,
    *,
    scale: Value = None,
    is_causal: Value = None,
    implementation: Value = None,
) -> Array:
    """`query` is (batch, length, heads, depth), and `key` and `value` may have fewer heads."""
    query_dims, key_dims, value_dims = (require_rank(cx, operand, 3, 4) for operand in (query, key, value))
    message = "attention: {x} {shape} has size {a} where {y} {other} has {b}"
    for axis in (-1, -2, -3):
        cx.unify_dims(key_dims[axis], value_dims[axis], "matmul-mismatch", message, key, value)
    cx.unify_dims(query_dims[-1], key_dims[-1], "matmul-mismatch", message, query, key)
    broadcast_dims(cx, query_dims[:-3], key_dims[:-3], query, key)
    return Array(query_dims, "f")


@shape_function(INITIALIZERS, f"{PREFIX}.initializers")
def create_initializer(
    cx: ShapeContext,
    *options: Value,
    stddev: Value = None,
    scale: Value = None,
    distribution: Value = None,
    in_axis: Value = None,
    out_axis: Value = None,
) -> Value:
    return External(f"{PREFIX}.initializers.sample")


@shape_function("sample zeros ones", f"{PREFIX}.initializers")
def initialize(cx: ShapeContext, key: Value, shape: Shape, dtype: Value = None) -> Array:
    return create_sample(cx, "normal", shape, "f")
