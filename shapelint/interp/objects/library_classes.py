"""Library classes whose methods are modelled, so that the program can instantiate or subclass them."""

from collections.abc import Callable
from typing import Any

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords
from shapelint.ops.errors import UndecidedError
from shapelint.values.heap import Value
from shapelint.values.objects import PAYLOAD, Class, Instance, LibraryClass, NativeFunction

type Method = Callable[[Interpreter, Any, list[Value], Keywords], Value]

LIBRARY_CLASSES: dict[str, LibraryClass] = {}  # by dotted name


def define_library_class(
    name: str, *aliases: str, create_payload: Callable[[], Value] | None = None
) -> LibraryClass:
    cls = LibraryClass(name, create_payload)
    LIBRARY_CLASSES.update(dict.fromkeys((name, *aliases), cls))
    return cls


def method(cls: LibraryClass, names: str, receiver_type: type = Instance) -> Callable[[Method], Method]:
    """Register a model for each of the space-separated method `names`. It may raise UndecidedError."""

    def register(model: Method) -> Method:
        def call(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
            if not args or not isinstance(args[0], receiver_type):
                raise UndecidedError
            return model(vm, args[0], args[1:], kwargs)

        cls.update(dict.fromkeys(names.split(), NativeFunction(call)))
        return model

    return register


def create_instance(cls: Class, /, **attributes: Value) -> Instance:
    """Allocate an instance of `cls` with `attributes`, as `object.__new__` does, with an empty payload."""
    instance = Instance(cls)
    for base in cls.mro:
        if type(base) is LibraryClass and base.create_payload is not None:
            instance[PAYLOAD] = base.create_payload()
    instance.update(attributes.items())
    return instance


def get_argument(args: list[Value], kwargs: Keywords, index: int, name: str, default: Value = None) -> Value:
    """Return the argument that is passed at position `index` or by `name`, or else `default`."""
    return args[index] if index < len(args) else kwargs.get(name, default)
