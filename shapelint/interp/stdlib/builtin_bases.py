"""`list`, `dict` and `numpy.ndarray` as base classes. Their methods act on the instance's payload."""

from collections.abc import Callable
from functools import partial

from shapelint.interp.arrays import call_numpy
from shapelint.interp.containers.items import delete_item
from shapelint.interp.control_flow.comparisons import COMPARISON_METHODS, compare_values
from shapelint.interp.control_flow.conditions import convert_to_value
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import define_library_class, get_argument, method
from shapelint.interp.objects.tensor_classes import NDARRAY, wrap_array
from shapelint.interp.operators import (
    OPERATOR_NAMES,
    apply_binary_operator,
    apply_in_place_operator,
    apply_unary_operator,
)
from shapelint.interp.protocols import Keywords, call_value, get_attribute, get_item, set_item
from shapelint.ops.errors import UndecidedError
from shapelint.values.containers import Dict, List, create_exact_items
from shapelint.values.heap import Value
from shapelint.values.objects import (
    Class,
    External,
    Instance,
    LibraryClass,
    NativeFunction,
    Partial,
    get_payload,
)

LIST = define_library_class(
    "builtins.list", "typing.List", create_payload=lambda: List(create_exact_items(()))
)
DICT = define_library_class("builtins.dict", "collections.OrderedDict", "typing.Dict", create_payload=Dict)


def _wrap_result(vm: Interpreter, receiver: Value, result: Value) -> Value:
    """Return `result` in the class of `receiver` if that derives from `ndarray`, as NumPy does."""
    if isinstance(receiver, Instance) and any(base is NDARRAY for base in receiver.cls.mro):
        return wrap_array(vm, receiver.cls, result, receiver)
    return result


def _add_special_method(
    classes: list[LibraryClass], name: str, arity: int, operation: Callable[..., Value]
) -> None:
    """Define `name` as `operation(vm, payload, *args)`, which takes `arity` values."""

    def call_operation(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        if len(args) != arity:
            raise UndecidedError
        # A container stores the instance itself.
        is_container_store = name == "__setitem__" and isinstance(get_payload(args[0]), (List, Dict))
        others = args[1:] if is_container_store else map(get_payload, args[1:])
        result = operation(vm, get_payload(args[0]), *others)
        return (
            args[0]
            if operation is not get_item and result is get_payload(args[0])
            else _wrap_result(vm, args[0], result)
        )

    for cls in classes:
        cls[name] = NativeFunction(call_operation)


def _call_method(name: str, vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args:
        raise UndecidedError
    return call_value(vm, get_attribute(vm, get_payload(args[0]), name), args[1:], kwargs)


def _call_builtin(name: str, vm: Interpreter, payload: Value) -> Value:
    return call_value(vm, External(f"builtins.{name}"), [payload], {})


def _register_methods() -> None:
    classes = [LIST, DICT, NDARRAY]
    for cls, builtin, initializer in ((LIST, list, "extend"), (DICT, dict, "update")):
        names = [name for name in vars(builtin) if not name.startswith("_") and name != "fromkeys"]
        cls.update({name: NativeFunction(partial(_call_method, name)) for name in names})
        cls["__init__"] = cls[initializer]
    for name in ("len", "iter"):
        _add_special_method(classes, f"__{name}__", 1, partial(_call_builtin, name))
    _add_special_method(classes, "__getitem__", 2, get_item)
    _add_special_method(classes, "__setitem__", 3, set_item)
    _add_special_method(classes, "__delitem__", 2, delete_item)
    _add_special_method(
        classes, "__contains__", 2, lambda vm, a, b: convert_to_value(compare_values(vm, "in", b, a))
    )
    for op, (name, _) in COMPARISON_METHODS.items():
        _add_special_method(
            classes, name, 2, lambda vm, a, b, op=op: convert_to_value(compare_values(vm, op, a, b))
        )
    for op, name in OPERATOR_NAMES.items():
        _add_special_method(
            classes, f"__{name}__", 2, lambda vm, a, b, op=op: apply_binary_operator(vm, op, a, b)
        )
        _add_special_method(
            classes, f"__r{name}__", 2, lambda vm, a, b, op=op: apply_binary_operator(vm, op, b, a)
        )
        _add_special_method(
            classes, f"__i{name}__", 2, lambda vm, a, b, op=op: apply_in_place_operator(vm, op, a, b)
        )
    _add_special_method([NDARRAY], "__neg__", 1, lambda vm, a: apply_unary_operator(vm, "-", a))
    _add_special_method([NDARRAY], "__bool__", 1, lambda vm, a: vm.unknown())
    NDARRAY["__array_priority__"] = 0.0


_register_methods()


@method(NDARRAY, "__new__", Class)
def _allocate_array(vm: Interpreter, cls: Class, args: list[Value], kwargs: Keywords) -> Value:
    return wrap_array(vm, cls, call_numpy(vm, "numpy.empty", get_argument(args, kwargs, 0, "shape")))


@method(NDARRAY, "__getattr__")
def _get_array_attribute(vm: Interpreter, instance: Instance, args: list[Value], kwargs: Keywords) -> Value:
    member = get_attribute(vm, get_payload(instance), str(args[0]))

    def call_array_method(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        if args[1:] == [External("numpy.ndarray")]:  # `view(np.ndarray)`
            return get_payload(instance)
        return _wrap_result(vm, instance, call_value(vm, member, list(map(get_payload, args[1:])), kwargs))

    if isinstance(member, Partial):
        return Partial(NativeFunction(call_array_method), (instance,))
    return _wrap_result(vm, instance, member)
