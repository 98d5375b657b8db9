"""Arrays from iterators, and from buffers and files that cannot be read. `interp/files` reads the others."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.coerce import get_range_length, to_kind
from shapelint.ops.common import to_sizes
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.containers import List, Range
from shapelint.values.heap import Value

_ALL_ITEMS = SymbolicInt(-1)


def _create_table(cx: ShapeContext, dtype: Value, usecols: Value, unpack: bool, ndmin: int) -> Array:
    if isinstance(dtype, Unknown):
        raise UndecidedError  # it may be a record type
    kind = to_kind(dtype, "f")
    try:
        columns = None if usecols is None else SymbolicInt(len(to_sizes(cx, usecols)), cx.site)
    except UndecidedError:
        columns = None
    if ndmin == 2:
        dims = (cx.create_unknown_dim(), columns or cx.create_unknown_dim())
        return Array(dims[::-1] if unpack else dims, kind)
    if columns is not None and columns.size == 1:
        return Array((cx.create_unknown_dim(),), kind)
    # NumPy removes the row axis of a file that has a single row.
    shape = UnrankedShape(cx.site, max_rank=2)
    if columns is not None:
        shape.axes[0 if unpack else -1] = columns
    return Array(shape, kind)


@shape_function("loadtxt")
def loadtxt(
    cx: ShapeContext,
    fname: Value,
    dtype: Value = None,
    comments: Value = None,
    delimiter: Value = None,
    converters: Value = None,
    skiprows: Value = None,
    usecols: Value = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: Value = None,
) -> Value:
    return _create_table(cx, dtype, usecols, unpack, ndmin)


@shape_function("genfromtxt")
def genfromtxt(
    cx: ShapeContext,
    fname: Value,
    dtype: Value = "float",
    comments: Value = None,
    delimiter: Value = None,
    skip_header: Value = None,
    skip_footer: Value = None,
    *,
    missing_values: Value = None,
    filling_values: Value = None,
    usecols: Value = None,
    unpack: bool = False,
    encoding: Value = None,
    ndmin: int = 0,
) -> Value:
    if dtype is None:
        raise UndecidedError  # columns of different types give a flat array of records
    return _create_table(cx, dtype, usecols, unpack, ndmin)


def _create_vector(cx: ShapeContext, dtype: Value, count: SymbolicInt) -> Array:
    if isinstance(dtype, str) and dtype[:1] in "(0123456789":
        raise UndecidedError  # each element is an array
    return Array(
        (cx.create_unknown_dim() if cx.constraints.less(count.size, 0) else count,), to_kind(dtype, "f")
    )


@shape_function("frombuffer")
def frombuffer(
    cx: ShapeContext,
    buffer: Value,
    dtype: Value = None,
    count: SymbolicInt = _ALL_ITEMS,
    offset: Value = None,
) -> Value:
    return _create_vector(cx, dtype, count)


@shape_function("fromfile fromstring")
def fromfile(
    cx: ShapeContext,
    file: Value,
    dtype: Value = None,
    count: Value = None,
    sep: Value = None,
    offset: Value = None,
) -> Value:
    return _create_vector(cx, dtype, _ALL_ITEMS)  # the data may end before `count`


@shape_function("fromiter")
def fromiter(cx: ShapeContext, iter: Value, dtype: Value, count: SymbolicInt = _ALL_ITEMS) -> Value:
    if isinstance(dtype, Unknown):
        raise UndecidedError
    if cx.constraints.less(count.size, 0) and isinstance(iter, Range):
        count = get_range_length(cx, iter)
    elif cx.constraints.less(count.size, 0) and isinstance(iter, List):
        count = iter.content.length
    return _create_vector(cx, dtype, count)
