"""The kind of a result's elements: "f", "i", "b", or "" where it is not known."""

from shapelint.values.arrays import Array
from shapelint.values.heap import Value
from shapelint.values.objects import External

_BYTES = frozenset(["int8", "uint8", "byte", "ubyte", "i1", "u1", "b", "B"])


def get_dtype_name(dtype: Value) -> str | None:
    """Return "int8" for a `dtype` of `np.int8` or "int8", and None for an unknown one."""
    if isinstance(dtype, External):
        return dtype.name.rpartition(".")[2]
    return dtype if isinstance(dtype, str) else None


def is_8_bit_dtype(dtype: Value) -> bool:
    """Return whether `dtype` is an 8-bit integer. Small sizes overflow it, so its values are not tracked."""
    name = get_dtype_name(dtype)
    return name is not None and name.lstrip("<>=|") in _BYTES


def get_common_kind(*arrays: Array) -> str:
    kinds = {array.kind for array in arrays}
    return "f" if "f" in kinds else kinds.pop() if len(kinds) == 1 else ""


def get_float_kind(*arrays: Array) -> str:
    """Return "f" if one of `arrays` holds floats, else the unknown kind."""
    return "f" if any(array.kind == "f" for array in arrays) else ""


def get_sum_kind(a: Array) -> str:
    """Return the dtype kind of a sum or product of `a`, which is integer for booleans."""
    return "i" if a.kind == "b" else a.kind
