"""Subscripts of pandas frames and series: `table[key]`, `.loc` and `.iloc`, read and assigned."""

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.coerce import to_array
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.index import get_slice_length
from shapelint.ops.pandas.columns import (
    ColumnIndex,
    Label,
    check_labels,
    create_unknown_table,
    may_hold_arrays,
    to_label,
    to_labels,
    with_columns,
)
from shapelint.values.arrays import ANY_LABEL, Array, Dims, PandasValue, Unknown
from shapelint.values.containers import List, Range, SliceValue, UnknownStr, from_dict_key
from shapelint.values.heap import Value

_WHOLE_AXIS = SliceValue(None, None, None)
_SCALAR_TYPES = (SymbolicInt, float, bool, str, UnknownStr, type(None))


class Indexer(PandasValue):
    """The `.loc` or `.iloc` of `owner`."""

    __slots__ = ("is_positional", "owner")

    def __init__(self, owner: PandasValue, is_positional: bool) -> None:
        super().__init__(owner.dims)
        self.owner, self.is_positional = owner, is_positional


def _is_label(key: Value) -> bool:
    return isinstance(key, (str, UnknownStr, SymbolicInt)) or (isinstance(key, Array) and key.shape == ())


def _count_selected(cx: ShapeContext, key: Value) -> SymbolicInt:
    """Return how many labels or positions the sequence `key` lists, or how many the mask `key` keeps."""
    if isinstance(key, List) and all(map(_is_label, key.content.members)):
        is_mask = any(isinstance(item, Array) and item.kind != "i" for item in key.content.members)
        return cx.create_unknown_dim() if is_mask else key.content.length
    if isinstance(key, (Array, Range)):
        array = to_array(cx, key)
        if len(cx.dims(array)) == 1:
            return cx.dims(array)[0] if array.kind == "i" else cx.create_unknown_dim()
    elif isinstance(key, List) or (isinstance(key, PandasValue) and len(key.dims) == 1):
        return cx.create_unknown_dim()
    raise UndecidedError


def _select_along_axis(cx: ShapeContext, length: SymbolicInt, key: Value, is_positional: bool) -> Dims:
    if _is_label(key):
        return ()
    if not isinstance(key, SliceValue):
        return (_count_selected(cx, key),)
    return (
        get_slice_length(cx, length, key) if is_positional or key == _WHOLE_AXIS else cx.create_unknown_dim(),
    )


def _select_by_position(cx: ShapeContext, names: tuple[Label, ...], key: Value) -> tuple[Label, ...] | None:
    if isinstance(key, SliceValue):
        start, stop, step = bounds = [cx.value(b) if isinstance(b, SymbolicInt) else None for b in key]
        is_known = bounds.count(None) == key.count(None)
        return names[start:stop:step] if is_known and step != 0 else None
    positions = to_labels(cx, key) or ()
    selected = tuple(names[i] for i in positions if isinstance(i, int) and -len(names) <= i < len(names))
    return selected if positions and len(selected) == len(positions) else None


def _select_labels(
    cx: ShapeContext, table: PandasValue, key: Value, is_positional: bool
) -> tuple[Label, ...] | None:
    """Return the labels of the columns that `key` selects, if they are known."""
    names = None if table.labels is None else table.labels.names
    if is_positional or key == _WHOLE_AXIS:
        return None if names is None else _select_by_position(cx, names, key)
    if isinstance(key, SliceValue):
        first, last = to_label(cx, key.start), to_label(cx, key.stop)
        if not names or key.step is not None:
            return None
        first, last = names[0] if key.start is None else first, names[-1] if key.stop is None else last
        return names[names.index(first) : names.index(last) + 1] if first in names and last in names else None
    selected = to_labels(cx, key)
    check_labels(table, selected or ())
    return selected


