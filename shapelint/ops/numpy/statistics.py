"""Cumulative sums, differences, averages, quantiles and histograms."""

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, create_inferred_dim
from shapelint.dims.poly import maximum
from shapelint.ops.coerce import is_single, to_array, to_axes, to_axis, to_dim, to_kind
from shapelint.ops.common import (
    LAST,
    get_ndarray_dims,
    reject_matrices,
    replace_dim,
    require_nonnegative,
    require_rank,
    resolve_axis,
)
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.ops.kinds import get_sum_kind
from shapelint.ops.numpy.reduce import reduce_axes
from shapelint.ops.numpy.ufuncs import create_same_shape
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Unknown, create_scalar
from shapelint.values.containers import UnknownStr
from shapelint.values.heap import Value

_LENGTH_MISMATCH = "{x} {shape} has length {a} but {y} {other} has {b}"


@shape_function("cumsum cumprod .cumsum .cumprod nancumsum nancumprod")
def cumsum(cx: ShapeContext, a: Array, axis: Value = None, dtype: Value = None) -> Array:
    return Array(resolve_axis(cx, a, axis)[0], to_kind(dtype, get_sum_kind(a)), a.is_matrix)


@shape_function("cumulative_sum cumulative_prod")
def cumulative_sum(cx: ShapeContext, x: Array, *, axis: Value = None, dtype: Value = None) -> Array:
    if axis is None:
        require_rank(cx, x, 0, 1)
    reject_matrices(x)
    return cumsum(cx, x, axis, dtype)


@shape_function("diff")
def diff(cx: ShapeContext, a: Array, n: int = 1, axis: Value = LAST) -> Array:
    if require_nonnegative(cx, SymbolicInt(n), "diff: n").size == 0:
        return create_same_shape(a)
    dims = require_rank(cx, a, 1)
    index = to_axis(cx, axis, a)
    size = cx.constraints.resolve(dims[index].size) - n
    # As with a slice, a symbolic axis is assumed not to be empty.
    length = SymbolicInt(size if n == 1 and size != -1 else maximum(size, 0), cx.site)
    return Array(replace_dim(dims, index, length), a.kind, a.is_matrix)


@shape_function("ediff1d")
def ediff1d(cx: ShapeContext, ary: Array) -> Array:
    return diff(cx, Array(resolve_axis(cx, ary, None)[0], ary.kind))


@shape_function("gradient")
def gradient(
    cx: ShapeContext, f: Array, *spacing: Value, axis: Value = None, edge_order: Value = None
) -> Value:
    dims = get_ndarray_dims(cx, f)
    axes = range(len(dims)) if axis is None else to_axes(cx, axis, f)
    for i in axes:
        if cx.constraints.less(dims[i].size, 2):
            raise MismatchError(
                "bad-size",
                f"gradient: axis {i} of {{x}} {{shape}} has size {{a}}, less than 2",
                (f,),
                (dims[i],),
            )
    results = tuple(Array(dims, "f") for _ in axes)
    return results[0] if len(results) == 1 else results


@shape_function("trapezoid trapz")
def trapezoid(
    cx: ShapeContext, y: Array, x: Value = None, dx: Value = None, axis: SymbolicInt = LAST
) -> Array:
    get_ndarray_dims(cx, y)
    if x is not None and len(cx.dims(to_array(cx, x))) != 1:
        raise UndecidedError
    return reduce_axes(cx, y, axis, False, "f")


@shape_function("count_nonzero")
def count_nonzero(cx: ShapeContext, a: Array, axis: Value = None, *, keepdims: bool = False) -> Array:
    if a.is_matrix and (axis is not None or keepdims):
        raise UndecidedError
    return reduce_axes(cx, a, axis, keepdims, "i")


@shape_function("median nanmedian")
def median(
    cx: ShapeContext,
    a: Array,
    axis: Value = None,
    out: Value = None,
    overwrite_input: Value = None,
    keepdims: bool = False,
) -> Array:
    reject_matrices(a)
    return reduce_axes(cx, a, axis, keepdims, "f")


@shape_function("percentile quantile nanpercentile nanquantile")
def quantile(
    cx: ShapeContext,
    a: Array,
    q: Array,
    axis: Value = None,
    *,
    method: Value = None,
    interpolation: Value = None,
    keepdims: bool = False,
) -> Array:
    levels = cx.dims(q)
    if len(levels) > 1:
        raise UndecidedError
    result = median(cx, a, axis, keepdims=keepdims)
    return Array(levels + cx.dims(result), "f") if levels else result


