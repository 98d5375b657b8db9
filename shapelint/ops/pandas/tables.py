"""Attributes, methods and operators of pandas frames and series, which align by label and never broadcast."""

from collections.abc import Mapping, Sequence

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, compute_product
from shapelint.ops.coerce import to_dim, to_int
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.index import get_slice_length
from shapelint.ops.pandas.columns import (
    ColumnIndex,
    check_labels,
    create_unknown_table,
    forget_labels,
    to_labels,
    with_columns,
)
from shapelint.ops.pandas.indexing import Indexer, get_table_item
from shapelint.ops.pandas.members import FRAME_MEMBERS
from shapelint.ops.registry import record_result
from shapelint.values.arrays import ANY_LABEL, Array, PandasValue, create_scalar
from shapelint.values.containers import Dict, List, SliceValue, UnknownStr
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External

_UNMODELLED_PROPERTIES = (
    "attrs",
    "axes",
    "columns",
    "dtype",
    "dtypes",
    "empty",
    "flags",
    "index",
    "name",
    "plot",
)
_ACCESSORS = ("array", "cat", "dt", "sparse", "str", "style")
_SHAPE_PRESERVING_METHODS = """abs astype bfill clip copy cummax cummin cumprod cumsum diff ffill fillna
interpolate isin isna isnull notna notnull pct_change rank replace round sort_index sort_values""".split()  # noqa: SIM905
_ROW_FILTERS = ("sample", "dropna", "drop_duplicates", "query")
_REDUCTIONS = ("max", "mean", "median", "min", "std", "sum", "var")
_SCALAR_FUNCTIONS = [External(f"builtins.{name}") for name in ("abs", "bool", "float", "int", "len", "str")]
_DEFAULT_HEAD_ROWS = SymbolicInt(5)


def _to_numpy(cx: ShapeContext, table: PandasValue) -> Array:
    return record_result(cx, Array(table.dims), "values", (), ())


def _transpose(table: PandasValue) -> PandasValue:
    return PandasValue(table.dims[::-1], None, forget_labels(table))


def get_table_attribute(cx: ShapeContext, table: PandasValue, name: str) -> Value:
    """Return the attribute `name` of `table`, or ABSENT if it is a method."""
    dims = table.dims
    match name:
        case "values":
            return _to_numpy(cx, table)
        case "iloc" | "iat" | "loc" | "at" | "ix":
            return Indexer(table, is_positional=name in ("iloc", "iat"))
        case "shape":
            return dims
        case "ndim":
            return SymbolicInt(len(dims))
        case "size":
            return compute_product(dims, cx.site)
        case "T":
            return _transpose(table)
        case "columns" if table.labels is not None:
            return ColumnIndex(dims[1], table.labels.names)
    if name in _UNMODELLED_PROPERTIES or name in _ACCESSORS:
        return create_unknown_table(cx)
    if len(dims) == 1 or name in FRAME_MEMBERS or name.startswith(("to_", "_")):
        return ABSENT
    try:
        return get_table_item(cx, table, name)
    except UndecidedError:
        return create_unknown_table(cx)


def invalidate_table(cx: ShapeContext, table: PandasValue) -> None:
    """Apply an unknown change to `table`, which may add or remove rows and columns."""
    table = table.owner if isinstance(table, Indexer) else table
    table.replace(
        cx.heap, PandasValue(tuple(cx.create_unknown_dim() for _ in table.dims), None, frozenset([ANY_LABEL]))
    )


def _forget_columns(cx: ShapeContext, table: PandasValue) -> None:
    """Apply a change to `table` that may add or remove columns, or the items of a series."""
    dims = (table.dims[0], cx.create_unknown_dim()) if len(table.dims) == 2 else (cx.create_unknown_dim(),)
    table.replace(cx.heap, PandasValue(dims, None, table.nested_labels))


def apply_table_arithmetic(cx: ShapeContext, a: Value, b: Value) -> Value:
    table, other = (a, b) if isinstance(a, PandasValue) else (b, a)
    assert isinstance(table, PandasValue)
    if isinstance(other, (SymbolicInt, float, bool, str, UnknownStr, Array, List)):
        return table.with_row_count(table.dims[0])  # pandas raises rather than let an array enlarge it
    if not isinstance(other, PandasValue):
        return create_unknown_table(cx)
    if len(table.dims) == len(other.dims):
        dims = tuple(_align(cx, x, y) for x, y in zip(table.dims, other.dims, strict=True))
    else:
        frame, series = (table, other) if len(table.dims) == 2 else (other, table)
        dims = frame.dims[0], _align(cx, frame.dims[1], series.dims[0])
    return PandasValue(dims, None, table.nested_labels | other.nested_labels)


def _align(cx: ShapeContext, a: SymbolicInt, b: SymbolicInt) -> SymbolicInt:
    """Return the size of the union of two axes' labels. Axes of one origin are assumed to have the same."""
    return a if a is b else cx.create_unknown_dim()


