"""Access to attributes and variables by name, and code that is compiled at run time."""

from functools import partial

from shapelint.interp.containers.sequences import append_item
from shapelint.interp.control_flow.comparisons import Condition
from shapelint.interp.control_flow.conditions import branch_on_condition, get_truth_value
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.externals import resolve_external
from shapelint.interp.imports.modules import get_global_value
from shapelint.interp.imports.search import find_module
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.interp.objects import attributes
from shapelint.interp.objects.tensor_classes import NDARRAY
from shapelint.interp.protocols import (
    Keywords,
    call_value,
    get_attribute,
    set_attribute,
)
from shapelint.interp.stdlib.objects import get_type_name, is_scalar_number
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ir import nodes
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown, create_bool
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    List,
    create_exact_items,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Instance,
    Module,
    OptionalValue,
    find_class_member,
)

# The public attributes of `ndarray`, with those that only older versions or CuPy have.
_NDARRAY_ATTRIBUTES = """
    T all any argmax argmin argpartition argsort astype base byteswap choose clip compress conj conjugate
    copy ctypes cumprod cumsum data device diagonal dot dtype dump dumps fill flags flat flatten getfield
    imag item itemsize mT max mean min nbytes ndim nonzero partition prod put ravel real repeat reshape
    resize round searchsorted setfield setflags shape size sort squeeze std strides sum swapaxes take
    to_device tobytes tofile tolist trace transpose var view itemset newbyteorder ptp tostring get
"""
_BUILTIN_TYPES = {f"builtins.{cls.__name__}": cls for cls in (list, tuple, str, int, bool)}


def _has_attribute(vm: Interpreter, target: Value, name: Value) -> bool | None:
    """Return the result of `hasattr(target, name)`, or None if that is not known."""
    if not isinstance(name, str):
        return None
    is_special = name.startswith("__")
    if isinstance(target, Instance):
        if name in target or find_class_member(target.cls.mro, name) is not ABSENT:
            return True
        hook = find_class_member(target.cls.mro, "__getattr__")
        if target.is_partial or is_special:
            return None
        return (
            False
            if hook is ABSENT
            else _has_array_attribute(name)
            if hook is NDARRAY["__getattr__"]
            else None
        )
    if isinstance(target, Module):
        return get_global_value(vm, target.scope, name) is not ABSENT or None
    if isinstance(target, Class):
        is_open = is_special or target.has_outside_base or target.metaclass is not None
        return find_class_member(target.mro, name) is not ABSENT or (None if is_open else False)
    if isinstance(target, OptionalValue):
        return None if _has_attribute(vm, target.value, name) is not False or hasattr(None, name) else False
    if target == External("numpy"):  # a layer may store it. A test for a missing feature has a fallback
        return None if is_special or f"numpy.{name}" in SHAPE_FUNCTIONS else False
    if target is None:
        return hasattr(None, name)
    if isinstance(target, (Function, Dict)) and not is_special:
        is_stored = (
            name in target if isinstance(target, Dict) else (target, name) in vm.state.library_variables
        )
        return (
            None
            if is_stored or (isinstance(target, Dict) and (hasattr(dict, name) or not target.is_exact))
            else False
        )
    actual_type = get_type_name(vm, target)
    if actual_type in _BUILTIN_TYPES:
        return hasattr(_BUILTIN_TYPES[actual_type], name)
    if actual_type == "numpy.ndarray":
        return name in ("__len__", "__iter__") or (None if is_special else _has_array_attribute(name))
    if is_scalar_number(vm, target):
        may_exist = is_special or hasattr(float, name) or _has_array_attribute(name) is not False
        return None if may_exist and name not in ("__len__", "__iter__") else False
    return None


def _has_array_attribute(name: str) -> bool | None:
    return name in attributes.ARRAY_ATTRIBUTES or (None if name in _NDARRAY_ATTRIBUTES.split() else False)


@model("hasattr")
def _hasattr(vm: Interpreter, target: Value, name: Value) -> Value:
    return create_bool(_has_attribute(vm, target, name))


@model("getattr")
def _getattr(vm: Interpreter, target: Value, name: Value, default: Value = ABSENT) -> Value:
    if not isinstance(name, str):
        return vm.unknown("the attribute's name is not known")
    present = default is ABSENT or _has_attribute(vm, target, name)
    if present is None:
        return vm.unknown("the attribute may be missing")
    return get_attribute(vm, target, name) if present else default


def _register_setter(name: str, bypasses_hook: bool) -> None:
    @model(name)
    def set_by_name(vm: Interpreter, target: Value, name: Value, value: Value) -> Value:
        if isinstance(name, str) and isinstance(target, Instance):
            attributes.set_instance_attribute(
                vm, target, name, assign_display_name(value, name), bypasses_hook
            )
        elif isinstance(name, str):
            set_attribute(vm, target, name, assign_display_name(value, name))
        else:
            invalidate_reachable(vm, (target.scope if isinstance(target, Module) else target,))
        return None


