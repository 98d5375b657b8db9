"""`numpy.nditer` over single elements, as numerical gradient checks use it."""

from dataclasses import dataclass

from shapelint.interp.arrays import call_numpy
from shapelint.interp.containers.iterables import create_symbolic_index
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE, ITERATE
from shapelint.interp.stdlib.register import model
from shapelint.ops.coerce import to_array, to_sequence
from shapelint.ops.common import get_element_count, invalidate_contents
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, create_scalar
from shapelint.values.containers import IterableValue, List
from shapelint.values.heap import AbstractValue, Value
from shapelint.values.objects import create_constant_function

# With any other flag, an item may be a vector.
_ELEMENTWISE_FLAGS = ("multi_index", "c_index", "f_index", "refs_ok", "zerosize_ok", "buffered")


@dataclass(slots=True, eq=False)
class NdIterator(AbstractValue):
    operands: tuple[Array, ...]
    broadcast: Array  # has the shape that is iterated over


@model("nditer", "numpy")
def _create_iterator(vm: Interpreter, op: Value, flags: Value = None, op_flags: Value = None) -> Value:
    values = to_sequence(vm, op) if isinstance(op, (List, tuple)) else (op,)
    has_other_flags = any(flag not in _ELEMENTWISE_FLAGS for flag in to_sequence(vm, flags or ()))
    if has_other_flags or not values or None in values:  # None asks for an output array
        raise UndecidedError
    operands = tuple(to_array(vm, value) for value in values)
    for operand in operands if op_flags is not None else ():
        invalidate_contents(operand)
    broadcast = call_numpy(vm, "numpy.broadcast_arrays", *operands) if operands[1:] else operands
    if type(broadcast) is not tuple:
        raise UndecidedError
    return NdIterator(operands, to_array(vm, broadcast[0]))


@GET_ATTRIBUTE.register(NdIterator)
def _get_iterator_attribute(vm: Interpreter, iterator: NdIterator, name: str) -> Value:
    shape = vm.shape(iterator.broadcast)
    if name == "multi_index" and isinstance(shape, tuple):
        return tuple(create_symbolic_index(dim, vm) for dim in shape)
    if name == "index":
        return create_symbolic_index(get_element_count(vm, iterator.broadcast), vm)
    return create_constant_function(create_scalar("b")) if name == "iternext" else vm.unknown()


@ITERATE.register(NdIterator)
def _iterate_elements(vm: Interpreter, iterator: NdIterator) -> IterableValue:
    def get_elements(_: Value) -> Value:
        elements = tuple(create_scalar(operand.kind) for operand in iterator.operands)
        return elements if elements[1:] else elements[0]

    return IterableValue(get_element_count(vm, iterator.broadcast), get_elements)
