"""The names that reports use for sizes and arrays."""

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import get_single_symbol
from shapelint.ir.nodes import Const
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value


def assign_display_name(value: Value, name: str) -> Value:
    """Set `value.name` to `name` if it is unset, and return `value`. Sizes in a short list get `name[i]`."""
    if type(value) is Array or type(value) is Unknown:
        value.name = value.name or name
    elif isinstance(value, SymbolicInt):
        symbol = get_single_symbol(value.size)
        if name == "_":
            return value
        if symbol and ".shape[" in symbol.name and value.name == symbol.name:
            value.name = symbol.name = name
        elif not value.name and not value.loops and (value.size not in (0, 1) or type(value.site) is Const):
            value.name = name
    elif isinstance(value, List) or type(value) is tuple:
        members = value.content.head if isinstance(value, List) else value
        if (
            len(members) <= LIMITS.max_layer_count
            and "shape" not in name
            and set(map(type, members)) == {SymbolicInt}
        ):
            for index, member in enumerate(members):
                assign_display_name(member, f"{name}[{index}]")
    return value
