"""Reductions."""

from shapelint.dims.dim import ONE, SymbolicInt, compute_product, create_varying_dim
from shapelint.ops.broadcast import is_certain
from shapelint.ops.coerce import to_axes, to_int, to_sequence
from shapelint.ops.common import PORTABLE_RANK, reject_matrices
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.kinds import get_sum_kind
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, UnrankedShape
from shapelint.values.heap import Value


def reduce_axes(cx: ShapeContext, a: Array, axis: Value, keepdims: bool, kind: str) -> Array:
    if axis is None and not keepdims and isinstance(cx.shape(a), UnrankedShape):
        return Array((), kind)
    if isinstance(shape := cx.shape(a), UnrankedShape) and axis is not None and is_certain(a):
        for index in (
            to_int(cx, one) for one in ((axis,) if isinstance(axis, SymbolicInt) else to_sequence(cx, axis))
        ):
            if 0 < index < PORTABLE_RANK:
                shape.axis(index)
    if isinstance(shape, UnrankedShape) and isinstance(axis, SymbolicInt) and not keepdims:
        index = to_int(cx, axis)
        raise UndecidedError(dropped_axes=(index,) if index >= 0 else ())
    dims = cx.dims(a)
    if not dims and axis is not None:
        raise UndecidedError  # most reductions allow axis 0 of a scalar, and some do not
    axes = tuple(range(len(dims))) if axis is None else to_axes(cx, axis, a)
    keepdims = keepdims or (a.is_matrix and axis is not None)
    kept = tuple(ONE if i in axes else dim for i, dim in enumerate(dims) if keepdims or i not in axes)
    result = Array(kept, kind, a.is_matrix and len(kept) == 2)
    result.axes = axes
    return result


@shape_function("sum .sum nansum")
def sum_(
    cx: ShapeContext,
    a: Array,
    axis: Value = None,
    dtype: Value = None,
    out: Value = None,
    keepdims: bool = False,
) -> Array:
    result = reduce_axes(cx, a, axis, keepdims, get_sum_kind(a))
    if type(a.known_elements) is tuple and result.shape == ():
        result.as_size = SymbolicInt(sum(item.size for item in a.known_elements), cx.site)
    return result


@shape_function("prod .prod nanprod product")
def prod(
    cx: ShapeContext,
    a: Array,
    axis: Value = None,
    dtype: Value = None,
    out: Value = None,
    keepdims: bool = False,
) -> Array:
    result = reduce_axes(cx, a, axis, keepdims, get_sum_kind(a))
    if type(a.known_elements) is tuple and result.shape == ():
        result.as_size = compute_product(
            (d for d in to_sequence(cx, a.known_elements) if isinstance(d, SymbolicInt)), cx.site
        )
    return result


@shape_function("mean .mean nanmean")
def mean(
    cx: ShapeContext,
    a: Array,
    axis: Value = None,
    dtype: Value = None,
    out: Value = None,
    keepdims: bool = False,
) -> Array:
    return reduce_axes(cx, a, axis, keepdims, "f")


@shape_function("std var .std .var nanstd nanvar")
def std(
    cx: ShapeContext,
    a: Array,
    axis: Value = None,
    dtype: Value = None,
    out: Value = None,
    ddof: Value = None,
    keepdims: bool = False,
) -> Array:
    return reduce_axes(cx, a, axis, keepdims, "f")


@shape_function("max amax .max nanmax")
def max_(cx: ShapeContext, a: Array, axis: Value = None, out: Value = None, keepdims: bool = False) -> Array:
    result = reduce_axes(cx, a, axis, keepdims, a.kind)
    if a.classes is not None and result.shape == ():
        result.as_size = SymbolicInt(a.classes.size - 1, cx.site)
    return result


@shape_function("min amin .min nanmin ptp")
def min_(cx: ShapeContext, a: Array, axis: Value = None, out: Value = None, keepdims: bool = False) -> Array:
    return reduce_axes(cx, a, axis, keepdims, a.kind)


@shape_function("minmax")
def minmax(
    cx: ShapeContext, a: Array, axis: Value = None, out: Value = None, keepdims: bool = False
) -> Value:
    reject_matrices(a)
    return min_(cx, a, axis, keepdims=keepdims), max_(cx, a, axis, keepdims=keepdims)


@shape_function("all any .all .any")
def all_(cx: ShapeContext, a: Array, axis: Value = None, out: Value = None, keepdims: bool = False) -> Array:
    return reduce_axes(cx, a, axis, keepdims, "b")


@shape_function("argmax argmin .argmax .argmin nanargmax nanargmin")
def argmax(
    cx: ShapeContext, a: Array, axis: Value = None, out: Value = None, *, keepdims: bool = False
) -> Array:
    result = reduce_axes(cx, a, axis, keepdims, "i")
    if result.shape == ():
        result.as_size = create_varying_dim(cx.site)
    return result
