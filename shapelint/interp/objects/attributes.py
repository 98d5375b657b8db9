"""Attributes: `x.name` and `x.name = value`."""

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.arrays import get_array_attribute
from shapelint.interp.externals import resolve_external
from shapelint.interp.in_place_reshape import set_shape
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable, store_part
from shapelint.interp.objects.library_classes import LIBRARY_CLASSES
from shapelint.interp.objects.subclasses import define_imported_classes, get_subclasses
from shapelint.interp.protocols import (
    GET_ATTRIBUTE,
    SET_ATTRIBUTE,
    call_special_method,
    call_value,
    get_attribute,
    set_attribute,
)
from shapelint.ops.coerce import PARAMETER, to_array
from shapelint.values.arrays import ERROR_VALUE, Array, Unknown
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    IteratorValue,
    List,
    Range,
    SliceValue,
    UnknownStr,
    create_exact_items,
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
    Property,
    Super,
    create_constant_function,
    find_class_member,
)

# A value of unknown type is assumed to be an array once one of these is read.
ARRAY_ATTRIBUTES = frozenset(
    [
        *("shape", "ndim", "T", "reshape", "dot", "astype", "flatten", "ravel", "transpose", "swapaxes"),
        *("squeeze", "sum", "mean", "std", "var", "max", "min", "argmax", "argmin", "clip"),
        "__array_namespace__",
    ]
)

DECORATED = "its decorator is not modelled"
CAPTURED = "<captured>"  # the part of an unknown callable that holds what a call of it can reach
_METHOD_PREFIXES = {"builtins.str": "str"}  # `str.lower(name)` is `name.lower()`
_SPECIAL_METHODS = {
    "__len__": "builtins.len",
    "__iter__": "builtins.iter",
    "__getitem__": "operator.getitem",
    "__setitem__": "operator.setitem",
}
_SAMPLING_METHODS = frozenset(["normal", "standard_normal", "uniform", "randn"])
_TO_NUMPY = ("values", "to_numpy", "toarray", "numpy")


@GET_ATTRIBUTE.register(External)
def _get_external_attribute(vm: Interpreter, target: External, name: str) -> Value:
    if target.name in LIBRARY_CLASSES and name in LIBRARY_CLASSES[target.name]:
        return LIBRARY_CLASSES[target.name][name]
    dotted_name = f"{_METHOD_PREFIXES.get(target.name, target.name)}.{name}"
    return vm.state.library_variables.get(dotted_name, resolve_external(dotted_name))


@GET_ATTRIBUTE.register(Instance)
def _get_instance_attribute(vm: Interpreter, target: Instance, name: str) -> Value:
    found = look_up_instance_attribute(vm, target, name)
    return _get_missing_attribute(vm, target, name) if found is ABSENT else found


@GET_ATTRIBUTE.register(Array)
def _get_array_attribute(vm: Interpreter, target: Array, name: str) -> Value:
    if name in ("shape", "ndim", "size"):
        if target.may_be_object and target.op == "getitem":
            return vm.unknown()
        vm.events.record_shape_read(vm.site, target)
    return get_array_attribute(vm, target, name)


@GET_ATTRIBUTE.register(OptionalValue)
def _get_optional_attribute(vm: Interpreter, target: OptionalValue, name: str) -> Value:
    return get_attribute(vm, target.value, name)


@GET_ATTRIBUTE.register(Class)
def _get_class_attribute(vm: Interpreter, target: Class, name: str) -> Value:
    member = find_class_member(target.mro, name)
    if type(member) in (Dict, List) and _observes_subclasses(target):
        define_imported_classes(vm)  # `member` may be a registry of them
    if member is not ABSENT:
        return _bind_member(vm, member, None, target)
    if (
        target.metaclass is not None
        and (member := find_class_member(target.metaclass.mro, name)) is not ABSENT
    ):
        return _bind_member(vm, member, target, target.metaclass)
    if name in ("__name__", "__qualname__"):
        return target.name
    if name == "__subclasses__":
        return create_constant_function(List(create_exact_items(get_subclasses(vm, target))))
    if name == "__dict__" and not target.has_outside_base:
        namespace = Dict()
        namespace.update(target.items())
        return namespace
    if name == "__bases__":
        return target.bases
    return External("builtins.object.__new__") if name == "__new__" else vm.unknown()


def _observes_subclasses(cls: Class) -> bool:
    has_metaclass = cls.metaclass is not None and cls.metaclass.node is not None
    return has_metaclass or find_class_member(cls.mro, "__init_subclass__") is not ABSENT


@GET_ATTRIBUTE.register(Function)
def _get_function_attribute(vm: Interpreter, target: Function, name: str) -> Value:
    if (target, name) in vm.state.library_variables:
        return vm.state.library_variables[target, name]
    if name == "__get__":
        return Partial(External("types.MethodType"), (target,))
    return target.node.name if name == "__name__" else target if name == "__call__" else vm.unknown()


