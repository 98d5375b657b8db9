"""Calls that a library makes back into the program."""

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords, call_value
from shapelint.values.arrays import Array
from shapelint.values.containers import List, create_unknown_items
from shapelint.values.heap import ABSENT, Value

_REPEATED = "a callback changes it an unknown number of times"


def call_back(vm: Interpreter, callee: Value, args: list[Value], kwargs: Keywords | None = None) -> Value:
    """Call `callee`, then restore `vm.site` to the library call."""
    site = vm.site
    result = call_value(vm, callee, args, kwargs or {})
    vm.site = site
    return result


def call_back_repeatedly(vm: Interpreter, callee: Value, args: list[Value]) -> Value:
    """Call `callee` once, and discard what further calls may change again, such as a list's length."""
    checkpoint = vm.mark()
    result = call_back(vm, callee, args)
    for target, key, old, new in vm.heap.changes(checkpoint).values():
        if isinstance(target, List):
            vm.heap.write(target, key, create_unknown_items(vm.site, _REPEATED))
        elif target is vm.bindings or old is ABSENT:
            continue
        elif isinstance(new, Array):
            vm.heap.write(target, key, vm.joiner.join(old, new))
        else:
            vm.heap.write(
                target,
                key,
                vm.create_unknown_dim() if isinstance(new, SymbolicInt) else vm.unknown(_REPEATED),
            )
    return result
