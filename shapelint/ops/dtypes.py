"""The element size of an array, inferred from its history. Only `ndarray.view` needs it."""

from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.limits import LIMITS
from shapelint.ops.context import ShapeContext
from shapelint.ops.kinds import get_dtype_name
from shapelint.values.arrays import Array
from shapelint.values.heap import Value


class ElementType(NamedTuple):
    component_size: int  # in bytes; a complex number has two components
    is_complex: bool = False

    @property
    def item_size(self) -> int:
        return self.component_size * (1 + self.is_complex)


_FLOAT_TYPES = frozendict(
    (name, element_type)
    for names, element_type in (
        ("float16 half", ElementType(2)),
        ("float32 single", ElementType(4)),
        ("float64 double float", ElementType(8)),
        ("complex64 csingle", ElementType(4, True)),
        ("complex128 cdouble complex", ElementType(8, True)),
    )
    for name in names.split()
)
_INTEGER_TYPES = frozendict(
    (f"{prefix}{8 * size}", ElementType(size)) for prefix in ("int", "uint") for size in (1, 2, 4, 8)
)
# The result of these has the dtype of the first operand.
_PRESERVING_OPS = frozenset(
    [
        *("reshape", "transpose", "getitem", "copy", "array", "asarray", "asanyarray", "ascontiguousarray"),
        *("repeat", "tile", "squeeze", "expand_dims", "ravel", "flatten", "split", "view", "negative"),
    ]
)
# The result of these has the promoted dtype of all operands.
_PROMOTING_OPS = frozenset(
    ["add", "subtract", "multiply", "divide", "matmul", "outer", "exp", "sin", "cos", "stack", "concatenate"]
)


def get_element_type(dtype: Value) -> ElementType | None:
    name = get_dtype_name(dtype) or ""
    return _FLOAT_TYPES.get(name) or _INTEGER_TYPES.get(name)


def set_dtype(array: Array, dtype: Value, default: str | None = "float64") -> Array:
    """Record the `dtype` argument of the call that created `array`, and return `array`."""
    array.dtype_name = default if dtype is None else get_dtype_name(dtype) or ""
    return array


def infer_element_type(cx: ShapeContext, array: Array) -> ElementType | None:
    element_type = _infer_type(array, {}, LIMITS.max_history_depth)
    is_truncated = cx.uses_jax and element_type and element_type.component_size == 8  # unless x64 is enabled
    return None if is_truncated else element_type


def _infer_type(array: Array, cache: dict[int, ElementType | None], depth: int) -> ElementType | None:
    if array.dtype_name is not None:
        return get_element_type(array.dtype_name)
    if id(array) not in cache and depth and array.inputs:
        if array.op in _PRESERVING_OPS:
            cache[id(array)] = _infer_type(array.inputs[0], cache, depth - 1)
        elif array.op in _PROMOTING_OPS:
            cache[id(array)] = _promote_operands(array, cache, depth - 1)
    return cache.setdefault(id(array), None)


def _promote_operands(result: Array, cache: dict[int, ElementType | None], depth: int) -> ElementType | None:
    """A Python number does not widen an array, and an `int64` array widens as a `float64` one does."""
    arguments = result.arguments if len(result.arguments) == len(result.inputs) else result.inputs
    size, is_complex = 0, complex in map(type, arguments)
    for operand, argument in zip(result.inputs, arguments, strict=True):
        if isinstance(argument, (SymbolicInt, float, complex)):
            continue
        operand_type = _infer_type(operand, cache, depth)
        if operand_type is None or (operand.kind == "i" and operand_type.component_size < 8):
            return None
        size, is_complex = max(size, operand_type.component_size), is_complex or operand_type.is_complex
    return ElementType(max(size, 4 * is_complex), is_complex) if size else None
