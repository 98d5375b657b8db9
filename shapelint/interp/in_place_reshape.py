"""`a.shape = ...` and `a.resize(...)`, which change an array's shape for every alias."""

from copy import copy

from shapelint.interp.interpreter import Interpreter
from shapelint.ops.coerce import to_shape
from shapelint.ops.errors import MismatchError
from shapelint.ops.numpy.reshape import get_reshaped_dims
from shapelint.values.arrays import Array, MutableShape, Shape, UnrankedShape
from shapelint.values.heap import ABSENT, Value


def set_shape(vm: Interpreter, array: Array, value: Value) -> None:
    """Model `array.shape = value`."""
    try:
        change_shape(vm, array, get_reshaped_dims(vm, array, to_shape(vm, value)))
    except MismatchError as error:
        vm.report(error, (array,))
        change_shape(vm, array, UnrankedShape(vm.site))


def change_shape(vm: Interpreter, array: Array, shape: Shape) -> None:
    """Give `array` and its aliases the new `shape`. Events that were recorded earlier keep the old one."""
    before = copy(array)
    before.shape = vm.shape(array)
    vm.events.assignments[:] = [
        event._replace(value=before) if event.value is array else event for event in vm.events.assignments
    ]
    aliases = [array]
    for index, result in enumerate(vm.arrays):
        if result is array:
            vm.arrays[index] = before
        elif result.identity is not None and result.identity == array.identity:
            aliases.append(result)
        if array in result.inputs:
            result.inputs = tuple(before if source is array else source for source in result.inputs)
    vm.budget.charge(len(vm.arrays) // 16)
    for alias in aliases:
        _write_shape(vm, alias, shape)
        alias.op, alias.inputs, alias.site, alias.known_elements = "resize", (before,), vm.site, None


def _write_shape(vm: Interpreter, array: Array, shape: Shape) -> None:
    """If a checkpoint can roll the change back, the shape moves into `vm.bindings`, which is on the trail."""
    if not vm.heap.predates_checkpoint(array.allocation_id):
        array.shape = shape
        return
    if not isinstance(array.shape, MutableShape):
        old_shape, array.shape = vm.shape(array), MutableShape(vm.site, array.allocation_id)
        if isinstance(old_shape, tuple):
            vm.bindings[array.shape] = old_shape
    vm.heap.write(vm.bindings, array.shape, shape if isinstance(shape, tuple) else ABSENT)
