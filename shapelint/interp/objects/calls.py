"""Calls of library functions, partial applications and unknown values."""

from collections.abc import Callable

from shapelint.interp.arrays import apply_shape_function
from shapelint.interp.containers.iterables import copy_to_list
from shapelint.interp.containers.sequences import transpose_rows
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_aliases, invalidate_parts, invalidate_reachable
from shapelint.interp.objects import alternatives
from shapelint.interp.objects.attributes import CAPTURED
from shapelint.interp.objects.functions import SPREAD as SPREAD
from shapelint.interp.objects.library_classes import LIBRARY_CLASSES
from shapelint.interp.objects.tensor_classes import (
    call_numpy_on_instance,
    convert_ragged_list,
    may_be_tensor_method,
)
from shapelint.interp.objects.unknown_calls import call_unknown
from shapelint.interp.protocols import CALL, Keywords, call_value
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.ufuncs import BINARY, UNARY
from shapelint.ops.registry import ShapeFunction
from shapelint.values.arrays import OBJECTS, OWN_TENSOR, PandasValue, Unknown
from shapelint.values.containers import IteratorValue
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Instance, NativeFunction, OptionalValue, Partial

# Models that need the interpreter, by dotted name: those with a signature, and those that take any arguments.
MODELS: dict[str, ShapeFunction] = {}
VARIADIC_MODELS: dict[str, Callable[[Interpreter, list[Value], Keywords], Value]] = {}

_DELEGATED_TO_PANDAS = frozenset(
    " ".join([*UNARY.values(), *BINARY.values(), "sum mean std var max min clip"]).split()
)
# Methods of Python's containers, strings and files that do not change their arguments.
_PURE_METHODS = frozenset(["append", "write", "format", "get"])
_CONVERTED_TYPES = frozenset([Instance, IteratorValue, Class])
_NAMESPACES = ("types.SimpleNamespace", "argparse.Namespace")


@CALL.register(Partial)
def _call_partial(vm: Interpreter, callee: Partial, args: list[Value], kwargs: Keywords) -> Value:
    merged = {**callee.kwargs, **kwargs} if callee.kwargs else kwargs
    return call_value(vm, callee.function, [*callee.args, *args], merged)


@CALL.register(NativeFunction)
def _call_native(vm: Interpreter, callee: NativeFunction, args: list[Value], kwargs: Keywords) -> Value:
    try:
        return callee.call(vm, args, kwargs)
    except UndecidedError:
        return call_unknown(vm, "this call", "", args, kwargs)


@CALL.register(object)
def _call_other(vm: Interpreter, callee: Value, args: list[Value], kwargs: Keywords) -> Value:
    if isinstance(callee, OptionalValue):
        return call_value(vm, callee.value, args, kwargs)
    return call_unknown(vm, "this call", "", args, kwargs)


@CALL.register(Unknown)
def _call_unknown_value(vm: Interpreter, callee: Unknown, args: list[Value], kwargs: Keywords) -> Value:
    if options := alternatives.get_possible_callees(vm, callee):
        result = alternatives.call_alternatives(
            vm, options, lambda option: call_value(vm, option, args, kwargs)
        )
        if result is not ABSENT:
            return result
    if callee.key == "copy" and callee.parent is not None:
        return callee.parent.create_copy()
    invalidate_aliases(vm, callee)
    if callee.parts and CAPTURED in callee.parts:
        invalidate_reachable(vm, [callee.parts[CAPTURED]])
    if callee.key in _PURE_METHODS:
        return Unknown(vm.site, callee.reason, callee.library)
    if callee.parent is not None and callee.parent.as_array is None:
        invalidate_parts(vm, callee.parent)  # a method may replace what its receiver holds
    return call_unknown(vm, f"`{callee.name}`" if callee.name else "this call", callee.library, args, kwargs)


@CALL.register(External)
def _call_external(vm: Interpreter, callee: External, args: list[Value], kwargs: Keywords) -> Value:
    name = callee.name
    if SPREAD not in kwargs:
        if name in SHAPE_FUNCTIONS and name not in MODELS:
            return _call_shape_function(vm, name, args, kwargs)
        try:
            if name in MODELS:
                bound, keywords = MODELS[name].bind(vm, args, kwargs)
                return MODELS[name].function(vm, *bound, **keywords)
            if name in VARIADIC_MODELS:
                return VARIADIC_MODELS[name](vm, args, kwargs)
            if name in LIBRARY_CLASSES:
                return call_value(vm, LIBRARY_CLASSES[name], args, kwargs)
        except UndecidedError:
            pass
    elif name == "builtins.zip" and (columns := transpose_rows(vm, kwargs[SPREAD])) is not ABSENT:
        return columns
    elif name in _NAMESPACES and not args and len(kwargs) == 1 and type(kwargs[SPREAD]) is Unknown:
        return kwargs[SPREAD]  # the attributes of an unknown value are its items
    return call_unknown(vm, f"`{name.removeprefix('builtins.')}`", name, args, kwargs)


def _call_shape_function(vm: Interpreter, name: str, args: list[Value], kwargs: Keywords) -> Value:
    if not _CONVERTED_TYPES.isdisjoint(map(type, args)):
        args = [copy_to_list(vm, arg) if isinstance(arg, IteratorValue) else arg for arg in args]
        if (result := call_numpy_on_instance(vm, name, args, kwargs)) is not ABSENT:
            return result
    function = SHAPE_FUNCTIONS[name]
    if args and type(args[0]) is PandasValue:
        if name.startswith("numpy.") and function.op in _DELEGATED_TO_PANDAS:
            return Unknown(vm.site, "NumPy delegates this operation to pandas", "pandas")
    elif name == "numpy.ndarray.transpose" and may_be_tensor_method(vm, args):
        return Unknown(vm.site, f"the receiver may be {OWN_TENSOR}", OWN_TENSOR)
    result = apply_shape_function(vm, function, args, kwargs)
    is_ragged = (
        type(result) is Unknown and result.library == OBJECTS and name in ("numpy.array", "numpy.asarray")
    )
    return (
        array if is_ragged and args and (array := convert_ragged_list(vm, args[0])) is not ABSENT else result
    )
