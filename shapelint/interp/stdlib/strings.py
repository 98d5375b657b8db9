"""String operations, which are folded where possible because strings are used as keys."""

import re
import warnings
from collections.abc import Callable

from shapelint.dims.dim import create_inferred_dim
from shapelint.interp.constants import from_native, to_native
from shapelint.interp.containers.iterables import get_stored_items
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.calls import VARIADIC_MODELS
from shapelint.interp.protocols import Keywords
from shapelint.interp.scalar_conversion import check_str_format
from shapelint.interp.stdlib.register import model, variadic
from shapelint.limits import LIMITS
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import create_scalar
from shapelint.values.containers import (
    List,
    UnknownStr,
    create_exact_items,
    create_indexed_str,
    create_repeated_items,
)
from shapelint.values.heap import ABSENT, Value

# Attribute access and huge widths are left out: a format string is the user's text.
_PLAIN_FORMAT = re.compile(r"(?:[^{}]|\{\w*(?::0?\d?d?)?\})*")
_UNKNOWN_RESULTS: dict[str, Callable[[Interpreter], Value]] = {
    "lower upper strip lstrip rstrip title casefold capitalize": lambda _: UnknownStr(),
    "replace join removeprefix removesuffix": lambda _: UnknownStr(),
    "split rsplit splitlines": lambda vm: List(
        create_repeated_items(UnknownStr(), create_inferred_dim(vm.site))
    ),
    "startswith endswith isdigit isalnum isalpha isupper islower": lambda _: create_scalar("b"),
    "find rfind index count": lambda _: create_scalar("i"),
}


@model("str")
def _str(vm: Interpreter, value: Value = "") -> Value:
    native = to_native(vm, value)
    return (
        value
        if isinstance(value, UnknownStr)
        else UnknownStr()
        if native is ABSENT
        else create_indexed_str(str(native), value)
    )


@model("repr chr input format")
def _create_unknown_string(vm: Interpreter, *args: Value) -> Value:
    return UnknownStr()


@variadic("format", "str")
def _format(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if args and isinstance(args[0], str):
        check_str_format(vm, args[0], args[1:], kwargs)
    natives = to_native(vm, (*args, *kwargs.values()))
    template = args[0] if args else None
    if not (isinstance(template, str) and isinstance(natives, tuple) and _PLAIN_FORMAT.fullmatch(template)):
        return UnknownStr()
    if len(template) * sum(len(str(native)) for native in natives) > 100 * LIMITS.max_string_length:
        return UnknownStr()
    try:
        text = template.format(
            *natives[1 : len(args)], **dict(zip(kwargs, natives[len(args) :], strict=True))
        )
    except LookupError, TypeError, ValueError:
        return UnknownStr()
    return create_indexed_str(text, *args, *kwargs.values())


def _register_method(name: str, create_unknown_result: Callable[[Interpreter], Value]) -> None:
    def call_method(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
        list_items = [get_stored_items(vm, arg) if isinstance(arg, List) else None for arg in args]
        plain = tuple(
            items.head if items and items.is_exact else arg
            for items, arg in zip(list_items, args, strict=True)
        )
        natives = to_native(vm, plain)
        if (
            not isinstance(natives, tuple)
            or kwargs
            or len(str(natives)) ** 2 > 100 * LIMITS.max_string_length
        ):
            return create_unknown_result(vm)
        try:
            result = getattr(str, name)(*natives)
        except TypeError, ValueError, OverflowError:
            return create_unknown_result(vm)
        if isinstance(result, list):
            return List(create_exact_items(result))
        return create_indexed_str(result, *plain) if isinstance(result, str) else from_native(vm, result)

    VARIADIC_MODELS[f"str.{name}"] = call_method


for _names, _create_result in _UNKNOWN_RESULTS.items():
    for _name in _names.split():
        _register_method(_name, _create_result)


def _is_cheap_pattern(pattern: str, text: str) -> bool:
    """Return whether matching `pattern` in `text` takes at most a low power of their lengths in steps."""
    operators = pattern.replace("(?", "(")
    has_nested_repetition = any(f"){quantifier}" in operators for quantifier in "*+?") or "{" in pattern
    is_short = len(pattern) <= LIMITS.max_pattern_length and len(text) <= LIMITS.max_pattern_length
    is_verbose = any(character == "#" or character.isspace() for character in pattern)  # hides repetition
    return is_short and not (has_nested_repetition or is_verbose) and sum(map(operators.count, "*+?|")) <= 3


@model("sub", "re")
def _sub(vm: Interpreter, pattern: Value, repl: Value, string: Value) -> Value:
    """Frameworks derive the keys of layers from class names in this way."""
    if not (isinstance(pattern, str) and isinstance(repl, str) and isinstance(string, str)):
        raise UndecidedError
    if len(repl) > LIMITS.max_pattern_length or not _is_cheap_pattern(pattern, string):
        return UnknownStr()
    try:
        with warnings.catch_warnings(action="error"):
            return create_indexed_str(re.sub(pattern, repl, string), string)
    except re.PatternError, IndexError, OverflowError, ValueError, Warning:
        return UnknownStr()
