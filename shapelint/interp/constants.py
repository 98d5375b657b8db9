"""Conversion between abstract values and Python constants."""

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.interp.interpreter import Interpreter
from shapelint.ir.nodes import LiteralValue
from shapelint.limits import LIMITS
from shapelint.values.arrays import (
    create_scalar,
)
from shapelint.values.containers import (
    SliceValue,
    exceeds_element_limit,
)
from shapelint.values.heap import ABSENT, Absent, Value

type NativeValue = bool | int | float | str | bytes | tuple[NativeValue, ...] | None


def from_native(vm: Interpreter, value: LiteralValue) -> Value:
    if isinstance(value, int) and not isinstance(value, bool):
        return (
            SymbolicInt(value, vm.site)
            if value.bit_length() <= LIMITS.max_int_bits
            else create_varying_dim(vm.site, float("-inf"))
        )
    return create_scalar() if isinstance(value, complex) else value


def to_native(vm: Interpreter, value: Value) -> NativeValue | Absent:
    """Return the Python constant that `value` represents, or ABSENT if it is not one."""
    if isinstance(value, SymbolicInt):
        known = vm.value(value)
        return ABSENT if known is None else known
    if type(value) is tuple and not exceeds_element_limit(value):
        items = tuple(native for item in value if (native := to_native(vm, item)) is not ABSENT)
        return items if len(items) == len(value) else ABSENT
    return value if value is None or isinstance(value, (bool, float, str, bytes)) else ABSENT


def to_native_slice(vm: Interpreter, bounds: SliceValue) -> slice[int | None, int | None, int | None] | None:
    """Return `bounds` as a Python slice, or None unless each part is a known int or None."""
    match to_native(vm, tuple(bounds)):
        case int() | None as start, int() | None as stop, int() | None as step:
            return slice(start, stop, step)
    return None
