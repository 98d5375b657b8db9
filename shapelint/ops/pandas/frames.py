"""The pandas functions that make frames and series."""

from shapelint.dims.dim import ONE, ZERO, SymbolicInt
from shapelint.dims.poly import get_symbols
from shapelint.ops.coerce import to_array, to_int, to_sequence
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.pandas.columns import create_unknown_table
from shapelint.ops.pandas.indexing import has_scalar_cells
from shapelint.ops.registry import shape_function
from shapelint.values.arrays import ANY_LABEL, Array, Dims, PandasValue
from shapelint.values.containers import Dict, List, Range, from_dict_key
from shapelint.values.heap import Value

_LIBRARY = "pandas"


def _count_labels(cx: ShapeContext, labels: Value) -> SymbolicInt:
    if isinstance(labels, List) and labels.content.is_exact:
        return SymbolicInt(len(labels.content.head), cx.site)
    return SymbolicInt(len(labels), cx.site) if type(labels) is tuple else cx.create_unknown_dim()


@shape_function("read_csv read_table", _LIBRARY)
def read_csv(
    cx: ShapeContext,
    filepath_or_buffer: Value,
    sep: Value = None,
    *,
    delimiter: Value = None,
    header: Value = None,
    names: Value = None,
    index_col: Value = None,
    usecols: Value = None,
    skiprows: Value = None,
    nrows: Value = None,
    na_values: Value = None,
    encoding: Value = None,
    engine: Value = None,
    low_memory: Value = None,
    delim_whitespace: Value = None,
    skipinitialspace: Value = None,
    parse_dates: Value = None,
    compression: Value = None,
) -> Value:
    listed = names if usecols is None else usecols
    as_listed = (index_col is None or index_col is False) and parse_dates is None
    return PandasValue((_create_row_count(cx), _count_labels(cx, listed if as_listed else None)))


@shape_function("read_excel", _LIBRARY)
def read_excel(cx: ShapeContext, io: Value, *, header: Value = None, index_col: Value = None) -> Value:
    return PandasValue((_create_row_count(cx), cx.create_unknown_dim()))


@shape_function("read_parquet read_feather", _LIBRARY)
def read_parquet(cx: ShapeContext, path: Value) -> Value:
    """Arrow has list columns, which pandas loads as arrays."""
    return PandasValue((_create_row_count(cx), cx.create_unknown_dim()), None, frozenset([ANY_LABEL]))


def _create_row_count(cx: ShapeContext) -> SymbolicInt:
    """Return a new symbol for the rows of a table in a file, which has one example per row."""
    rows = cx.create_unknown_dim()
    cx.constraints.examples.update(get_symbols(rows.size))
    return rows


def _get_data_dims(cx: ShapeContext, data: Value) -> Dims | None:
    shape = cx.shape(to_array(cx, data)) if isinstance(data, (Array, List, Range, PandasValue)) else None
    return shape if isinstance(shape, tuple) and len(shape) in (1, 2) else None


@shape_function("DataFrame", _LIBRARY)
def frame(cx: ShapeContext, data: Value = None, index: Value = None, columns: Value = None) -> Value:
    dims = _get_data_dims(cx, data)
    if data is None and index is None:
        return PandasValue((ZERO, ZERO if columns is None else _count_labels(cx, columns)))
    if dims is None or (isinstance(data, PandasValue) and (index is not None or columns is not None)):
        if isinstance(data, Dict) and data.is_exact and columns is None:
            columns = tuple(map(from_dict_key, data))
        return PandasValue(
            (cx.create_unknown_dim(), _count_labels(cx, columns)), None, _find_nested_labels(data)
        )
    if len(dims) == 1 and cx.value(dims[0]) == 0:
        return PandasValue((cx.create_unknown_dim(), cx.create_unknown_dim()))
    return PandasValue(
        (*dims, ONE)[:2], None, data.nested_labels if isinstance(data, PandasValue) else frozenset()
    )


def _find_nested_labels(data: Value) -> frozenset[object]:
    """Return the labels of the columns of `DataFrame(data)` whose cells may be arrays."""
    if isinstance(data, Dict) and data.is_exact:
        return frozenset(label for label, column in data.items() if not has_scalar_cells(column))
    return frozenset() if has_scalar_cells(data) else frozenset([ANY_LABEL])


@shape_function("Series", _LIBRARY)
def series(cx: ShapeContext, data: Value = None, index: Value = None, *, name: Value = None) -> Value:
    if not has_scalar_cells(data):
        return create_unknown_table(cx, "the items of this series may be arrays")
    dims = _get_data_dims(cx, data) if index is None else None
    return PandasValue(dims[:1] if dims else (cx.create_unknown_dim(),))


@shape_function("get_dummies", _LIBRARY)
def get_dummies(
    cx: ShapeContext, data: Value, prefix: Value = None, *, columns: Value = None, drop_first: Value = False
) -> Value:
    dims = _get_data_dims(cx, data)
    classes = data.classes if isinstance(data, Array) and drop_first is False else None
    return PandasValue((dims[0] if dims else cx.create_unknown_dim(), classes or cx.create_unknown_dim()))


@shape_function("concat", _LIBRARY)
def concat(cx: ShapeContext, objs: Value, axis: Value = ZERO, *, ignore_index: Value = None) -> Value:
    try:
        items, is_side_by_side = (
            to_sequence(cx, objs),
            axis == "columns" or (axis != "index" and to_int(cx, axis) == 1),
        )
    except UndecidedError:
        return create_unknown_table(cx)
    shapes = [item.dims for item in items if isinstance(item, PandasValue)]
    if not shapes or len(shapes) < len(items):
        return create_unknown_table(cx)
    if not is_side_by_side and all(len(dims) == 1 for dims in shapes):
        return PandasValue((SymbolicInt(sum(dims[0].size for dims in shapes), cx.site),))
    rows, columns = zip(*((*dims, ONE)[:2] for dims in shapes), strict=True)
    stacked, aligned = (columns, rows) if is_side_by_side else (rows, columns)
    total = SymbolicInt(sum(dim.size for dim in stacked), cx.site)
    # The other axis has the union of the labels of `objs`.
    shared = aligned[0] if all(dim is aligned[0] is not ONE for dim in aligned) else cx.create_unknown_dim()
    nested = frozenset().union(*(item.nested_labels for item in items if isinstance(item, PandasValue)))
    return PandasValue((shared, total) if is_side_by_side else (total, shared), None, nested)