@GET_ATTRIBUTE.register(Partial)
def _get_method_attribute(vm: Interpreter, target: Partial, name: str) -> Value:
    if name == "__self__" and target.args:
        return target.args[0]
    return get_attribute(vm, target.function, name) if name == "__name__" else vm.unknown()


@GET_ATTRIBUTE.register(Property)
def _get_property_attribute(vm: Interpreter, target: Property, name: str) -> Value:
    members = {
        "fget": target.getter,
        "fset": target.setter,
        "getter": Partial(External("builtins.property"), (), {"fset": target.setter}),
        "setter": Partial(External("builtins.property"), (target.getter,)),
        "deleter": Partial(External("builtins.property"), (target.getter, target.setter)),
    }
    return members[name] if name in members else vm.unknown()


@GET_ATTRIBUTE.register(IteratorValue)
def _get_iterator_attribute(vm: Interpreter, target: IteratorValue, name: str) -> Value:
    if name in ("__next__", "next"):
        return Partial(External("builtins.next"), (target,))
    # `send` and `throw` run it in ways that are not modelled. A progress bar's methods do nothing to it.
    return Partial(vm.unknown(), (target,)) if name in ("send", "throw", "close") else vm.unknown()


@GET_ATTRIBUTE.register(object)
def _get_builtin_attribute(vm: Interpreter, target: Value, name: str) -> Value:
    if name == "value" and isinstance(target, (SymbolicInt, str)):
        return target  # a member of an IntEnum or a StrEnum is represented by its value
    if name in _SPECIAL_METHODS:
        return Partial(External(_SPECIAL_METHODS[name]), (target,))
    if isinstance(target, Dict):
        if name == "move_to_end":
            return Partial(vm.unknown(), (target,))
        if name in target and not hasattr(dict, name):
            return target[name]  # a scikit-learn Bunch
        return Partial(resolve_external(f"dict.{name}"), (target,)) if hasattr(dict, name) else vm.unknown()
    if isinstance(target, (Range, SliceValue)):
        return getattr(target, name) if name in ("start", "stop", "step") else vm.unknown()
    if isinstance(target, List) or type(target) is tuple:
        return Partial(resolve_external(f"list.{name}"), (target,))
    if isinstance(target, (str, UnknownStr)):
        if name == "parent":
            return UnknownStr()
        return Partial(resolve_external(f"str.{name}"), (target,))
    if isinstance(target, float) and name in ARRAY_ATTRIBUTES:
        return get_array_attribute(vm, to_array(vm, target), name)
    return vm.unknown()


def _bind_member(vm: Interpreter, member: Value, receiver: Value, cls: Class) -> Value:
    """Apply the descriptor protocol to `member` of `cls`. `receiver` is None for an access on the class."""
    if isinstance(member, Function):
        if member.style == "classmethod":
            return Partial(member, (cls,))
        return member if receiver is None or member.style == "staticmethod" else Partial(member, (receiver,))
    if isinstance(member, Instance):
        result = call_special_method(vm, member, "__get__", receiver, cls)
        return member if result is ABSENT else result
    if receiver is None:
        return member
    if isinstance(member, Property):
        return call_value(vm, member.getter, [receiver], {})
    is_method = (
        isinstance(member, NativeFunction)
        or (isinstance(member, Partial) and member.binds_receiver)
        or (isinstance(member, Unknown) and member.reason == DECORATED)
    )
    return Partial(member, (receiver,)) if is_method else member


def look_up_instance_attribute(vm: Interpreter, target: Instance, name: str) -> Value:
    """Return the attribute `name` of `target`, or ABSENT if it has none."""
    if name in target:
        return target[name]
    member = find_class_member(target.cls.mro, name)
    if member is not ABSENT:
        value = _bind_member(vm, member, target, target.cls)
        if type(member) is Property and member.is_cached:
            vm.change(target, name, value)
        return value
    if name == "__class__":
        return target.cls
    if name == "__dict__":
        return get_attribute_dict(vm, target)
    if target.cls.is_tuple and name in ("_replace", "_asdict"):
        return Partial(External(f"dataclasses.{name[1:]}"), (target,))
    return call_special_method(vm, target, "__getattr__", name)


