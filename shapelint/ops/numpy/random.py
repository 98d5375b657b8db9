"""Random arrays, from the legacy functions, a RandomState or a Generator alike."""

from shapelint.dims.dim import ZERO, SymbolicInt, create_varying_dim
from shapelint.dims.poly import IntExpr, get_symbols
from shapelint.ops.arguments import check_size
from shapelint.ops.broadcast import broadcast_operands, require_fit
from shapelint.ops.coerce import is_single, to_array, to_dim
from shapelint.ops.context import ShapeContext
from shapelint.ops.dtypes import set_dtype
from shapelint.ops.errors import MismatchError
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.registry import create_view, shape_function
from shapelint.values.arrays import Array, Ratio, Shape, UnrankedShape
from shapelint.values.heap import Value
from shapelint.values.objects import External

PREFIX = "numpy.random"


@shape_function("default_rng RandomState Generator", PREFIX)
def default_rng(cx: ShapeContext, seed: Value = None) -> Value:
    return External(PREFIX)


def create_sample_array(cx: ShapeContext, size: Shape | None, kind: str, *parameters: Array | None) -> Array:
    given = [parameter for parameter in parameters if parameter is not None]
    if size is None:
        return create_view(Array(()), broadcast_operands(cx, given).shape if given else (), kind)
    result = create_array(cx, size, kind)
    for parameter in given:
        require_fit(cx, result, parameter, "{y} {other} cannot be broadcast to size={shape}")
    return set_dtype(result, None, "float64" if kind == "f" else "")


@shape_function("rand randn", PREFIX)
def rand(cx: ShapeContext, *sizes: Value, size: Value = None, shape: Value = None) -> Array:
    if size is not None or shape is not None:
        raise MismatchError("bad-size", "rand and randn take each dimension as a positional argument")
    for item in sizes:
        check_size(cx, item, "each argument of rand and randn")
    return create_sample_array(cx, tuple(to_dim(cx, item) for item in sizes), "f")


@shape_function(
    "random random_sample ranf sample standard_normal standard_exponential standard_cauchy", PREFIX
)
def standard_normal(cx: ShapeContext, size: Shape | None = None, dtype: Value = None) -> Array:
    return set_dtype(create_sample_array(cx, size, "f"), dtype)


@shape_function("normal laplace logistic gumbel", PREFIX)
def normal(
    cx: ShapeContext, loc: Array | None = None, scale: Array | None = None, size: Shape | None = None
) -> Array:
    return create_sample_array(cx, size, "f", loc, scale)


@shape_function("uniform", PREFIX)
def uniform(
    cx: ShapeContext, low: Array | None = None, high: Array | None = None, size: Shape | None = None
) -> Array:
    return create_sample_array(cx, size, "f", low, high)


@shape_function("binomial", PREFIX)
def binomial(cx: ShapeContext, n: Array, p: Array, size: Shape | None = None) -> Array:
    return create_sample_array(cx, size, "i", n, p)


@shape_function("randint integers random_integers", PREFIX)
def randint(
    cx: ShapeContext,
    low: Array,
    high: Array | None = None,
    size: Shape | None = None,
    dtype: Value = None,
    endpoint: Value = None,
) -> Array:
    # A bound that is not known is assumed to be a scalar.
    result = create_sample_array(
        cx, size, "i", *(x for x in (low, high) if x and not isinstance(cx.shape(x), UnrankedShape))
    )
    if result.shape == ():
        if isinstance((stop := high or low).known_elements, Ratio):
            to_dim(cx, stop)  # NumPy truncates a float bound; this sets `as_size`
        limits = (ZERO, low.as_size) if high is None else (low.as_size, high.as_size)
        result.as_size = sample_size(cx, *(None if limit is None else limit.size for limit in limits))
    return result


def sample_size(cx: ShapeContext, start: IntExpr | None, stop: IntExpr | None) -> SymbolicInt:
    """Return a random integer from `range(start, stop)`, which is independent of every other such sample."""
    is_natural = start is not None and cx.constraints.less(start, 0) is False
    dim = create_varying_dim(cx.site, 0 if is_natural else float("-inf"))
    if start is not None and stop is not None and cx.constraints.less(start + 1, stop) is not False:
        cx.constraints.sampled.update(get_symbols(dim.size))
        cx.constraints.sample_stops[dim.size] = stop
    return dim


def _to_population(cx: ShapeContext, a: Value) -> Array:
    return Array((to_dim(cx, a),), "i") if is_single(cx, a) else to_array(cx, a)


@shape_function("permutation", PREFIX)
def permutation(cx: ShapeContext, x: Value, axis: Value = None) -> Array:
    population = _to_population(cx, x)
    return create_view(population, population.shape if population.op != "load" else UnrankedShape(cx.site))


@shape_function("choice", PREFIX)
def choice(
    cx: ShapeContext, a: Value, size: Shape | None = None, replace: Value = None, p: Array | None = None
) -> Array:
    population = _to_population(cx, a)
    shape = cx.shape(population)
    # A population of unknown rank is assumed to be flat, as the legacy function requires.
    dims = (cx.create_unknown_dim(),) if isinstance(shape, UnrankedShape) else shape
    weights = None if p is None else cx.shape(p)
    if p is not None and isinstance(weights, tuple) and dims:
        require_fit(cx, Array(dims[:1]), p, "choice: the probabilities {y} {other} must have shape {shape}")
        if weights:
            cx.unify_dims(
                dims[0],
                weights[0],
                "store-mismatch",
                "choice: {x} {shape} has {b} entries for {a} choices",
                p,
            )
    if isinstance(size, UnrankedShape):
        return Array(size, population.kind)
    return create_array(cx, (*(size or ()), *dims[1:]), population.kind)


@shape_function("shuffle", PREFIX)
def shuffle(cx: ShapeContext, x: Value, axis: Value = None) -> Value:
    if isinstance(x, Array):
        x.invalidate_elements()
    return None