@model("delattr")
def _delattr(vm: Interpreter, target: Value, name: Value) -> Value:
    if isinstance(target, Instance) and isinstance(name, str):
        vm.change(target, name, ABSENT)
    else:
        invalidate_reachable(vm, (target,))
    return None


def _get_namespace(vm: Interpreter, target: Value) -> Keywords:
    """Return the globals of the module `target`."""
    if not isinstance(target, Module):
        raise UndecidedError
    get_attribute(vm, target, "__name__")  # creates the module's scope
    names = [str(name) for name in target.scope]
    return {
        name: value for name in names if (value := get_global_value(vm, target.scope, name)) is not ABSENT
    }


@model("vars")
@model("locals")
def _vars(vm: Interpreter, target: Value = ABSENT) -> Value:
    if target is ABSENT and vm.context.frame.scope.parent is None:
        return _globals(vm)
    return get_attribute(vm, target, "__dict__") if isinstance(target, (Instance, Class)) else vm.unknown()


@model("getmembers", "inspect")
def _getmembers(vm: Interpreter, target: Value, predicate: Value = None) -> Value:
    members = List(create_exact_items(()))
    for name, value in sorted(_get_namespace(vm, target).items()):
        is_selected = predicate is None or get_truth_value(vm, call_value(vm, predicate, [value], {}))
        branch_on_condition(
            vm, Condition(is_selected), partial(append_item, vm, members, (name, value)), lambda: None
        )
    return members


def _register_predicate(name: str, value_type: type) -> None:
    @model(name, "inspect")
    def has_type(vm: Interpreter, value: Value) -> Value:
        is_unknown = isinstance(value, Unknown) or (isinstance(value, External) and "." in value.name)
        return create_bool(None if is_unknown else isinstance(value, value_type))


_register_predicate("isclass", Class)
_register_predicate("isfunction", Function)


@model("import_module", "importlib")
def _import_module(vm: Interpreter, name: Value) -> Value:
    if not (isinstance(name, str) and all(map(str.isidentifier, name.split("."))) and vm.site):
        raise UndecidedError
    vm.events.record_may_raise()
    statement = nodes.Import(vm.site.source, vm.site.start, vm.site.end, name, 0, None, None)
    modules = find_module(vm, vm.context.frame.scope.module, statement)
    return resolve_external(name) if modules is None else modules[1]


@model("modules.__getitem__", "sys")
def _get_loaded_module(vm: Interpreter, name: Value) -> Value:
    module = vm.context.frame.scope.module
    return module if name == module.scope.get("__name__") else _import_module(vm, name)


@model("dir")
def _dir(vm: Interpreter, target: Value) -> Value:
    """The result omits the names that every object has."""
    if not isinstance(target, Instance) or target.is_partial:
        raise UndecidedError
    names = {str(name) for holder in (target.get_attributes(), *target.cls.mro) for name in holder}
    vm.budget.charge(len(names) // 4)
    return List(create_exact_items(sorted(names)))


@model("globals")
def _globals(vm: Interpreter) -> Value:
    """A lookup by name reaches the scope through `may_alias`."""
    scope, entries = vm.context.frame.scope.module.scope, Dict()
    entries[UNLISTED_VALUES], entries[LENGTH], entries.may_alias = (
        vm.unknown(),
        vm.create_unknown_dim(),
        (scope,),
    )
    return entries


_register_setter("setattr", bypasses_hook=False)
_register_setter("object.__setattr__", bypasses_hook=True)


@model("object.__getattribute__")
def _get_attribute_directly(vm: Interpreter, target: Value, name: Value) -> Value:
    return (
        target.get(name, vm.unknown())
        if isinstance(target, Instance) and isinstance(name, str)
        else vm.unknown()
    )


@variadic("exec execfile")
def _exec(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """The code is not read, so it may change each variable of its namespace, and all that those reach."""
    namespaces: list[Value] = [value for value in (*args[1:], *kwargs.values()) if value is not None]
    scope = vm.context.frame.scope
    if not namespaces:
        namespaces = [scope.module.scope, *scope.values()]
    vm.events.record_may_raise()
    invalidate_reachable(vm, namespaces)
    return None


@variadic("eval")
def _eval(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """A name or a dotted name is looked up. Any other expression may call the module's functions."""
    scope = vm.context.frame.scope
    names = args[0].split(".") if len(args) == 1 and isinstance(args[0], str) else [""]
    if all(map(str.isidentifier, names)):
        value = get_global_value(vm, scope.find_owner(names[0]), names[0])
        if value is not ABSENT:
            for name in names[1:]:
                value = get_attribute(vm, value, name)
            return value
    vm.events.record_may_raise()
    invalidate_reachable(vm, [value for value in scope.module.scope.values() if isinstance(value, Function)])
    return vm.unknown("the result of `eval` is not known")


@model("isabstract", "inspect")
def _isabstract(vm: Interpreter, cls: Value) -> Value:
    if not isinstance(cls, Class) or cls.has_outside_base:
        raise UndecidedError
    methods = {method.node.name: method for base in reversed(cls.mro) for method in base.methods}
    return any(method.is_abstract for method in methods.values())
