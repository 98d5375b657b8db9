"""Arithmetic operators, dispatched on the types of their operands."""

import operator
import re
from collections.abc import Callable
from typing import Any

from shapelint.dims.dim import SymbolicInt, compute_product, create_varying_dim
from shapelint.dims.poly import IntExpr
from shapelint.interp.arrays import call_numpy
from shapelint.interp.constants import from_native, to_native
from shapelint.interp.containers.iterables import (
    copy_to_list,
    get_items,
    get_stored_items,
    record_counted_dim,
)
from shapelint.interp.containers.sequences import concatenate_items, repeat_items, replace_content
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_special_method, call_value
from shapelint.interp.scalar_conversion import check_percent_format
from shapelint.limits import LIMITS
from shapelint.ops.coerce import apply_size_operator, to_array
from shapelint.ops.numpy.ufuncs import OPERATORS
from shapelint.ops.pandas.tables import apply_table_arithmetic
from shapelint.values.arrays import (
    OWN_TENSOR,
    Array,
    PandasValue,
    Ratio,
    Unknown,
    UnrankedShapeValue,
    create_scalar,
)
from shapelint.values.containers import (
    Dict,
    Items,
    IteratorValue,
    List,
    UnknownStr,
    create_indexed_str,
    create_unknown_items,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Instance, OptionalValue

OPERATOR_NAMES = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
}
_NATIVE: dict[str, Callable[[Any, Any], Any]] = {
    op: getattr(operator, f"__{name}__") for op, name in OPERATOR_NAMES.items()
}
_SEQUENCES = (List, tuple, UnrankedShapeValue)
_WIDE_FORMAT_FIELD = re.compile(r"\d{4}|\*")


