"""Flat arrays of objects that hold arrays of different shapes, such as all of a network's parameters."""

from functools import partial

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import method
from shapelint.interp.objects.tensor_classes import OBJECT_ARRAY, create_object_array
from shapelint.interp.operators import OPERATOR_NAMES, apply_binary_operator
from shapelint.interp.protocols import Keywords, get_item, set_item
from shapelint.interp.stdlib.builtin_bases import LIST
from shapelint.interp.stdlib.objects import is_scalar_number
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import OBJECTS, Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, get_payload

OBJECT_ARRAY.update({name: LIST[name] for name in ("__len__", "__iter__")})


def _get_elements(value: Value) -> tuple[Value, ...] | None:
    elements = get_payload(value) if isinstance(value, Instance) and value.cls is OBJECT_ARRAY else None
    return elements.content.head if isinstance(elements, List) and elements.content.is_exact else None


@method(OBJECT_ARRAY, "__getitem__")
def _get_element(vm: Interpreter, array: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if isinstance(args[0], SymbolicInt):
        return get_item(vm, get_payload(array), args[0])
    return Unknown(vm.site, library=OBJECTS)


@method(OBJECT_ARRAY, "__setitem__")
def _set_element(vm: Interpreter, array: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if len(args) != 2 or not isinstance(args[0], SymbolicInt):
        raise UndecidedError
    set_item(vm, get_payload(array), *args)
    return None


def _apply_elementwise(
    op: str, is_reflected: bool, vm: Interpreter, array: Instance, args: list[Value], kwargs: Keywords
) -> Value:
    left, site = _get_elements(array), vm.site
    right = (args[0],) * len(left) if left and is_scalar_number(vm, args[0]) else _get_elements(args[0])
    if left is None or right is None or len(left) != len(right) or op == "@":
        return Unknown(site, "its elements may be arrays of different shapes", OBJECTS)
    pairs = zip(right, left, strict=True) if is_reflected else zip(left, right, strict=True)
    return create_object_array(tuple(apply_binary_operator(vm, op, a, b) for a, b in pairs))


for _op, _name in OPERATOR_NAMES.items():
    method(OBJECT_ARRAY, f"__{_name}__")(partial(_apply_elementwise, _op, False))
    method(OBJECT_ARRAY, f"__r{_name}__")(partial(_apply_elementwise, _op, True))


@method(OBJECT_ARRAY, "__neg__")
def _negate(vm: Interpreter, array: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return _apply_elementwise("*", False, vm, array, [-1.0], kwargs)
