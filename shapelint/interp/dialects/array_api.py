"""The helpers of `array_api_compat`. NumPy implements the standard, so it serves as every namespace."""

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import get_attribute
from shapelint.interp.stdlib.register import model
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import ERROR_VALUE, Array, PandasValue, Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value
from shapelint.values.objects import External, Instance, OptionalValue


def may_be_foreign(vm: Interpreter, value: Value, is_nested: bool = False) -> bool:
    """Return whether `value`, or an item of it, may be a tensor with other rules than NumPy's and JAX's."""
    if isinstance(value, OptionalValue):
        value = value.value
    if isinstance(value, Unknown):
        return value.library != ERROR_VALUE and (
            value.is_foreign or vm.context.frame.scope.module.uses_tensors
        )
    members = value.content.members if isinstance(value, List) else value if type(value) is tuple else ()
    has_foreign_item = not is_nested and any(may_be_foreign(vm, member, True) for member in members)
    return has_foreign_item or isinstance(value, (Instance, PandasValue))


@model("array_namespace get_namespace", "array_api_compat")
@model("get_array_module", "numpy")  # CuPy's
def _get_namespace(
    vm: Interpreter, *arrays: Value, api_version: Value = None, use_compat: Value = None
) -> Value:
    if may_be_foreign(vm, arrays):
        raise UndecidedError
    return External("numpy")


@model("to_device", "array_api_compat")
@model("asnumpy", "numpy")  # CuPy's
def _move_to_device(vm: Interpreter, x: Value, device: Value = None, *, stream: Value = None) -> Value:
    return x


@model("size", "array_api_compat")
def _get_size(vm: Interpreter, x: Array) -> Value:
    return get_attribute(vm, x, "size")
