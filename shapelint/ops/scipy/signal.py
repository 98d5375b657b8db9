"""scipy.signal: convolution and correlation."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.common import require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, create_rank_error
from shapelint.ops.kinds import get_float_kind
from shapelint.ops.numpy.windows import get_convolved_length
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims
from shapelint.values.heap import Value


def _get_valid_mode_dims(cx: ShapeContext, a: Array, b: Array) -> Dims:
    pairs = list(zip(cx.dims(a), cx.dims(b), strict=True))
    smaller = any(cx.constraints.less(x.size, y.size) for x, y in pairs)
    larger = any(cx.constraints.less(y.size, x.size) for x, y in pairs)
    if smaller and larger:
        raise MismatchError(
            "bad-size", "neither {x} {shape} nor {y} {other} is at least as large in every axis", (a, b)
        )
    if smaller or (not larger and all(cx.value(x) is not None for x, _ in pairs)):
        return tuple(get_convolved_length(cx, x, y, "valid") for x, y in pairs)
    # An image of symbolic size is assumed to be no smaller than the kernel that follows it.
    return tuple(x if y.size == 1 else SymbolicInt(x.size - y.size + 1, cx.site) for x, y in pairs)


@shape_function("convolve correlate", "scipy.signal")
def convolve(cx: ShapeContext, in1: Array, in2: Array, mode: Value = "full", method: Value = None) -> Array:
    if isinstance(cx.shape(in2), tuple):
        cx.bind_rank(in1, len(cx.dims(in2)))
    left = cx.dims(in1)
    right = cx.bind_rank(in2, len(left))
    if len(left) != len(right):
        raise create_rank_error("bad-rank", (in1, in2), (len(left), len(right)))
    if not left or any(cx.value(dim) == 0 for dim in left + right):
        raise UndecidedError
    if mode in ("same", "valid"):
        dims = left if mode == "same" else _get_valid_mode_dims(cx, in1, in2)
    else:
        dims = tuple(get_convolved_length(cx, x, y, mode) for x, y in zip(left, right, strict=True))
    return Array(dims, get_float_kind(in1, in2))


@shape_function("fftconvolve", "scipy.signal")
def fftconvolve(cx: ShapeContext, in1: Array, in2: Array, mode: Value = "full") -> Array:
    try:
        return convolve(cx, in1, in2, mode)
    except MismatchError as error:
        if error.rule == "bad-size":
            raise UndecidedError from None  # here an axis of size 1 broadcasts
        raise


@shape_function("convolve2d correlate2d", "scipy.signal")
def convolve2d(
    cx: ShapeContext,
    in1: Array,
    in2: Array,
    mode: Value = "full",
    boundary: Value = None,
    fillvalue: Value = None,
) -> Array:
    require_rank(cx, in1, 2, 2)
    require_rank(cx, in2, 2, 2)
    return convolve(cx, in1, in2, mode)
