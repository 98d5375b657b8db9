"""The types of values: `type`, `isinstance`, `issubclass` and `callable`."""

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.interp.arrays import call_numpy
from shapelint.interp.control_flow.comparisons import PLAIN_TYPES, SCALAR_TYPE
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import LIBRARY_CLASSES
from shapelint.interp.stdlib.register import model
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShapeValue, create_bool
from shapelint.values.containers import (
    Dict,
    IteratorValue,
    List,
    UnknownStr,
    exceeds_element_limit,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Instance,
    NativeFunction,
    OptionalValue,
    Partial,
    find_class_member,
)

_CONTAINER_TYPES = {"builtins.list", "builtins.tuple", "builtins.dict"}
_OTHER_ARRAYS = ("pandas.", "torch.", "tensorflow.", "scipy.sparse.")
_NUMPY_SCALAR_TYPES = {"numpy.generic", "numpy.number", "numpy.integer", "numpy.floating"}
_ABSTRACT_TYPES = {  # each with its concrete subtypes
    "Iterable": "list tuple str dict set generator ndarray",
    "Sequence": "tuple str",
    "Mapping": "dict",
}
# The operations whose result is an ndarray, whatever their arguments.
_CONSTRUCTORS = frozenset(
    ["array", "asarray", "asanyarray", "ascontiguousarray", "zeros", "ones", "empty", "full"]
)
# The operations whose result of shape () may be a 0-d array. That of any other is a scalar.
_ZERO_RANK_OPERATIONS = _CONSTRUCTORS | {
    *("astype", "copy", "reshape", "squeeze", "transpose", "T", "where", "broadcast_to", "tensordot", "view"),
    *("zeros_like", "ones_like", "empty_like", "full_like", "load", "declared"),
}
_DATA_LIBRARIES = ("numpy.", "scipy.", "sklearn.datasets.", "h5py.")
_BUILTIN_TYPE_NAMES = {
    SymbolicInt: "int",
    bool: "bool",
    float: "float",
    str: "str",
    UnknownStr: "str",
    Dict: "dict",
    IteratorValue: "generator",
}
_NUMBER_TYPES = {"numbers.Number", "numbers.Real", "numbers.Integral"}


@model("id")
def _id(vm: Interpreter, value: Value) -> Value:
    # A float, so that it can be compared and used as a key but is never taken for a size.
    return (
        float(value.allocation_id)
        if isinstance(value, Instance) and not value.may_alias
        else create_varying_dim(vm.site)
    )


def is_scalar_number(vm: Interpreter, value: Value) -> bool:
    """Return whether `value` is known to be a Python number or a NumPy scalar, and not a 0-d array."""
    if isinstance(value, Array):
        may_be_element = value.may_be_object and value.op == "getitem"
        return vm.shape(value) == () and value.op not in _ZERO_RANK_OPERATIONS and not may_be_element
    return isinstance(value, (SymbolicInt, float, bool))


def _is_library_object(vm: Interpreter, value: Value) -> bool:
    """Return whether `value` is known not to be an instance of a class of the program.

    An unknown value is assumed to be an array once it is used like one, so the result of `x.reshape(...)` may
    have the class of `x`. A known rank, or a NumPy function among the operations, rules that out.
    """
    for _ in range(LIMITS.max_operation_chain):
        if not isinstance(value, Array):
            break
        if value.op == "load":
            value = value.arguments[0] if value.arguments else vm.unknown()
        elif value.op in _CONSTRUCTORS or not value.inputs or isinstance(vm.shape(value), tuple):
            return True
        else:
            value = value.inputs[0]
    if isinstance(value, Unknown):
        return value.parent is None and value.library.startswith(_DATA_LIBRARIES)
    return not isinstance(value, Array) and _has_known_type(vm, value)


def _is_unwrapped_data(vm: Interpreter, value: Value, cls: Class) -> bool:
    """Return whether `cls` is a tensor class, and `value` is a script's data that has been used as an array.

    Were `value` a tensor already, wrapping it again would give the same shape.
    """
    is_array = isinstance(value, Array) or (
        isinstance(value, Unknown) and value.as_array is not None and not value.is_foreign
    )
    return (
        is_array and not vm.context.in_synthetic_entry and find_class_member(cls.mro, "__add__") is not ABSENT
    )


def _has_known_type(vm: Interpreter, value: Value) -> bool:
    if isinstance(value, External):
        return "." not in value.name  # a module
    return (
        value is None
        or isinstance(value, (Function, Partial, Class, PandasValue))
        or bool(get_type_name(vm, value))
    )


def get_type_name(vm: Interpreter, value: Value) -> str:
    """Return the dotted name of the type of `value`, or "" if that is not known."""
    if isinstance(value, Array):
        shape = vm.shape(value)
        if isinstance(shape, tuple):
            return "numpy.ndarray" if shape and value.op != "load" else ""
        is_array = value.op in _CONSTRUCTORS or (shape.min_rank and _is_library_object(vm, value))
        return "numpy.ndarray" if is_array and value.op != "load" else ""
    if isinstance(value, List):
        return f"builtins.{value.kind}"
    if type(value) is tuple or isinstance(value, UnrankedShapeValue):
        return "builtins.tuple"
    return next(
        (f"builtins.{name}" for cls, name in _BUILTIN_TYPE_NAMES.items() if isinstance(value, cls)), ""
    )