@shape_function("average")
def average(
    cx: ShapeContext, a: Array, axis: Value = None, weights: Array | None = None, *, keepdims: bool = False
) -> Array:
    if weights is not None and (a.is_matrix or weights.is_matrix):
        raise UndecidedError
    result = reduce_axes(cx, a, axis, keepdims, "f")
    dims, given = cx.shape(a), None if weights is None else cx.shape(weights)
    if weights is not None and isinstance(dims, tuple) and isinstance(given, tuple):
        if len(given) == 1 and isinstance(axis, SymbolicInt):
            dims = (dims[result.axes[0]],)
        elif len(given) != len(dims) or type(axis) is tuple:
            raise UndecidedError  # NumPy versions differ on weights for several axes
        for actual_dim, expected_dim in zip(dims, given, strict=True):
            cx.unify_dims(
                actual_dim,
                expected_dim,
                "broadcast-mismatch",
                "average: {x} {shape} has size {a} where the weights {y} {other} have {b}",
                a,
                weights,
            )
    return result


@shape_function("bincount")
def bincount(
    cx: ShapeContext, x: Array, weights: Array | None = None, minlength: SymbolicInt = ZERO
) -> Array:
    (length,) = require_rank(cx, x, 1, 1)
    if weights is not None:
        (given,) = require_rank(cx, weights, 1, 1)
        cx.unify_dims(length, given, "broadcast-mismatch", _LENGTH_MISMATCH, x, weights)
    min_length = require_nonnegative(cx, minlength, "minlength")
    if x.classes is None:
        count = create_inferred_dim(cx.site, low=cx.value(min_length) or 0)
    else:
        count = (
            x.classes
            if min_length.size == 0
            else SymbolicInt(maximum(x.classes.size, min_length.size), cx.site)
        )
    return Array((count,), "i" if weights is None else "f")


@shape_function("histogram")
def histogram(
    cx: ShapeContext,
    a: Array,
    bins: Value = None,
    range: Value = None,
    density: Value = None,
    weights: Value = None,
) -> Value:
    if bins is None:
        count = SymbolicInt(10, cx.site)
    elif isinstance(bins, (str, UnknownStr, Unknown)):
        count = cx.create_unknown_dim()
    elif is_single(cx, bins):
        count = to_dim(cx, bins)
    else:
        count = SymbolicInt(require_rank(cx, to_array(cx, bins), 1, 1)[0].size - 1, cx.site)
    if cx.constraints.less(count.size, 1):
        raise UndecidedError
    return Array((count,)), Array((SymbolicInt(count.size + 1, cx.site),), "f")


@shape_function("cov corrcoef")
def cov(cx: ShapeContext, m: Array, y: Array | None = None, rowvar: bool = True, bias: Value = None) -> Array:
    counts, samples = [], []
    for data in (m,) if y is None else (m, y):
        dims = require_rank(cx, data, 0, 2)
        if not dims or (len(dims) == 2 and not rowvar and cx.value(dims[0]) == 1):
            raise UndecidedError  # NumPy versions differ on a single row of variables in columns
        dims = (ONE, *dims) if len(dims) == 1 else dims if rowvar else dims[::-1]
        counts.append(dims[0])
        samples.append(dims[1])
    if y is not None:
        cx.unify_dims(
            samples[0],
            samples[1],
            "concat-mismatch",
            "{x} {shape} has {a} samples but {y} {other} has {b}",
            m,
            y,
        )
    side = counts[0] if y is None else SymbolicInt(counts[0].size + counts[1].size, cx.site)
    if cx.is_one(side):
        return create_scalar()
    if cx.constraints.equal(side.size, 1) is None and not cx.constraints.is_many(side.size):
        raise UndecidedError  # a single variable gives a scalar
    return Array((side, side), "f")


@shape_function("interp")
def interp(
    cx: ShapeContext,
    x: Array,
    xp: Array,
    fp: Array,
    left: Value = None,
    right: Value = None,
    period: Value = None,
) -> Array:
    (points,), (values,) = require_rank(cx, xp, 1, 1), require_rank(cx, fp, 1, 1)
    cx.unify_dims(points, values, "broadcast-mismatch", _LENGTH_MISMATCH, xp, fp)
    return Array(x.shape, "f")


@shape_function("polyfit")
def polyfit(cx: ShapeContext, x: Array, y: Array, deg: SymbolicInt) -> Value:
    (points,), values = require_rank(cx, x, 1, 1), require_rank(cx, y, 1, 2)
    cx.unify_dims(points, values[0], "broadcast-mismatch", _LENGTH_MISMATCH, x, y)
    return Array(
        (SymbolicInt(require_nonnegative(cx, deg, "polyfit: deg").size + 1, cx.site), *values[1:]), "f"
    )


@shape_function("polyval")
def polyval(cx: ShapeContext, p: Array, x: Array) -> Array:
    if len(cx.dims(p)) != 1 or x.is_matrix:
        raise UndecidedError
    return Array(x.shape)
