"""Evenly spaced numbers and grids of coordinates."""

from collections.abc import Sequence

from shapelint.dims.dim import ONE, ZERO, SymbolicInt
from shapelint.ops.broadcast import broadcast_operands, is_certain
from shapelint.ops.coerce import to_axis, to_dim, to_kind, to_sequence
from shapelint.ops.common import get_element_count, get_ndarray_dims, replace_dim, require_rank
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.creation import arange, create_array
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Dims, Unknown
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value


@shape_function("logspace geomspace")
def logspace(
    cx: ShapeContext,
    start: Array,
    stop: Array,
    num: SymbolicInt | None = None,
    endpoint: Value = None,
    *,
    axis: SymbolicInt = ZERO,
) -> Array:
    # An end that is not known to be an array is assumed to be a scalar.
    ends = [end for end in (start, stop) if isinstance(cx.shape(end), tuple) or is_certain(end)]
    for end in ends:
        get_ndarray_dims(cx, end)
    dims = cx.dims(broadcast_operands(cx, ends)) if ends else ()
    index = to_axis(cx, axis, start, len(dims) + 1)
    return create_array(cx, (*dims[:index], num or SymbolicInt(50, cx.site), *dims[index:]), "f")


@shape_function("linspace")
def linspace(
    cx: ShapeContext,
    start: Array,
    stop: Array,
    num: SymbolicInt | None = None,
    endpoint: Value = None,
    retstep: bool = False,
    dtype: Value = None,
    axis: SymbolicInt = ZERO,
) -> Value:
    result = logspace(cx, start, stop, num, axis=axis)
    result.kind = to_kind(dtype, "f")
    return (result, Unknown(cx.site, "the step is not modelled")) if retstep else result


def _create_grids(sizes: Dims, kinds: Sequence[str], sparse: bool) -> list[Array]:
    ones = (ONE,) * len(sizes)
    return [Array(replace_dim(ones, i, sizes[i]) if sparse else sizes, kind) for i, kind in enumerate(kinds)]


@shape_function("meshgrid")
def meshgrid(cx: ShapeContext, *xi: Array, indexing: Value = "xy", sparse: bool = False) -> Value:
    if indexing not in ("xy", "ij") or any(x.is_matrix for x in xi):
        raise UndecidedError
    order = list(range(len(xi)))
    if indexing == "xy":
        order[:2] = order[1::-1]
    grids = _create_grids(
        tuple(get_element_count(cx, xi[i]) for i in order), [xi[i].kind for i in order], sparse
    )
    return tuple(grids[i] for i in order)


@shape_function("indices")
def indices(cx: ShapeContext, dimensions: Value, dtype: Value = None, sparse: bool = False) -> Value:
    sizes = tuple(to_dim(cx, size) for size in to_sequence(cx, dimensions))
    if sparse:
        if any(cx.constraints.less(size.size, 0) for size in sizes):
            raise UndecidedError
        return tuple(_create_grids(sizes, "i" * len(sizes), sparse=True))
    return create_array(cx, (SymbolicInt(len(sizes), cx.site), *sizes), "i")


@shape_function("ix_")
def ix_(cx: ShapeContext, *args: Array) -> Value:
    lengths = [require_rank(cx, positions, 1, 1)[0] for positions in args]
    # The length for a boolean mask is its number of true elements.
    sizes = tuple(
        length if a.kind == "i" else cx.create_unknown_dim() for a, length in zip(args, lengths, strict=True)
    )
    return tuple(_create_grids(sizes, "i" * len(args), sparse=True))


def convert_slice_to_range(cx: ShapeContext, span: SliceValue) -> Array:
    """Return the array that `span` denotes in `r_` or `mgrid`. An imaginary step is a number of points."""
    if span.stop is None:
        raise UndecidedError
    if isinstance(span.step, complex) and abs(span.step) < 2**62:
        return Array((SymbolicInt(int(abs(span.step)), cx.site),), "f")
    if not (span.step is None or isinstance(span.step, (SymbolicInt, float))):
        return Array((cx.create_unknown_dim(),))
    return arange(cx, span.start or ZERO, span.stop, span.step)


def _get_range_lengths(cx: ShapeContext, key: Value) -> Dims:
    spans = [item for item in key if isinstance(item, SliceValue)] if type(key) is tuple else []
    if type(key) is not tuple or len(spans) < max(len(key), 2):
        raise UndecidedError
    sizes = tuple(cx.dims(convert_slice_to_range(cx, span))[0] for span in spans)
    if any(cx.value(size) == 0 for size in sizes):
        raise UndecidedError  # a range that runs backwards raises here
    return sizes


@shape_function("mgrid.__getitem__")
def mgrid(cx: ShapeContext, key: Value) -> Array:
    if isinstance(key, SliceValue):
        return convert_slice_to_range(cx, key)
    sizes = _get_range_lengths(cx, key)
    return Array((SymbolicInt(len(sizes), cx.site), *sizes))


@shape_function("ogrid.__getitem__")
def ogrid(cx: ShapeContext, key: Value) -> Value:
    if isinstance(key, SliceValue):
        return convert_slice_to_range(cx, key)
    sizes = _get_range_lengths(cx, key)
    return tuple(_create_grids(sizes, [""] * len(sizes), sparse=True))


@shape_function("s_.__getitem__")
def get_index_expression(cx: ShapeContext, key: Value) -> Value:
    return key


@shape_function("hamming hanning bartlett blackman kaiser")
def create_window(cx: ShapeContext, M: SymbolicInt, beta: Value = None) -> Array:
    return Array((ZERO if cx.constraints.less(M.size, 0) else M,), "f")