def get_attribute_dict(vm: Interpreter, target: Instance) -> Dict:
    """Return `target.__dict__`. A store into either the dict or `target` changes the other."""
    entries = vm.state.attribute_dicts.setdefault(target.allocation_id, Dict())
    entries.may_alias = (target,)
    current: dict[object, Value] = target.get_attributes()
    if target.is_partial:
        current[UNLISTED_VALUES], current[LENGTH] = vm.unknown(), vm.create_unknown_dim()
    for key in [*entries, *current]:
        if entries.get(key, ABSENT) is not current.get(key, ABSENT):
            vm.heap.write(entries, key, current.get(key, ABSENT))
    vm.budget.charge(len(entries) // 4)
    return entries


def _get_missing_attribute(vm: Interpreter, target: Instance, name: str) -> Value:
    vm.events.record_may_raise()
    vm.events.failed_lookup_nodes.add(vm.site)
    value = Unknown(vm.site, f"attribute `{name}` is not assigned in the analyzed code", name=name)
    if target.cls.has_outside_base:
        value.library = target.cls.outside_library
        if not target.cls.has_pure_bases:
            value.parts = {CAPTURED: target}  # it may be an inherited method
    if target.is_partial or vm.context.in_synthetic_entry:
        vm.heap.write(target, name, value)
    return value


@GET_ATTRIBUTE.register(Super)
def _get_inherited_attribute(vm: Interpreter, proxy: Super, name: str) -> Value:
    receiver = proxy.receiver
    cls = receiver.cls if isinstance(receiver, Instance) else receiver
    if not isinstance(cls, Class):
        return vm.unknown()
    if cls is receiver and cls.metaclass is not None and all(base is not proxy.after for base in cls.mro):
        cls = cls.metaclass
    start = next((i + 1 for i, base in enumerate(cls.mro) if base is proxy.after), len(cls.mro))
    member = find_class_member(cls.mro[start:], name)
    if member is not ABSENT:
        return _bind_member(vm, member, None if receiver is cls else receiver, cls)
    if name == "__setattr__":
        return Partial(External("builtins.object.__setattr__"), (receiver,))
    if cls.has_outside_base:
        return vm.unknown()
    if name in ("__new__", "__init__", "__init_subclass__"):
        return External("builtins.object.__new__" if name == "__new__" else "builtins.object.__init__")
    fallback = find_class_member(cls.mro[start:], "__getattr__")
    return (
        call_value(vm, fallback, [receiver, name], {}) if type(fallback) is NativeFunction else vm.unknown()
    )


@GET_ATTRIBUTE.register(Unknown)
def _get_unknown_attribute(vm: Interpreter, target: Unknown, name: str) -> Value:
    is_stored = target.parts is not None and name in target.parts
    if name in _TO_NUMPY and target.is_foreign and target.library != ERROR_VALUE and not is_stored:
        plain = Unknown(vm.site, target.reason)
        return plain if name == "values" else create_constant_function(plain)
    if name == "shape" and target.library.startswith("pandas") and not is_stored:
        return get_attribute(vm, to_array(vm, target), name)
    if name in ARRAY_ATTRIBUTES and not (
        is_stored or target.is_foreign or vm.context.frame.scope.module.uses_tensors
    ):
        return get_attribute(vm, to_array(vm, target), name)
    if name in ("copy", "size") and target.as_array and isinstance(vm.shape(target.as_array), tuple):
        return get_array_attribute(vm, target.as_array, name)
    if name in _SAMPLING_METHODS and target.reason == PARAMETER and not is_stored:
        return resolve_external(f"numpy.random.{name}")  # the caller passes a Generator or a RandomState
    return target.part(name, name)


@SET_ATTRIBUTE.register(Instance)
def set_instance_attribute(
    vm: Interpreter, target: Instance, name: str, value: Value, bypass_hook: bool = False
) -> None:
    """`bypass_hook` skips the class's own `__setattr__`, as `object.__setattr__` does."""
    member = find_class_member(target.cls.mro, name)
    hook = ABSENT if bypass_hook else find_class_member(target.cls.mro, "__setattr__")
    if isinstance(hook, (Function, NativeFunction)):
        call_value(vm, hook, [target, name, value], {})
        # If nothing else could serve the attribute, the hook stored it in a way that was not modelled.
        if name not in target and member is find_class_member(target.cls.mro, "__getattr__") is ABSENT:
            vm.change(target, name, value)
    elif isinstance(member, Property) and member.setter is not None:
        call_value(vm, member.setter, [target, value], {})
    elif isinstance(member, Instance) and find_class_member(member.cls.mro, "__set__") is not ABSENT:
        call_special_method(vm, member, "__set__", target, value)
    elif name == "__dict__":
        invalidate_reachable(vm, (target, value))
    else:
        vm.change(target, name, value)


@SET_ATTRIBUTE.register(object)
def _set_other_attribute(vm: Interpreter, target: Value, name: str, value: Value) -> None:
    if isinstance(target, OptionalValue):
        set_attribute(vm, target.value, name, value)
    elif type(target) is Class or isinstance(target, Dict):
        vm.change(target, name, value)
    elif isinstance(target, Function):
        vm.heap.write(vm.state.library_variables, (target, name), value)
    elif target == External("sys") and name == "argv":
        vm.heap.write(vm.state.library_variables, "sys.argv", value)
    elif name == "shape" and (
        isinstance(target, Array) or (isinstance(target, Unknown) and not target.is_foreign)
    ):
        set_shape(vm, to_array(vm, target), value)
    elif isinstance(target, Unknown):
        vm.change(target, name, value)
        store_part(vm, target, name, value)
