"""The operations that every abstract value supports, dispatched on the value's type.

The module that models a type registers its handlers here, so no caller imports that module.
"""

from collections.abc import Callable
from typing import Any, cast

from shapelint.interp.interpreter import Interpreter
from shapelint.values.containers import IterableValue
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Instance, OptionalValue, find_class_member

type Keywords = dict[str, Value]


class Dispatcher[*Arguments, Result](dict[type, Callable[[Interpreter, Any, *Arguments], Result]]):
    """Maps the type of a value to its handler. The handler for `object` is the default."""

    def register[F: Callable[..., object]](self, *value_types: type) -> Callable[[F], F]:
        def add_handler(handler: F) -> F:
            self.update(dict.fromkeys(value_types, cast("Any", handler)))
            return handler

        return add_handler

    def __missing__(self, value_type: type) -> Callable[[Interpreter, Any, *Arguments], Result]:
        return self[value_type.__mro__[1]]


CALL = Dispatcher[list[Value], Keywords, Value]()
GET_ATTRIBUTE = Dispatcher[str, Value]()
SET_ATTRIBUTE = Dispatcher[str, Value, None]()
GET_ITEM = Dispatcher[Value, Value]()
SET_ITEM = Dispatcher[Value, Value, None]()
ITERATE = Dispatcher[IterableValue]()


def call_value(vm: Interpreter, callee: Value, args: list[Value], kwargs: Keywords) -> Value:
    return CALL[type(callee)](vm, callee, args, kwargs)


def call_special_method(vm: Interpreter, instance: Instance, name: str, *args: Value) -> Value:
    """Call the method `name` of `instance`'s class. Return ABSENT if the class has none."""
    method = find_class_member(instance.cls.mro, name)
    return ABSENT if method is ABSENT else call_value(vm, method, [instance, *args], {})


def get_attribute(vm: Interpreter, target: Value, name: str) -> Value:
    if name == "newaxis":
        return None  # in every array library
    return GET_ATTRIBUTE[type(target)](vm, target, name)


def set_attribute(vm: Interpreter, target: Value, name: str, value: Value) -> None:
    SET_ATTRIBUTE[type(target)](vm, target, name, value)


def get_item(vm: Interpreter, target: Value, key: Value) -> Value:
    return GET_ITEM[type(target)](vm, target, vm.unknown() if type(key) is OptionalValue else key)


def set_item(vm: Interpreter, target: Value, key: Value, value: Value) -> None:
    SET_ITEM[type(target)](vm, target, key, value)


def get_iterable(vm: Interpreter, value: Value) -> IterableValue:
    return ITERATE[type(value)](vm, value)
