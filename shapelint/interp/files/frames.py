"""The value protocols of pandas frames and series."""

from collections.abc import Callable

from shapelint.interp.file_system import record_possible_writes
from shapelint.interp.files.register import file_model
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.missing_keys import report_missing_key
from shapelint.interp.protocols import GET_ATTRIBUTE, GET_ITEM, ITERATE, SET_ATTRIBUTE, SET_ITEM, get_iterable
from shapelint.ops.errors import UndecidedError
from shapelint.ops.pandas.columns import (
    ColumnIndex,
    MissingColumnError,
    create_unknown_table,
    forget_labels,
    to_labels,
)
from shapelint.ops.pandas.indexing import get_table_item, set_table_item
from shapelint.ops.pandas.tables import call_table_method, get_table_attribute
from shapelint.values.arrays import ColumnLabels, PandasValue
from shapelint.values.containers import IterableValue, from_dict_key
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External, Partial

SET_ITEM.register(PandasValue)(set_table_item)


def _evaluate_operation(vm: Interpreter, operation: Callable[[], Value]) -> Value:
    """Return the result of `operation`, or an unknown value if it is undecided or names a missing column."""
    try:
        return operation()
    except MissingColumnError as error:
        return report_missing_key(vm, error.label, error.labels.names, error.labels.data_path)
    except UndecidedError:
        return create_unknown_table(vm)


@GET_ITEM.register(PandasValue)
def _get_item(vm: Interpreter, table: PandasValue, key: Value) -> Value:
    return _evaluate_operation(vm, lambda: get_table_item(vm, table, key))


@GET_ATTRIBUTE.register(PandasValue)
def _get_attribute(vm: Interpreter, table: PandasValue, name: str) -> Value:
    value = get_table_attribute(vm, table, name)
    return Partial(External("pandas.DataFrame.call_method"), (table, name)) if value is ABSENT else value


@file_model("call_method", "pandas.DataFrame")
def _call_method(vm: Interpreter, table: PandasValue, name: str, /, *args: Value, **kwargs: Value) -> Value:
    if name.startswith("to_"):
        record_possible_writes(vm, "pandas", [*args, *kwargs.values()])
    return _evaluate_operation(vm, lambda: call_table_method(vm, table, name, args, kwargs))


@SET_ATTRIBUTE.register(PandasValue)
def _set_attribute(vm: Interpreter, table: PandasValue, name: str, value: Value) -> None:
    labels = table.labels
    if name == "columns":
        names = to_labels(vm, value) or ()
        is_known = labels is not None and len(set(names)) == len(names) == len(labels.names)
        labels = ColumnLabels(names, labels.data_path) if labels and is_known else None
        table.replace(vm.heap, PandasValue(table.dims, labels, forget_labels(table)))
    elif name not in ("index", "name") and (labels is None or name in labels.names):
        set_table_item(vm, table, name, value)


@ITERATE.register(ColumnIndex)
def _iterate_labels(vm: Interpreter, index: ColumnIndex) -> IterableValue:
    return get_iterable(vm, tuple(map(from_dict_key, index.names)))
