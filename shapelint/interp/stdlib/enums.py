"""Enumerations. A member is an instance, unless its class mixes in `int` or `str`: then it is its value."""

from shapelint.interp.control_flow.comparisons import compare_equal
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import create_instance, define_library_class, method
from shapelint.interp.protocols import ITERATE, Keywords, call_special_method, get_item, get_iterable
from shapelint.ops.errors import UndecidedError
from shapelint.values.containers import Dict, IterableValue
from shapelint.values.heap import Value
from shapelint.values.objects import Class, Function, NativeFunction, Partial, Property

_ENUM_TYPE = define_library_class("enum.EnumType")
_ENUM = define_library_class("enum.Enum")
_VALUE_ENUM = define_library_class("enum.IntEnum", "enum.StrEnum")
_ENUM.metaclass = _VALUE_ENUM.metaclass = _ENUM_TYPE
_VALUE_ENUM.has_outside_base = True


def _get_members(cls: Class) -> Dict:
    members = cls.get("__members__")
    if not isinstance(members, Dict):
        raise UndecidedError
    return members


@method(_ENUM_TYPE, "__init__", Class)
def _create_members(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    members = Dict()
    for name, value in list(cls.items()):
        if str(name).startswith("_") or isinstance(value, (Function, Property, NativeFunction, Partial)):
            continue
        members[name] = value
        if not cls.has_outside_base:
            members[name] = member = create_instance(cls, name=str(name), value=value)
            vm.heap.write(cls, name, member)
            call_special_method(vm, member, "__init__", *(value if type(value) is tuple else (value,)))
    vm.heap.write(cls, "__members__", members)
    return None


@method(_ENUM_TYPE, "__call__", Class)
def _find_member(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    if len(args) != 1:
        raise UndecidedError
    vm.events.record_may_raise()
    members = _get_members(cls).values()
    if any(member is args[0] for member in members):
        return args[0]
    values = [member.get("value") if isinstance(member, dict) else member for member in members]
    matches = [
        m
        for m, value in zip(members, values, strict=True)
        if compare_equal(vm, value, args[0]).truth_value is not False
    ]
    return vm.joiner.join_all(matches) if matches else vm.unknown()


@method(_ENUM_TYPE, "__getitem__", Class)
def _get_member(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    return get_item(vm, _get_members(cls), args[0])


@ITERATE.register(Class)
def _iterate_members(vm: Interpreter, cls: Class) -> IterableValue:
    members = cls.get("__members__")
    return get_iterable(vm, tuple(members.values()) if isinstance(members, Dict) else vm.unknown())
