"""The distributions of scipy.stats that networks draw weights from or use as activations."""

from shapelint.ops.broadcast import broadcast_operands
from shapelint.ops.common import reject_matrices
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.random import create_sample_array
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Shape, UnrankedShape
from shapelint.values.heap import Value
from shapelint.values.objects import External

PREFIX = "scipy.stats"


def _require_scalars(cx: ShapeContext, *parameters: Array | None) -> None:
    """A parameter that is not known is assumed to be a scalar."""
    shapes = [cx.shape(parameter) for parameter in parameters if parameter is not None]
    if any(shape and not isinstance(shape, UnrankedShape) for shape in shapes):
        raise UndecidedError


@shape_function("norm uniform truncnorm", PREFIX)
def freeze_distribution(
    cx: ShapeContext,
    *shapes: Array,
    a: Array | None = None,
    b: Array | None = None,
    loc: Array | None = None,
    scale: Array | None = None,
) -> Value:
    _require_scalars(cx, *shapes, a, b, loc, scale)
    return External(f"{PREFIX}.frozen")


@shape_function("frozen.rvs", PREFIX)
def sample_frozen(cx: ShapeContext, size: Shape | None = None, random_state: Value = None) -> Array:
    return create_sample_array(cx, size, "f")


@shape_function("norm.rvs uniform.rvs", PREFIX)
def sample_normal(
    cx: ShapeContext,
    loc: Array | None = None,
    scale: Array | None = None,
    size: Shape | None = None,
    random_state: Value = None,
) -> Array:
    _require_scalars(cx, loc, scale)
    return create_sample_array(cx, size, "f")


@shape_function("truncnorm.rvs", PREFIX)
def sample_truncated_normal(
    cx: ShapeContext,
    a: Array,
    b: Array,
    loc: Array | None = None,
    scale: Array | None = None,
    size: Shape | None = None,
    random_state: Value = None,
) -> Array:
    _require_scalars(cx, a, b)
    return sample_normal(cx, loc, scale, size)


@shape_function("norm.pdf norm.cdf norm.logpdf norm.ppf", PREFIX)
def evaluate_normal(
    cx: ShapeContext, x: Array, loc: Array | None = None, scale: Array | None = None
) -> Array:
    operands = [x, *(given for given in (loc, scale) if given is not None)]
    reject_matrices(*operands)
    return broadcast_operands(cx, operands, "f")
