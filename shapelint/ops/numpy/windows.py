"""Sliding windows, convolution and correlation."""

from shapelint.dims.dim import SymbolicInt, compute_product, create_varying_dim
from shapelint.dims.poly import maximum, minimum
from shapelint.ops.coerce import to_axis
from shapelint.ops.common import require_nonnegative, require_rank, to_sizes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError, format_axis_count
from shapelint.ops.kinds import get_common_kind
from shapelint.ops.numpy.creation import create_array
from shapelint.ops.registry import ATTRIBUTES, shape_function
from shapelint.values.arrays import Array, Shape
from shapelint.values.heap import Value

STRIDES = "numpy.lib.stride_tricks"


@shape_function("sliding_window_view", STRIDES)
def sliding_window_view(
    cx: ShapeContext, x: Array, window_shape: Value, axis: Value = None, *, writeable: Value = None
) -> Array:
    window = to_sizes(cx, window_shape)
    dims = list(cx.bind_rank(x, len(window)) if axis is None else cx.dims(x))
    given = map(SymbolicInt, range(len(dims))) if axis is None else to_sizes(cx, axis)
    axes = [to_axis(cx, item, x) for item in given]
    if len(axes) != len(window):
        message = (
            f"window_shape has length {len(window)} for {format_axis_count(len(axes))} of {{x}} {{shape}}"
        )
        raise MismatchError("bad-rank", message, (x,))
    for i, width in zip(axes, window, strict=True):
        if cx.constraints.less(dims[i].size, require_nonnegative(cx, width, "window_shape").size):
            message = f"the window size {{b}} exceeds the size {{a}} of axis {i} of {{x}} {{shape}}"
            raise MismatchError("bad-size", message, (x,), (dims[i], width))
        if width.size != 1:
            dims[i] = SymbolicInt(dims[i].size - width.size + 1, cx.site)
    return Array((*dims, *window), x.kind)


@shape_function("as_strided", STRIDES)
def as_strided(
    cx: ShapeContext,
    x: Array,
    shape: Shape | None = None,
    strides: Shape | None = None,
    *,
    writeable: Value = None,
) -> Array:
    result = create_array(cx, cx.shape(x) if shape is None else shape, x.kind)
    if strides is None and shape is not None:
        raise UndecidedError  # it depends on how `x` lies in memory
    if isinstance(strides, tuple) and isinstance(result.shape, tuple) and len(strides) != len(result.shape):
        raise MismatchError(
            "bad-rank", f"as_strided: strides has length {len(strides)} but shape has {len(result.shape)}"
        )
    return result


@shape_function(".strides", table=ATTRIBUTES)
def get_strides(cx: ShapeContext, a: Array) -> Value:
    return tuple(create_varying_dim(cx.site, float("-inf")) for _ in cx.dims(a))


def get_convolved_length(cx: ShapeContext, a: SymbolicInt, b: SymbolicInt, mode: Value) -> SymbolicInt:
    x, y = cx.constraints.resolve(a.size), cx.constraints.resolve(b.size)
    if mode not in ("full", "same", "valid") or 0 in (x, y):
        raise UndecidedError
    longer = maximum(x, y)
    size = x + y - 1 if mode == "full" else longer if mode == "same" else longer - minimum(x, y) + 1
    return a if size == x else b if size == y else SymbolicInt(size, cx.site)


@shape_function("convolve")
def convolve(cx: ShapeContext, a: Array, v: Array, mode: Value = "full") -> Array:
    lengths = [
        compute_product(require_rank(cx, x, 0, 1))
        if isinstance(cx.shape(x), tuple)
        else cx.create_unknown_dim()
        for x in (a, v)
    ]
    return Array((get_convolved_length(cx, lengths[0], lengths[1], mode),), get_common_kind(a, v))


@shape_function("correlate")
def correlate(cx: ShapeContext, a: Array, v: Array, mode: Value = "valid") -> Array:
    require_rank(cx, a, 1, 1)
    require_rank(cx, v, 1, 1)
    return convolve(cx, a, v, mode)
