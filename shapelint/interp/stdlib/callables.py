"""Functions that make or wrap other functions: `property`, `functools`, `operator`, `contextlib`."""

from dataclasses import replace

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.interp.objects.context_managers import GENERATOR_MANAGER
from shapelint.interp.objects.library_classes import create_instance, method
from shapelint.interp.protocols import (
    Keywords,
    call_value,
    get_item,
    set_item,
)
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.errors import UndecidedError
from shapelint.values.heap import Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Instance,
    NativeFunction,
    Partial,
    Property,
    Super,
    create_constant_function,
)


@model("super")
def _super(vm: Interpreter, after: Value = None, receiver: Value = None) -> Value:
    function = vm.context.frame.function
    if after is None and function is not None:
        after, receiver = function.owner, vm.context.frame.receiver
    return Super(after, receiver) if isinstance(after, Class) else vm.unknown()


@model("property")
@model("abstractproperty", "abc")
def _property(
    vm: Interpreter, fget: Value = None, fset: Value = None, fdel: Value = None, doc: Value = None
) -> Value:
    return Property(fget, fset)


def _register_style(style: str) -> None:
    @model(style)
    def set_style(vm: Interpreter, function: Value) -> Value:
        if not isinstance(function, Function):
            return Partial(function, ()) if style == "staticmethod" else vm.unknown()
        if vm.context.frame.methods is None:
            return replace(function, style=style)
        function.style = style
        return function


@variadic("partial", "functools")
def _partial(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args:
        raise UndecidedError
    return Partial(args[0], tuple(args[1:]), kwargs)


@model("ref", "weakref")
def _ref(vm: Interpreter, target: Value, callback: Value = None) -> Value:
    return create_constant_function(target)


@model("cast", "typing")
def _cast(vm: Interpreter, kind: Value, value: Value) -> Value:
    return value


@variadic("object.__new__")
def _new(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args or not isinstance(args[0], Class):
        raise UndecidedError
    return create_instance(args[0])


_register_style("staticmethod")
_register_style("classmethod")


@model("cached_property", "functools")
def _cached_property(vm: Interpreter, func: Value) -> Value:
    return Property(func, is_cached=True)


@variadic("partialmethod", "functools")
def _partialmethod(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args:
        raise UndecidedError

    def call_method(vm: Interpreter, call_args: list[Value], call_kwargs: Keywords) -> Value:
        return call_value(vm, args[0], [*call_args[:1], *args[1:], *call_args[1:]], kwargs | call_kwargs)

    return NativeFunction(call_method)


@model("update_wrapper", "functools")
def _update_wrapper(vm: Interpreter, wrapper: Value, wrapped: Value) -> Value:
    return wrapper


@model("wraps", "functools")
def _wraps(vm: Interpreter, wrapped: Value) -> Value:
    return Partial(External("typing.cast"), (None,))


@model("MethodType", "types")
def _method_type(vm: Interpreter, function: Value, receiver: Value, owner: Value = None) -> Value:
    return function if receiver is None else Partial(function, (receiver,))


@model("getitem", "operator")
def _getitem(vm: Interpreter, target: Value, key: Value) -> Value:
    return get_item(vm, target, key)


@model("setitem", "operator")
def _setitem(vm: Interpreter, target: Value, key: Value, value: Value) -> Value:
    set_item(vm, target, key, value)
    return None


@model("itemgetter", "operator")
def _itemgetter(vm: Interpreter, first: Value, *others: Value) -> Value:
    def get_items(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        items = tuple(get_item(vm, target, key) for target in args for key in (first, *others))
        return items[0] if len(items) == 1 else items

    return Partial(NativeFunction(get_items), ())


@model("contextmanager asynccontextmanager", "contextlib")
def _contextmanager(vm: Interpreter, func: Value) -> Value:
    def create_manager(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        return create_instance(GENERATOR_MANAGER, create_generator=Partial(args[0], tuple(args[1:]), kwargs))

    return Partial(NativeFunction(create_manager), (func,), binds_receiver=True)


@method(GENERATOR_MANAGER, "__call__")
def _decorate_with_context(vm: Interpreter, manager: Instance, args: list[Value], kwargs: Keywords) -> Value:
    invalidate_reachable(vm, manager.values())  # the generator runs around each call, which is not modelled
    return args[0] if args else vm.unknown()


@model("nullcontext", "contextlib")
def _nullcontext(vm: Interpreter, enter_result: Value = None) -> Value:
    return vm.unknown() if isinstance(enter_result, Instance) else enter_result


@model("abstractmethod", "abc")
def _abstractmethod(vm: Interpreter, function: Value) -> Value:
    if isinstance(function, Function):
        function.is_abstract = True
    return function
