"""Registers models whose arguments are bound as in Python, so that they can take `**options`."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature
from typing import override

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.calls import MODELS
from shapelint.interp.objects.library_classes import method
from shapelint.interp.protocols import Keywords
from shapelint.ops.context import ShapeContext
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import ShapeFunction
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, LibraryClass

_get_signature = cache(signature)


def _check_arguments(function: Callable[..., Value], args: Sequence[object], kwargs: Keywords) -> None:
    try:
        _get_signature(function).bind(*args, **kwargs)
    except TypeError:
        raise UndecidedError from None


class _FileModel(ShapeFunction):
    @override
    def bind(self, cx: ShapeContext, args: Sequence[Value], kwargs: Keywords) -> tuple[list[Value], Keywords]:
        _check_arguments(self.function, [cx, *args], kwargs)
        return list(args), kwargs


def file_model[F: Callable[..., Value]](names: str, prefix: str) -> Callable[[F], F]:
    """Register the function as `prefix.name` for each of the space-separated `names`."""

    def register(function: F) -> F:
        for name in names.split():
            MODELS[f"{prefix}.{name}"] = _FileModel(function, f"{prefix}.{name}")
        return function

    return register


def file_method[F: Callable[..., Value]](names: str, cls: LibraryClass) -> Callable[[F], F]:
    """Register the function as each of the space-separated methods `names` of `cls`."""

    def register(function: F) -> F:
        @method(cls, names)
        def call(vm: Interpreter, receiver: Instance, args: list[Value], kwargs: Keywords) -> Value:
            _check_arguments(function, [vm, receiver, *args], kwargs)
            return function(vm, receiver, *args, **kwargs)

        return function

    return register
