"""Tracks the columns of a frame by label."""

from collections.abc import Sequence

from shapelint.dims.dim import SymbolicInt
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import ANY_LABEL, ColumnLabels, PandasValue, Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value

type Label = str | int


class MissingColumnError(UndecidedError):
    """pandas would raise KeyError for `label`."""

    def __init__(self, label: Label, labels: ColumnLabels) -> None:
        self.label, self.labels = label, labels


class ColumnIndex(PandasValue):
    """The `.columns` of a frame whose labels are known, or a slice of them."""

    __slots__ = ("names",)

    def __init__(self, count: SymbolicInt, names: Sequence[Label]) -> None:
        super().__init__((count,))
        self.names = tuple(names)


def create_unknown_table(cx: ShapeContext, reason: str = "this use of pandas is not modelled") -> Unknown:
    return Unknown(cx.site, reason, library="pandas")


def to_label(cx: ShapeContext, key: Value) -> Label | None:
    """Return the label that `key` is, or None if it is not one known label."""
    return key if isinstance(key, str) else cx.value(key) if isinstance(key, SymbolicInt) else None


def to_labels(cx: ShapeContext, key: Value) -> tuple[Label, ...] | None:
    """Return the labels in the list or index `key`, or else `key` itself. None if any is unknown."""
    if isinstance(key, ColumnIndex):
        return key.names
    items = key.content.head if isinstance(key, List) and key.content.is_exact else (key,)
    labels = tuple(label for item in items if (label := to_label(cx, item)) is not None)
    return labels if len(labels) == len(items) else None


def check_labels(table: PandasValue, names: Sequence[Label]) -> None:
    """Raise MissingColumnError for the first of `names` that `table` is known to lack."""
    if table.labels is not None:
        known_names = set(table.labels.names)
        for name in names:
            if name not in known_names:
                raise MissingColumnError(name, table.labels)


def with_columns(cx: ShapeContext, table: PandasValue, names: Sequence[Label]) -> PandasValue:
    """Return a frame with the rows of `table`, whose labels are known, and with the columns `names`."""
    assert table.labels is not None
    rows, columns = table.dims
    if len(names) != len(table.labels.names):
        columns = SymbolicInt(len(names), cx.site, evidence=columns.evidence, data_path=columns.data_path)
    is_unique = len(set(names)) == len(names)  # a repeated label selects several columns
    labels = ColumnLabels(tuple(names), table.labels.data_path) if is_unique else None
    return PandasValue((rows, columns), labels, table.nested_labels)


def may_hold_arrays(table: PandasValue, label: Label | None) -> bool:
    """Whether the cells of the column `label`, or of any column for None, may be arrays."""
    nested = table.nested_labels
    return bool(nested) if label is None else label in nested or ANY_LABEL in nested


def forget_labels(table: PandasValue) -> frozenset[object]:
    """Return the `nested_labels` that `table` has after its columns are renamed."""
    return frozenset([ANY_LABEL]) if table.nested_labels else frozenset()
