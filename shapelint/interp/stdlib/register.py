"""Decorators that register a model under its dotted names."""

from collections.abc import Callable

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.calls import MODELS, VARIADIC_MODELS
from shapelint.interp.protocols import Keywords
from shapelint.ops.registry import shape_function
from shapelint.values.heap import Value

Variadic = Callable[[Interpreter, list[Value], Keywords], Value]


def model[F: Callable[..., Value]](names: str, prefix: str = "builtins") -> Callable[[F], F]:
    """Register a model for each of `names`. If it raises UndecidedError, the call is unknown."""
    return shape_function(names, prefix, MODELS)


def variadic(names: str, prefix: str = "builtins") -> Callable[[Variadic], Variadic]:
    """Register a model that receives the arguments of the call unbound, as `args` and `kwargs`."""

    def register(function: Variadic) -> Variadic:
        VARIADIC_MODELS.update({f"{prefix}.{name}": function for name in names.split()})
        return function

    return register