def _to_axis(cx: ShapeContext, axis: Value) -> int:
    return int(axis == "columns" if isinstance(axis, str) else to_int(cx, axis) != 0)


def _drop_columns(cx: ShapeContext, table: PandasValue, key: Value, ignores_missing: bool) -> PandasValue:
    names, (rows, columns) = to_labels(cx, key), table.dims
    if names is not None and table.labels is not None:
        check_labels(table, () if ignores_missing else names)
        return with_columns(cx, table, [name for name in table.labels.names if name not in names])
    count = (
        len(set(names)) if names is not None else 1 if isinstance(key, (UnknownStr, SymbolicInt)) else None
    )
    remaining = (
        cx.create_unknown_dim()
        if count is None or ignores_missing
        else SymbolicInt(columns.size - count, cx.site)
    )
    return PandasValue((rows, remaining), None, table.nested_labels)


def _drop(
    cx: ShapeContext, table: PandasValue, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> PandasValue:
    labels = args[0] if args else kwargs.get("labels")
    row_key, column_key = kwargs.get("index"), kwargs.get("columns")
    if labels is not None:
        axis = _to_axis(cx, args[1] if len(args) > 1 else kwargs.get("axis", ZERO))
        row_key, column_key = (None, labels) if axis else (labels, None)
    if len(table.dims) == 2 and column_key is not None:
        table = _drop_columns(cx, table, column_key, ignores_missing="errors" in kwargs)
    # A row's label may be repeated, so dropping one removes any number of rows.
    return table.with_row_count(table.dims[0] if row_key is None else cx.create_unknown_dim())


def _call_pure_method(
    cx: ShapeContext, table: PandasValue, method: str, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> PandasValue:
    """Return what the method returns without `inplace`. Raise UndecidedError if it is not modelled."""
    dims = table.dims
    if method == "rename" or (method in ("sort_index", "sort_values") and "axis" in kwargs):
        return PandasValue(dims, None, forget_labels(table))
    if (
        method in _SHAPE_PRESERVING_METHODS
        or (method == "reset_index" and kwargs.get("drop") is True)
        or (method == "map" and args and (isinstance(args[0], Dict) or args[0] in _SCALAR_FUNCTIONS))
    ):
        return table.with_row_count(dims[0])
    if method == "transpose":
        return _transpose(table)
    if method == "drop":
        return _drop(cx, table, args, kwargs)
    if method == "to_frame" and len(dims) == 1:
        return PandasValue((dims[0], ONE))
    if method in ("head", "tail"):
        count = to_dim(cx, args[0] if args else kwargs.get("n", _DEFAULT_HEAD_ROWS))
        return table.with_row_count(get_slice_length(cx, dims[0], SliceValue(None, count, None)))
    if method in _ROW_FILTERS and "axis" not in kwargs and not (method == "dropna" and args):
        fraction = kwargs.get("frac")
        is_shuffle = fraction == 1.0 or (isinstance(fraction, SymbolicInt) and fraction.size == 1)
        return table.with_row_count(dims[0] if is_shuffle else cx.create_unknown_dim())
    is_plain_reduction = method in _REDUCTIONS and kwargs.keys() <= {"axis", "ddof", "skipna"}
    if is_plain_reduction and len(dims) == 2 and not table.nested_labels:
        return PandasValue((dims[1 - _to_axis(cx, args[0] if args else kwargs.get("axis", ZERO))],))
    raise UndecidedError


def call_table_method(
    cx: ShapeContext, table: PandasValue, method: str, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> Value:
    """Return `table.method(*args, **kwargs)`. Raise UndecidedError, or its subclass MissingColumnError."""
    dims = table.dims
    if method == "to_numpy" or (method == "as_matrix" and not args and not kwargs):
        return _to_numpy(cx, table)
    if method == "pop" and len(dims) == 2 and len(args) == 1 and to_labels(cx, args[0]):
        column = get_table_item(cx, table, args[0])
        table.replace(cx.heap, _drop_columns(cx, table, args[0], ignores_missing=False))
        return column
    if method in ("insert", "pop"):
        _forget_columns(cx, table)
        raise UndecidedError
    if method in _REDUCTIONS and len(dims) == 1:
        return create_scalar("")
    if method == "nunique" and len(dims) == 1:
        return cx.create_unknown_dim()
    in_place = kwargs.get("inplace", False)
    if in_place is False:
        return _call_pure_method(cx, table, method, args, kwargs)
    try:
        result = _call_pure_method(cx, table, method, args, kwargs)
    except UndecidedError:
        invalidate_table(cx, table)
        raise
    if in_place is not True or len(result.dims) != len(dims):
        invalidate_table(cx, table)
        raise UndecidedError
    table.replace(cx.heap, result)
    return None