def apply_binary_operator(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    if type(a) is Array and a.shape and (type(b) is float or (type(b) is Array and b.shape)):
        return _apply_to_arrays(vm, op, a, b)
    if type(a) is SymbolicInt and type(b) is SymbolicInt:
        return _apply_to_numbers(vm, op, a, b)
    x, y = _unwrap_known_int(a), _unwrap_known_int(b)
    if isinstance(x, (SymbolicInt, float, bool)) and isinstance(y, (SymbolicInt, float, bool)):
        return _apply_to_numbers(vm, op, x, y)
    if op == "|" and isinstance(b, (External, Class)) and isinstance(a, (External, Class, tuple)):
        return (a, b)  # a union of types, as `isinstance` takes it
    a, b = _convert_operand(vm, a), _convert_operand(vm, b)
    if op == "|" and _supports_union(a, b):
        constructor = "builtins.dict" if isinstance(a, Dict) else "builtins.set"
        return apply_in_place_operator(vm, op, call_value(vm, External(constructor), [a], {}), b)
    if isinstance(a, Instance) or isinstance(b, Instance):
        return _call_overloaded_operator(vm, op, a, b)
    for side in (a, b):
        if isinstance(side, Unknown) and side.is_foreign:
            return Unknown(vm.site, side.reason, side.library)
    if isinstance(a, PandasValue) or isinstance(b, PandasValue):
        return Unknown(vm.site, library="pandas") if op == "@" else apply_table_arithmetic(vm, a, b)
    if isinstance(a, (str, UnknownStr)) or isinstance(b, (str, UnknownStr)):
        return _apply_to_strings(vm, op, a, b)
    if a is None or b is None:
        return vm.unknown()
    if op == "/" and isinstance(b, SymbolicInt):
        record_counted_dim(vm, b, divides=True)
    has_sequence = isinstance(a, _SEQUENCES) or isinstance(b, _SEQUENCES)
    for side in (a, b):
        if op == "@" or (type(side) is Array and not (has_sequence and side.shape == ())):
            return _apply_to_arrays(vm, op, a, b)
    if has_sequence:
        return _apply_to_sequences(vm, op, a, b)
    result = vm.unknown()
    source = a if isinstance(a, Unknown) else b
    if isinstance(source, Unknown):
        if _has_rank(vm, source) or (isinstance(b, Unknown) and _has_rank(vm, b)):
            return _apply_to_arrays(vm, op, a, b)
        result.site, result.reason = source.site, source.reason
        result.formula = (op, a, b)
    return result


def _supports_union(a: Value, b: Value) -> bool:
    return type(a) is type(b) is Dict or all(isinstance(side, List) and side.kind == "set" for side in (a, b))


def _unwrap_known_int(value: Value) -> Value:
    """Return the size that an int scalar such as `np.sum((1, 1))` holds, or else `value`."""
    size = value.as_size if type(value) is Array and value.kind == "i" and value.shape == () else None
    return value if size is None else size


def _has_rank(vm: Interpreter, value: Unknown) -> bool:
    return value.as_array is not None and isinstance(vm.shape(value.as_array), tuple)


def _convert_operand(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, OptionalValue):
        return value.value
    if isinstance(value, IteratorValue):
        return copy_to_list(vm, value)
    return Unknown(vm.site, library=value.name) if isinstance(value, External) else value


def _apply_to_numbers(
    vm: Interpreter, op: str, a: SymbolicInt | float | bool, b: SymbolicInt | float | bool
) -> Value:
    if isinstance(a, SymbolicInt) and isinstance(b, SymbolicInt):
        if op == "*" and not a.loops and not b.loops:
            return compute_product((a, b), vm.site)
        size = apply_size_operator(op, a.size, b.size)
        if size is not None and not _exceeds_bit_limit(size):
            loops = a.loops if a.loops == b.loops else tuple({*a.loops, *b.loops})
            return SymbolicInt(size, vm.site, "", loops)
    if op == "/" and isinstance(b, SymbolicInt):
        record_counted_dim(vm, b, divides=True)
    x, y = to_native(vm, a), to_native(vm, b)
    if isinstance(x, (int, float)) and isinstance(y, (int, float)):
        if op in ("**", "<<") and isinstance(x, int) and isinstance(y, int) and y > LIMITS.max_int_bits:
            return create_varying_dim(vm.site, float("-inf"))
        try:
            return from_native(vm, _NATIVE[op](x, y))
        except ArithmeticError, TypeError, ValueError:
            return create_scalar()
    if isinstance(a, SymbolicInt) and isinstance(b, SymbolicInt):
        return _create_ratio(a.size, b.size) if op == "/" else create_varying_dim(vm.site, float("-inf"))
    return create_scalar()


def _exceeds_bit_limit(size: IntExpr) -> bool:
    return isinstance(size, int) and size.bit_length() > LIMITS.max_int_bits


def _create_ratio(numerator: IntExpr, denominator: IntExpr) -> Array:
    result = create_scalar()
    result.known_elements = Ratio(numerator, denominator)
    return result


def _apply_to_arrays(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    if op != "@" and _is_plain_number(a) and _is_plain_number(b):
        return _apply_to_plain_numbers(vm, op, a, b)
    if op == "*" and ((type(a) is Array and a.is_matrix) or (type(b) is Array and b.is_matrix)):
        is_vector = isinstance(b, Array) and isinstance(vm.shape(b), tuple) and len(vm.dims(b)) == 1
        return vm.unknown() if is_vector else call_numpy(vm, "numpy.dot", a, b)
    return call_numpy(vm, f"numpy.{OPERATORS[op]}", a, b)


def _is_plain_number(value: Value) -> bool:
    """Return whether `value` is a number that was not computed from an array."""
    if type(value) is Array:
        return value.shape == () and value.site is None
    return isinstance(value, (SymbolicInt, float, bool))


def _apply_to_plain_numbers(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    for ratio, integer in ((a, b), (b, a)):
        if (
            isinstance(ratio, Array)
            and isinstance(ratio.known_elements, Ratio)
            and isinstance(integer, SymbolicInt)
        ):
            numerator, denominator = ratio.known_elements.top, ratio.known_elements.bottom
            if op == "+" or (op == "-" and ratio is a):
                return _create_ratio(
                    numerator + integer.size * denominator * (1 if op == "+" else -1), denominator
                )
    return create_scalar("f" if op == "/" or isinstance(a, float) or isinstance(b, float) else "")


def _call_overloaded_operator(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    name = OPERATOR_NAMES[op]
    result = call_special_method(vm, a, f"__{name}__", b) if isinstance(a, Instance) else ABSENT
    if result == External("builtins.NotImplemented"):
        result = ABSENT
    if result is ABSENT and isinstance(b, Instance) and _defers_to_right_operand(a, b):
        result = call_special_method(vm, b, f"__r{name}__", a)
    return Unknown(vm.site, f"an operand is {OWN_TENSOR}", OWN_TENSOR) if result is ABSENT else result


def _defers_to_right_operand(left: Value, right: Instance) -> bool:
    """Return whether `left` lets the reflected method of `right` run, instead of applying it elementwise."""
    if not isinstance(left, Array):
        return not isinstance(left, Unknown)
    return any(
        cls.get("__array_ufunc__", ABSENT) is None or "__array_priority__" in cls for cls in right.cls.mro
    )


def _apply_to_strings(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    x, y = to_native(vm, a), to_native(vm, b)
    if op == "/" and isinstance(x, str) and isinstance(y, str):
        return f"{x}/{y}"  # a pathlib path is held as its text
    if (
        op == "+"
        and isinstance(x, str)
        and isinstance(y, str)
        and len(x) + len(y) <= LIMITS.max_string_length
    ):
        return create_indexed_str(x + y, a, b)
    if op == "*" and isinstance(x, str) and isinstance(y, int) and len(x) * y <= LIMITS.max_string_length:
        return x * max(y, 0)
    if op == "%" and isinstance(x, str):
        check_percent_format(vm, x, b)
    if op == "%" and isinstance(x, str) and y is not ABSENT and not _WIDE_FORMAT_FIELD.search(x):
        try:
            return create_indexed_str(x % y, a, b)
        except TypeError, ValueError, OverflowError:
            pass
    return UnknownStr()


def _get_operand_items(vm: Interpreter, value: Value) -> Items:
    if isinstance(value, Unknown):
        return get_items(vm, value)
    return get_stored_items(vm, value) or create_unknown_items(vm.site)


def _apply_to_sequences(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    sequence, other = (a, b) if isinstance(a, _SEQUENCES) else (b, a)
    kind = sequence.kind if isinstance(sequence, List) else "tuple"
    if op == "+" and kind != "set" and isinstance(other, (List, tuple, UnrankedShapeValue, Unknown)):
        items = concatenate_items(vm, _get_operand_items(vm, a), _get_operand_items(vm, b))
        if isinstance(other, Unknown):
            # It may be an array instead, which would add elementwise.
            result = other.create_sibling()
            result.parent = other.parent or other
            return List(items, kind) if other.as_array is None or other.name else result
    elif op == "*" and isinstance(other, (SymbolicInt, bool, Array, Unknown)):
        if isinstance(other, Unknown) and _holds_numbers(sequence) and other.as_size is None:
            return vm.unknown()
        items = repeat_items(vm, _get_operand_items(vm, sequence), other)
    else:
        return vm.unknown()
    return items.head if kind == "tuple" and items.is_exact else List(items, kind)


def _holds_numbers(sequence: Value) -> bool:
    members = sequence.content.members if isinstance(sequence, List) else ()
    return len(members) > 1 and all(isinstance(member, (SymbolicInt, float)) for member in members)


def apply_in_place_operator(vm: Interpreter, op: str, a: Value, b: Value) -> Value:
    """Return the value that `a op= b` stores, and apply its effect on `a`."""
    a = _convert_operand(vm, a)
    if isinstance(a, Instance):
        result = call_special_method(vm, a, f"__i{OPERATOR_NAMES[op]}__", b)
        if result is not ABSENT:
            return result
    if op == "|" and _supports_union(a, b):
        call_value(vm, External("dict.update" if isinstance(a, Dict) else "list.update"), [a, b], {})
        return a
    if isinstance(a, List) and a.kind != "tuple":
        if op == "+" and not isinstance(b, Array):
            replace_content(vm, a, concatenate_items(vm, a.content, get_items(vm, b)))
            return a
        result = apply_binary_operator(vm, op, a, b)
        replace_content(vm, a, result.content if isinstance(result, List) else create_unknown_items(vm.site))
        return a if isinstance(result, List) else result
    if isinstance(a, Unknown) and _has_rank(vm, a) and not a.is_foreign:
        a = to_array(vm, a)
    if isinstance(a, Array) and vm.shape(a) != () and op != "@" and not (a.is_matrix and op in ("*", "**")):
        if isinstance(b, (Instance, PandasValue)) or (isinstance(b, Unknown) and b.is_foreign):
            return vm.unknown()
        if op == "/" and isinstance(b, SymbolicInt):
            record_counted_dim(vm, b, divides=True)
        # An unranked array may be a scalar, for which `op=` does broadcast.
        if isinstance(shape := vm.shape(a), tuple) or shape.axes or _is_plain_number(b):
            result = call_numpy(vm, "shapelint.inplace", a, b)
            if isinstance(result, Array):
                result.op = f"{OPERATORS[op]}="
                return result
            return a
    return apply_binary_operator(vm, op, a, b)


def apply_unary_operator(vm: Interpreter, op: str, value: Value) -> Value:
    value = _convert_operand(vm, value)
    if isinstance(value, SymbolicInt):
        size = {"-": -value.size, "+": value.size, "~": -value.size - 1}[op]
        return SymbolicInt(size, vm.site, "", value.loops)
    if isinstance(value, float):
        return -value if op == "-" else value
    if isinstance(value, Instance):
        result = call_special_method(vm, value, {"-": "__neg__", "+": "__pos__", "~": "__invert__"}[op])
        return vm.unknown() if result is ABSENT else result
    if isinstance(value, Array):
        if _is_plain_number(value):
            return create_scalar(value.kind)
        return call_numpy(vm, "numpy.invert" if op == "~" else "numpy.negative", value)
    return (
        apply_binary_operator(vm, "*", SymbolicInt(-1), value)
        if isinstance(value, (Unknown, PandasValue))
        else create_scalar("")
    )
