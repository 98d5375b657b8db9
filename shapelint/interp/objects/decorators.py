"""Decorators: the program's own are called. A library's are modelled, or make the function unknown."""

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.attributes import CAPTURED, DECORATED
from shapelint.interp.objects.calls import MODELS, VARIADIC_MODELS
from shapelint.interp.objects.library_classes import LIBRARY_CLASSES
from shapelint.interp.protocols import call_value
from shapelint.ir import nodes
from shapelint.values.arrays import Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Instance,
    NativeFunction,
    Partial,
    find_class_member,
)

# They leave a function's arguments and result as they are.
_TRANSPARENT_DECORATORS = frozenset(
    [
        *("beartype.beartype", "deprecated.deprecated", "jaxtyping.jaxtyped"),
        *("functools.cache", "functools.lru_cache", "functools.total_ordering", "functools.wraps"),
        *("line_profiler.profile", "memory_profiler.profile", "numpy.errstate", "six.wraps"),
        *("numba.jit", "numba.njit", "numba.cuda.jit", "typeguard.typechecked", "warnings.deprecated"),
        *(
            f"{module}.{name}"
            for module in ("typing", "typing_extensions")
            for name in ("deprecated", "final", "no_type_check", "override")
        ),
    ]
)


def apply_decorators(vm: Interpreter, decorators: list[nodes.Node], value: Value) -> Value:
    for node in reversed(decorators):
        with vm.context.enter_decorator():
            value = _apply_decorator(vm, node, value)
    return value


def _is_modelled(decorator: Value) -> bool:
    if isinstance(decorator, External):
        return any(decorator.name in table for table in (MODELS, VARIADIC_MODELS, LIBRARY_CLASSES))
    return isinstance(decorator, (Function, Class, Partial, Instance, NativeFunction))


def _is_context_decorator(decorator: Value) -> bool:
    """Return whether `decorator` is a context manager, such as `no_grad()`, that inherits its `__call__`."""
    return (
        isinstance(decorator, Instance)
        and find_class_member(decorator.cls.mro, "__enter__") is not ABSENT
        and find_class_member(decorator.cls.mro, "__call__") is ABSENT
    )


def _apply_decorator(vm: Interpreter, node: nodes.Node, value: Value) -> Value:
    # The arguments of a decorator that is not modelled, such as a test's parameters, would go unused.
    factory = vm.eval(node.func) if isinstance(node, nodes.Call) else None
    decorator = factory if isinstance(factory, External) and not _is_modelled(factory) else vm.eval(node)
    vm.site = node
    name = decorator.name if isinstance(decorator, External) else getattr(decorator, "library", "")
    if name in _TRANSPARENT_DECORATORS or _is_context_decorator(decorator):
        return value
    if _is_modelled(decorator):
        return call_value(vm, decorator, [value], {})
    if isinstance(value, Class):
        return value
    wrapper = Unknown(node, DECORATED)
    wrapper.parts = {CAPTURED: value}
    return wrapper
