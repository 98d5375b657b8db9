"""Models of the NumPy functions that need the interpreter, to call back or to mutate an array."""

import shapelint.interp.stdlib.nditer  # noqa: F401
from shapelint.dims.dim import SymbolicInt
from shapelint.interp.arrays import call_numpy, get_array_attribute
from shapelint.interp.callbacks import call_back_repeatedly
from shapelint.interp.in_place_reshape import change_shape
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords, get_attribute
from shapelint.interp.stdlib.objects import get_type_name, is_scalar_number
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.coerce import to_array, to_int, to_shape
from shapelint.ops.common import PORTABLE_RANK
from shapelint.ops.errors import UndecidedError
from shapelint.ops.registry import record_result
from shapelint.values.arrays import Array, create_scalar
from shapelint.values.heap import Value
from shapelint.values.objects import External, Instance, Partial


@model("shape", "numpy")
def _shape(vm: Interpreter, a: Array) -> Value:
    return get_attribute(vm, a, "shape")


@model("ndim", "numpy")
def _ndim(vm: Interpreter, a: Array) -> Value:
    return get_attribute(vm, a, "ndim")


@model("size", "numpy")
def _size(vm: Interpreter, a: Array, axis: int | None = None) -> Value:
    if axis is None:
        return get_array_attribute(vm, a, "size")
    shape = vm.shape(a)
    if isinstance(shape, tuple):
        return shape[axis] if -len(shape) <= axis < len(shape) else vm.create_unknown_dim()
    return shape.axis(axis) if abs(axis) < PORTABLE_RANK else vm.create_unknown_dim()


@model("isscalar", "numpy")
def _is_scalar(vm: Interpreter, element: Value) -> Value:
    if element is None or (isinstance(element, Instance) and not element.cls.has_outside_base):
        return False
    if is_scalar_number(vm, element):
        return True
    name = get_type_name(vm, element)
    return name == "builtins.str" if name else create_scalar("b")


@model("finfo iinfo", "numpy")
def _get_type_limits(vm: Interpreter, dtype: Value) -> Value:
    limits = vm.unknown("this attribute of a type's limits is not modelled")
    limits.parts = {name: create_scalar("") for name in ("min", "max", "eps", "tiny", "resolution")}
    return limits


@model("dtype", "numpy")
def _dtype(vm: Interpreter, dtype: Value) -> Value:
    """Return `dtype` if it is a scalar type. A structured type, which may add axes, is undecided."""
    if not isinstance(dtype, External):
        raise UndecidedError
    return dtype


@model("ndarray.resize", "numpy")
def _resize(vm: Interpreter, a: Array, *shape: Value, refcheck: Value = None) -> Value:
    change_shape(vm, a, to_shape(vm, shape[0] if len(shape) == 1 else shape))
    return None


@variadic("vectorize", "numpy")
def _vectorize(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if len(args) != 1 or kwargs.keys() - {"otypes"}:
        raise UndecidedError
    return Partial(External("numpy.vectorize.__call__"), ())


@model("vectorize.__call__", "numpy")
def _call_vectorized(vm: Interpreter, first: Value, second: Value = 0.0) -> Value:
    result = call_numpy(vm, "numpy.add", first, second)
    if isinstance(result, Array):
        result.op, result.kind = "vectorize", ""
    return result


@model("apply_along_axis", "numpy")
def _apply_along_axis(vm: Interpreter, func1d: Value, axis: SymbolicInt, arr: Array, *args: Value) -> Value:
    dims = vm.dims(arr)
    index = to_int(vm, axis)
    if not -len(dims) <= index < len(dims):
        raise UndecidedError
    index %= len(dims)
    row = record_result(vm, Array((dims[index],), arr.kind), "getitem", (arr,), ())
    inner = to_array(vm, call_back_repeatedly(vm, func1d, [row, *args]))
    result = Array(dims[:index] + vm.dims(inner) + dims[index + 1 :], inner.kind)
    return record_result(vm, result, "apply_along_axis", (arr,), ())