def _select_cells(
    cx: ShapeContext, table: PandasValue, rows: Dims, column_key: Value, is_positional: bool
) -> Value:
    """Return the columns `column_key` of the frame `table`. `rows` is empty if one row is selected."""
    names = _select_labels(cx, table, column_key, is_positional)
    if _is_label(column_key):
        frame = None
    elif names is not None and table.labels is not None:
        frame = with_columns(cx, table, names)
    else:
        columns = _select_along_axis(cx, table.dims[1], column_key, is_positional)
        frame = PandasValue((table.dims[0], *columns), None, table.nested_labels)
    if frame is not None and rows:
        return frame.with_row_count(rows[0])
    if any(may_hold_arrays(table, name) for name in names or (None,)):
        return create_unknown_table(cx, "the cells of this column may be arrays")
    return _create_series(cx, rows if frame is None else frame.dims[1:])


def _create_series(cx: ShapeContext, dims: Dims) -> Value:
    return PandasValue(dims) if dims else Unknown(cx.site, "the value in a table's cell is not known")


def get_table_item(cx: ShapeContext, table: PandasValue, key: Value) -> Value:
    """Return `table[key]`. Raise UndecidedError, or its subclass MissingColumnError."""
    dims = table.dims
    if isinstance(table, ColumnIndex):
        names = _select_by_position(cx, table.names, key)
        if names is None:
            raise UndecidedError
        return (
            from_dict_key(names[0])
            if _is_label(key)
            else ColumnIndex(SymbolicInt(len(names), cx.site), names)
        )
    if isinstance(table, Indexer):
        keys = key if type(key) is tuple else (key,)
        if not 1 <= len(keys) <= len(dims):
            raise UndecidedError
        rows = _select_along_axis(cx, dims[0], keys[0], table.is_positional)
        if len(dims) == 1:
            return _create_series(cx, rows)
        return _select_cells(cx, table.owner, rows, (*keys, _WHOLE_AXIS)[1], table.is_positional)
    if isinstance(key, SliceValue):
        is_positional = not any(isinstance(bound, (str, UnknownStr, float)) for bound in key)
        return table.with_row_count(*_select_along_axis(cx, dims[0], key, is_positional))
    if len(dims) == 1:
        return _create_series(cx, _select_along_axis(cx, dims[0], key, is_positional=False))
    is_label_list = isinstance(key, List) and all(
        isinstance(item, (str, UnknownStr, SymbolicInt)) for item in key.content.members
    )
    if _is_label(key) or is_label_list or isinstance(key, ColumnIndex):
        return _select_cells(cx, table, dims[:1], key, is_positional=False)
    if isinstance(key, PandasValue) and len(key.dims) == 1 and key.dims[0] is dims[0]:
        return table.with_row_count(cx.create_unknown_dim())
    raise UndecidedError


def has_scalar_cells(value: Value) -> bool:
    """Whether a column that is made of `value` is known to have a number or a string in each cell."""
    if isinstance(value, PandasValue):
        return not value.nested_labels
    if isinstance(value, List) or type(value) is tuple:
        items = value.content.members if isinstance(value, List) else value
        return all(isinstance(i, _SCALAR_TYPES) or (isinstance(i, Array) and i.shape == ()) for i in items)
    return isinstance(value, (*_SCALAR_TYPES, Array, Range))


def set_table_item(cx: ShapeContext, table: PandasValue, key: Value, value: Value) -> None:
    """Apply `table[key] = value`, which may add rows or columns."""
    if isinstance(table, Indexer):
        owner = table.owner
        nested = owner.nested_labels | (set() if has_scalar_cells(value) else {ANY_LABEL})
        if table.is_positional:
            owner.replace(cx.heap, PandasValue(owner.dims, owner.labels, nested))
        else:
            owner.replace(
                cx.heap, PandasValue(tuple(cx.create_unknown_dim() for _ in owner.dims), None, nested)
            )
        return
    names = to_labels(cx, key)
    nested = table.nested_labels | set(() if has_scalar_cells(value) else names or [ANY_LABEL])
    if len(table.dims) == 1 or cx.value(table.dims[0]) == 0:  # an empty frame takes the length of `value`
        dims, labels = tuple(cx.create_unknown_dim() for _ in table.dims), None
    elif names is not None and table.labels is not None:
        extended = with_columns(cx, table, tuple(dict.fromkeys((*table.labels.names, *names))))
        dims, labels = extended.dims, extended.labels
    else:
        dims, labels = (table.dims[0], cx.create_unknown_dim()), None
    table.replace(cx.heap, PandasValue(dims, labels, nested))
