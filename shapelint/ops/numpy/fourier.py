"""Discrete Fourier transforms."""

from collections.abc import Sequence

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import floordiv
from shapelint.ops.coerce import to_axis, to_sequence
from shapelint.ops.common import LAST, LAST_TWO, check_axis, get_ndarray_dims, to_sizes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array
from shapelint.values.heap import Value

PREFIX = "numpy.fft"


def _transform_axes(
    cx: ShapeContext, a: Array, lengths: Sequence[SymbolicInt | None], axes: Sequence[Value], real: str
) -> Array:
    """Return the transform of `a`. `real` is "input", "output" or "": the complex side has a halved axis."""
    dims = list(get_ndarray_dims(cx, a))
    positions = [to_axis(cx, axis, a) for axis in axes]
    if len(lengths) != len(positions) or len(set(positions)) != len(positions) or not positions:
        raise UndecidedError
    for i, given in zip(positions, lengths, strict=True):
        length = given or dims[i]
        if real == "output" and i == positions[-1] and given is None:
            length = SymbolicInt(2 * (length.size - 1), cx.site)
        if cx.constraints.less(length.size, 1):
            raise UndecidedError  # NumPy versions differ on which of these are errors
        halved = real == "input" and i == positions[-1]
        dims[i] = SymbolicInt(floordiv(length.size, 2) + 1, cx.site) if halved else length
    return Array(tuple(dims), "f")


def _register_transforms(single: str, several: str, real: str) -> None:
    @shape_function(single, PREFIX)
    def transform_1d(
        cx: ShapeContext, a: Array, n: SymbolicInt | None = None, axis: Value = LAST, norm: Value = None
    ) -> Array:
        return _transform_axes(cx, a, [n], [axis], real)

    @shape_function(" ".join(f"{name}n" for name in several.split()), PREFIX)
    def transform_nd(
        cx: ShapeContext, a: Array, s: Value = None, axes: Value = None, norm: Value = None
    ) -> Array:
        lengths = None if s is None else to_sizes(cx, s)
        count = len(cx.dims(a) if lengths is None else lengths)
        named = [SymbolicInt(i) for i in range(-count, 0)] if axes is None else to_sequence(cx, axes)
        return _transform_axes(cx, a, lengths or [None] * len(named), named, real)

    @shape_function(" ".join(f"{name}2" for name in several.split()), PREFIX)
    def transform_2d(
        cx: ShapeContext, a: Array, s: Value = None, axes: Value = LAST_TWO, norm: Value = None
    ) -> Array:
        return transform_nd(cx, a, s, axes)


_register_transforms("fft ifft", "fft ifft", "")
_register_transforms("rfft ihfft", "rfft", "input")
_register_transforms("irfft hfft", "irfft", "output")


@shape_function("fftshift ifftshift", PREFIX)
def fftshift(cx: ShapeContext, x: Array, axes: Value = None) -> Array:
    check_axis(cx, x, () if axes is None else axes)
    return Array(x.shape, x.kind)


@shape_function("fftfreq", PREFIX)
def fftfreq(cx: ShapeContext, n: SymbolicInt, d: Value = None) -> Array:
    if cx.constraints.less(n.size, 1):
        raise UndecidedError
    return Array((n,), "f")


@shape_function("rfftfreq", PREFIX)
def rfftfreq(cx: ShapeContext, n: SymbolicInt, d: Value = None) -> Array:
    return Array((SymbolicInt(floordiv(cx.dims(fftfreq(cx, n))[0].size, 2) + 1, cx.site),), "f")
