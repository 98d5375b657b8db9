"""`copy` and `deepcopy`."""

from shapelint.interp.arrays import call_numpy
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.stdlib.register import model
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import (
    Dict,
    Items,
    List,
)
from shapelint.values.heap import HeapObject, Value
from shapelint.values.objects import (
    PAYLOAD,
    Instance,
    Partial,
)


def _copy_value(vm: Interpreter, value: Value, memo: dict[int, Value] | None) -> Value:
    """Return a copy of `value`. `memo` holds the copies made so far, or is None for a shallow copy."""
    if isinstance(value, Array):
        return call_numpy(vm, "numpy.ndarray.copy", value)
    if isinstance(value, Unknown):
        return value.create_copy()
    if type(value) is tuple and memo is not None:
        vm.budget.spend(len(value) // 4 + 1)
        return tuple(_copy_value(vm, item, memo) for item in value)
    if isinstance(value, Partial) and memo is not None:
        vm.budget.spend(1)
        return Partial(value.function, tuple(_copy_value(vm, arg, memo) for arg in value.args), value.kwargs)
    if isinstance(value, Items) and memo is not None:
        head, tail = (tuple(_copy_value(vm, item, memo) for item in end) for end in (value.head, value.tail))
        return Items(head, _copy_value(vm, value.each, memo), tail, value.length)
    if not isinstance(value, (List, Dict, Instance)):
        return value
    if memo is not None and value.allocation_id in memo:
        return memo[value.allocation_id]
    duplicate = _create_empty_like(value)
    vm.budget.spend(1 + len(value) // 4)
    if memo is not None:
        memo[value.allocation_id] = duplicate
    for key, item in value.items():
        duplicate[key] = item if memo is None and key != PAYLOAD else _copy_value(vm, item, memo)
    return duplicate


def _create_empty_like(value: List | Dict | Instance) -> HeapObject:
    if isinstance(value, Instance):
        return Instance(value.cls)
    return List(value.content, value.kind) if isinstance(value, List) else Dict(value.factory)


@model("copy", "copy")
def _copy(vm: Interpreter, x: Value) -> Value:
    return _copy_value(vm, x, None)


@model("deepcopy", "copy")
def _deep_copy(vm: Interpreter, x: Value) -> Value:
    return _copy_value(vm, x, {})
