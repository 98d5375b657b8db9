"""jax.random. A key is an array, but the samples drawn from it do not count it among their operands."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.coerce import to_axis
from shapelint.ops.common import LAST, check_axis, replace_dim
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.numpy.random import choice as choose_from_population
from shapelint.ops.numpy.random import create_sample_array
from shapelint.ops.numpy.random import permutation as permute_population
from shapelint.ops.registry import record_result, shape_function
from shapelint.values.arrays import Array, Shape, UnrankedShape
from shapelint.values.heap import Value

PREFIX = "jax.random"


def create_sample(
    cx: ShapeContext, op: str, shape: Shape | None, kind: str, *parameters: Array | None
) -> Array:
    """Return a sample of `shape`, or else of the shape that `parameters` broadcast to."""
    inputs = [parameter for parameter in parameters if parameter is not None]
    return record_result(cx, create_sample_array(cx, shape, kind, *inputs), op, inputs, (shape,))


@shape_function("key", PREFIX)
def create_key(cx: ShapeContext, seed: Value) -> Array:
    return Array((), "i")


@shape_function("PRNGKey", PREFIX)
def create_legacy_key(cx: ShapeContext, seed: Value) -> Array:
    return Array((SymbolicInt(2, cx.site),), "i")


@shape_function("fold_in", PREFIX)
def fold_in(cx: ShapeContext, key: Array, data: Value) -> Array:
    return Array(key.shape, "i")


@shape_function("split", PREFIX)
def split(cx: ShapeContext, key: Array, num: Shape | None = None) -> Array:
    counts = (SymbolicInt(2, cx.site),) if num is None else num
    if isinstance(counts, UnrankedShape):
        raise UndecidedError
    if isinstance(cx.shape(key), UnrankedShape):
        raise UndecidedError(dict(enumerate(counts)))
    return create_array(cx, counts + cx.dims(key), "i")


def _register_distribution(name: str) -> None:
    @shape_function(name, PREFIX)
    def draw(cx: ShapeContext, key: Value, shape: Shape = (), dtype: Value = None) -> Array:
        return create_sample(cx, name, shape, "f")


for _name in ("normal", "gumbel", "laplace", "logistic", "exponential", "cauchy"):
    _register_distribution(_name)


@shape_function("uniform", PREFIX)
def uniform(
    cx: ShapeContext,
    key: Value,
    shape: Shape = (),
    dtype: Value = None,
    minval: Value = None,
    maxval: Value = None,
) -> Array:
    return create_sample(cx, "uniform", shape, "f")


@shape_function("truncated_normal", PREFIX)
def truncated_normal(
    cx: ShapeContext, key: Value, lower: Array, upper: Array, shape: Shape | None = None, dtype: Value = None
) -> Array:
    return create_sample(cx, "truncated_normal", shape, "f", lower, upper)


@shape_function("bernoulli", PREFIX)
def bernoulli(cx: ShapeContext, key: Value, p: Array | None = None, shape: Shape | None = None) -> Array:
    return create_sample(cx, "bernoulli", shape, "b", p)


@shape_function("randint", PREFIX)
def randint(
    cx: ShapeContext, key: Value, shape: Shape, minval: Value, maxval: Value, dtype: Value = None
) -> Array:
    return create_sample(cx, "randint", shape, "i")


@shape_function("categorical", PREFIX)
def categorical(
    cx: ShapeContext, key: Value, logits: Array, axis: Value = LAST, shape: Shape | None = None
) -> Array:
    batch = replace_dim(cx.dims(logits), to_axis(cx, axis, logits))
    return record_result(
        cx, Array(batch if shape is None else shape, "i"), "categorical", (logits,), (key, logits)
    )


@shape_function("permutation", PREFIX)
def permutation(
    cx: ShapeContext, key: Value, x: Value, axis: Value = None, independent: Value = None
) -> Array:
    result = permute_population(cx, x)
    check_axis(cx, result, axis)
    return result


@shape_function("choice", PREFIX)
def choice(
    cx: ShapeContext, key: Value, a: Value, shape: Shape = (), replace: Value = None, p: Array | None = None
) -> Array:
    return choose_from_population(cx, a, shape, replace, p)