@model("type")
def _type(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, Instance):
        return value.cls
    if value is None or isinstance(value, (Function, Partial)):
        return External("types.NoneType" if value is None else "types.FunctionType")
    if name := get_type_name(vm, value):
        return External(name)
    return SCALAR_TYPE if is_scalar_number(vm, value) else vm.unknown()


def _is_instance(vm: Interpreter, value: Value, cls: Value) -> bool | None:
    """Return the result of `isinstance(value, cls)`, or None if that is not known."""
    if type(cls) is tuple and not exceeds_element_limit(cls):
        results = [_is_instance(vm, value, member) for member in cls]
        return True if True in results else None if None in results else False
    if isinstance(value, OptionalValue):
        result = _is_instance(vm, value.value, cls)
        return result if result == _is_instance(vm, None, cls) else None
    if isinstance(value, Instance):
        return _is_subclass(value.cls, cls)
    if isinstance(cls, Class):
        if isinstance(value, Class) and value.metaclass is not None:
            return _is_subclass(value.metaclass, cls)
        is_excluded = _is_library_object(vm, value) or _is_unwrapped_data(vm, value, cls)
        return False if is_excluded and not cls.has_outside_base else None
    return _is_instance_of_library_type(vm, value, cls.name) if isinstance(cls, External) else None


def _is_subclass(cls: Class, base: Value) -> bool | None:
    if isinstance(base, External):
        if cls.has_outside_base or cls.is_tuple:
            return False if base.name == "builtins.type" else None
        if base.name not in LIBRARY_CLASSES:
            return False if base.name in PLAIN_TYPES else None
        base = LIBRARY_CLASSES[base.name]
    return any(ancestor is base for ancestor in cls.mro) if isinstance(base, Class) else None


def _is_instance_of_library_type(vm: Interpreter, value: Value, dotted_name: str) -> bool | None:
    actual_name, has_known_type = get_type_name(vm, value), _has_known_type(vm, value)
    is_computed = isinstance(value, Array) and value.op != "load"
    module, _, name = dotted_name.rpartition(".")
    is_abstract = module in ("collections.abc", "collections", "typing") and name in _ABSTRACT_TYPES
    if vm.uses_jax and dotted_name == "numpy.ndarray" and isinstance(value, Array):
        return None  # `jax.numpy.ndarray` has this name too, and the array may be of either library
    if actual_name == dotted_name or (actual_name, dotted_name) == ("builtins.bool", "builtins.int"):
        return True
    if is_computed and dotted_name in _CONTAINER_TYPES:
        return False
    if (is_abstract or dotted_name == "numpy.ndarray") and is_scalar_number(vm, value):
        return False
    if dotted_name == "builtins.type" and (has_known_type or is_computed):
        return isinstance(value, Class)
    if not has_known_type:
        return None
    if dotted_name.startswith(_OTHER_ARRAYS):
        return None if isinstance(value, PandasValue) else False
    # A dict view is represented as a list too, though it is not a sequence.
    if is_abstract and actual_name and (actual_name, name) != ("builtins.list", "Sequence"):
        return actual_name.rpartition(".")[2] in _ABSTRACT_TYPES[name].split()
    if dotted_name in _NUMPY_SCALAR_TYPES and not isinstance(value, (SymbolicInt, float)):
        return False
    if dotted_name in _NUMBER_TYPES:
        return actual_name == "builtins.int" or (actual_name == "builtins.float" and name != "Integral")
    return False if dotted_name in PLAIN_TYPES else None


@model("isinstance")
def _isinstance(vm: Interpreter, value: Value, kind: Value) -> Value:
    return create_bool(_is_instance(vm, value, kind))


@model("callable")
def _callable(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, Instance):
        return find_class_member(value.cls.mro, "__call__") is not ABSENT or create_bool(None)
    if isinstance(value, (Function, Partial, Class, NativeFunction)):
        return True
    return create_bool(False if value is None or get_type_name(vm, value) else None)


@model("issubclass")
def _issubclass(vm: Interpreter, cls: Value, kind: Value) -> Value:
    if isinstance(cls, Class):
        return create_bool(_is_instance(vm, Instance(cls), kind))
    return create_bool(False if isinstance(cls, External) and isinstance(kind, Class) else None)


@model("get_array_module", "numpy")
def _get_array_module(vm: Interpreter, *arrays: Value) -> Value:
    """Model CuPy's function, since CuPy is treated as NumPy."""
    return External("numpy")


@model("asnumpy", "numpy")
def _asnumpy(vm: Interpreter, array: Value) -> Value:
    return call_numpy(vm, "numpy.asarray", array)
