"""Calls of classes and of instances, and `type` as the default metaclass."""

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.functions import SPREAD
from shapelint.interp.objects.library_classes import create_instance, define_library_class, method
from shapelint.interp.objects.unknown_calls import call_unknown
from shapelint.interp.protocols import CALL, Keywords, call_value, get_attribute
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, Function, Instance, find_class_member

TYPE = define_library_class("builtins.type", "abc.ABCMeta")
CLASS_CELL = "__classcell__"  # in the namespace that a metaclass receives: the class being defined


@CALL.register(Instance)
def _call_instance(vm: Interpreter, callee: Instance, args: list[Value], kwargs: Keywords) -> Value:
    member = find_class_member(callee.cls.mro, "__call__")
    if member is ABSENT:
        return call_unknown(vm, "an inherited __call__", callee.cls.outside_library, [callee, *args], kwargs)
    if isinstance(member, Instance):  # a descriptor, or a callable that does not bind
        return call_value(vm, get_attribute(vm, callee, "__call__"), args, kwargs)
    return call_value(vm, member, [callee, *args], kwargs)


@CALL.register(Class)
def _call_class(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    hook = ABSENT if cls.metaclass is None else find_class_member(cls.metaclass.mro, "__call__")
    return (
        _construct_instance(vm, cls, args, kwargs)
        if hook is ABSENT
        else call_value(vm, hook, [cls, *args], kwargs)
    )


@method(TYPE, "__call__", Class)
def _construct_instance(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    allocator, site = find_class_member(cls.mro, "__new__"), vm.site
    if isinstance(allocator, Function) and cls.has_outside_base:
        return call_unknown(vm, f"`{cls.name}.__new__`", "", args, kwargs)
    instance = (
        create_instance(cls) if allocator is ABSENT else call_value(vm, allocator, [cls, *args], kwargs)
    )
    if not (isinstance(instance, Instance) and any(base is cls for base in instance.cls.mro)):
        return instance
    cls, vm.site = instance.cls, site
    initializer = find_class_member(cls.mro, "__init__")
    if initializer is not ABSENT:
        call_value(vm, initializer, [instance, *args], kwargs)
    elif cls.fields is not None:  # a named tuple
        arguments = {**dict(zip(cls.fields, args, strict=False)), **kwargs}
        for name in cls.fields:
            value = arguments.get(name, ABSENT if SPREAD in kwargs else find_class_member(cls.mro, name))
            instance[name] = Unknown(vm.site, name=name) if value is ABSENT else value
    return instance


@method(TYPE, "__new__", Class)
def _create_class(vm: Interpreter, metaclass: Class, args: list[Value], kwargs: Keywords) -> Value:
    """Apply the metaclass's changes to the namespace to the class that is being defined."""
    namespace = args[2] if len(args) == 3 else None
    if not (isinstance(namespace, Dict) and type(cls := namespace.get(CLASS_CELL)) is Class):
        raise UndecidedError
    for name, member in namespace.entries():
        if name != CLASS_CELL and cls.get(name, ABSENT) is not member:
            vm.heap.write(cls, name, member)
    return cls


@method(TYPE, "__init__", Class)
def _initialize_class(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    return None
