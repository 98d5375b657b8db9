"""The program's own array classes, as NumPy treats them: subclasses of `ndarray`, and its protocols."""

from itertools import pairwise

from shapelint.interp.arrays import apply_shape_function
from shapelint.interp.externals import resolve_external
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import create_instance, define_library_class
from shapelint.interp.protocols import Keywords, call_special_method, call_value
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.numpy.ufuncs import BINARY, UNARY
from shapelint.values.arrays import OBJECTS, Array, Unknown
from shapelint.values.containers import List, create_exact_items
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import PAYLOAD, Class, Instance, find_class_member, get_payload

NDARRAY = define_library_class("numpy.ndarray", create_payload=Unknown)
OBJECT_ARRAY = define_library_class("numpy.ndarray[object]")  # its payload is a List of the elements
OBJECT_ARRAY.has_outside_base, OBJECT_ARRAY.outside_library = True, OBJECTS

_UFUNCS = frozenset(" ".join([*UNARY.values(), *BINARY.values(), "matmul"]).split())
_BASE_CLASS_CONVERSIONS = frozenset(["array", "asarray", "ascontiguousarray"])


def wrap_array(vm: Interpreter, cls: Class, result: Value, template: Value = None) -> Value:
    """Return `result` as an instance of the `ndarray` subclass `cls`, if it is an array."""
    if not isinstance(result, Array) or vm.shape(result) == ():
        return result
    site, instance = vm.site, create_instance(cls)
    instance[PAYLOAD] = result
    call_special_method(vm, instance, "__array_finalize__", template)
    vm.site = site
    return instance


def create_object_array(elements: tuple[Value, ...]) -> Instance:
    array = Instance(OBJECT_ARRAY)
    array[PAYLOAD] = List(create_exact_items(elements))
    return array


def convert_ragged_list(vm: Interpreter, value: Value) -> Value:
    """Return `np.array(value)` if `value` lists arrays whose first sizes differ, and otherwise ABSENT."""
    elements = value.content.head if isinstance(value, List) and value.content.is_exact else ()
    shapes = [vm.shape(element) for element in elements if isinstance(element, Array)]
    sizes = [shape[0].size for shape in shapes if isinstance(shape, tuple) and shape]
    is_ragged = any(vm.constraints.equal(a, b) is False for a, b in pairwise(sizes))
    return create_object_array(elements) if is_ragged else ABSENT


def is_array_subclass(value: Value) -> bool:
    return isinstance(value, Class) and any(base is NDARRAY for base in value.mro)


def call_numpy_on_instance(vm: Interpreter, name: str, args: list[Value], kwargs: Keywords) -> Value:
    """Call the library function `name`. Return ABSENT if no argument is an object of the program."""
    function, site = SHAPE_FUNCTIONS[name], vm.site
    if name == "numpy.ndarray.view" and isinstance(cls := args[-1], Class) and is_array_subclass(cls):
        return wrap_array(vm, cls, args[0], args[0])
    instances = [arg for arg in args if isinstance(arg, Instance)]
    if not instances:
        return ABSENT
    first = instances[0]
    if first.cls is OBJECT_ARRAY:
        return Unknown(site, "its elements may be arrays of different shapes", OBJECTS)
    if function.op not in _BASE_CLASS_CONVERSIONS:
        hook = find_class_member(
            first.cls.mro, "__array_ufunc__" if function.op in _UFUNCS else "__array_function__"
        )
        if hook is not ABSENT and function.op in _UFUNCS:
            return call_value(vm, hook, [first, resolve_external(name), "__call__", *args], kwargs)
        if hook is not ABSENT:
            return vm.unknown("its class overrides NumPy's functions")
    converted = [_convert_instance(vm, arg) if isinstance(arg, Instance) else arg for arg in args]
    vm.site = site
    if any(arg is ABSENT for arg in converted):
        return vm.unknown("an object of the program's own may override NumPy")
    result = apply_shape_function(vm, function, converted, kwargs)
    if function.op in _BASE_CLASS_CONVERSIONS:
        return result
    if is_array_subclass(first.cls):
        return wrap_array(vm, first.cls, result, first)
    # NumPy calls a method of the same name, or `__array_wrap__`, where the class has one.
    is_overridden = any(
        find_class_member(first.cls.mro, n) is not ABSENT for n in (function.op, "__array_wrap__")
    )
    return vm.unknown("its class overrides this function") if is_overridden else result


def _convert_instance(vm: Interpreter, instance: Instance) -> Value:
    """Return the array or list that NumPy reads from `instance`, or ABSENT if that is not known."""
    if PAYLOAD in instance:
        return get_payload(instance)
    array = call_special_method(vm, instance, "__array__")
    return array if isinstance(array, Array) else ABSENT


def may_be_tensor_method(vm: Interpreter, args: list[Value]) -> bool:
    """Return whether `x.transpose(i, j)`, whose `args` are given, may swap two axes of the program's tensor.

    That takes a receiver that was only assumed to be an array, in a module that may see such tensors.
    """
    if len(args) != 3 or not isinstance(receiver := args[0], Array):
        return False
    for _ in range(LIMITS.max_method_chain):
        if receiver.op == "load" or not receiver.inputs:
            break
        receiver = receiver.inputs[0]
    source = receiver.arguments[0] if receiver.op == "load" and receiver.arguments else None
    if not isinstance(source, Unknown) or source.library.startswith("numpy"):
        return False
    return _may_use_own_tensors(vm)


def _may_use_own_tensors(vm: Interpreter) -> bool:
    """Return whether an analyzed class defines `transpose`, or the current module does not import NumPy."""
    modules = [module for module in vm.state.modules.values() if module.started]
    if any(isinstance(cls, Class) and "transpose" in cls for m in modules for cls in m.scope.values()):
        return True
    path = vm.context.frame.scope.module.path
    imports = [node for node in vm.loader.load(path).body if isinstance(node, nodes.Import)] if path else []
    return not any(node.module.partition(".")[0] == "numpy" for node in imports)
