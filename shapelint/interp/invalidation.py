"""Invalidation: code that is not interpreted may change whatever it can reach."""

from collections.abc import Iterable

from shapelint.dims.dim import SymbolicInt, create_inferred_dim, create_varying_dim
from shapelint.dims.poly import allocate_id
from shapelint.interp.effects import get_effects
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.ops.pandas.tables import invalidate_table
from shapelint.values.arrays import Array, PandasValue, Unknown
from shapelint.values.containers import (
    LENGTH,
    POSITION,
    SOURCE,
    UNLISTED_VALUES,
    Dict,
    Items,
    IteratorValue,
    List,
    create_unknown_items,
)
from shapelint.values.heap import ABSENT, Changes, HeapObject, Value
from shapelint.values.objects import (
    PARTIAL,
    PAYLOAD,
    Class,
    External,
    Function,
    Imported,
    Instance,
    Module,
    OptionalValue,
    Partial,
    Scope,
    find_class_member,
)

ESCAPED = "code that was not analyzed may have changed it"
_REFERRING_TYPES = frozenset(
    [
        tuple,
        PandasValue,
        OptionalValue,
        Partial,
        Unknown,
        List,
        Dict,
        Instance,
        IteratorValue,
        Function,
        Class,
        Scope,
    ]
)


def invalidate_reachable(vm: Interpreter, values: Iterable[Value]) -> None:
    """Make unknown the contents of every object, and every variable, that is reachable from `values`."""
    pending = list(values)
    visited: dict[int, Value] = {}  # the values are kept alive, so that no id is reused
    while pending:
        value = pending.pop()
        if type(value) not in _REFERRING_TYPES:
            if type(value) is Array and value.shape != ():
                value.invalidate_elements()
        elif id(value) not in visited:
            visited[id(value)] = value
            pending += _invalidate_value(vm, value)
    vm.budget.charge(len(visited) // 2)


def _invalidate_value(vm: Interpreter, value: Value) -> Iterable[Value]:
    """Invalidate `value` itself, and return the values that it referred to."""
    match value:
        case tuple():
            return value
        case Partial():
            return value.function, *value.args
        case OptionalValue():
            return (value.value,)
        case Unknown():
            return *value.may_alias, *value.alternatives
        case PandasValue():
            invalidate_table(vm, value)
        case Function():
            return _invalidate_variables(vm, value.node, value.scope)
        case Class():
            _invalidate_class_variables(vm, value)
        case Scope():
            return invalidate_scope(vm, value)
        case IteratorValue():
            vm.heap.write(value, SOURCE, Unknown(vm.site, ESCAPED))
            return value.inputs
        case Instance():
            return *_clear_object(vm, value), *value.may_alias, value.cls
        case List() | Dict():
            return *_clear_object(vm, value), *value.may_alias
    return ()


def _invalidate_variable(vm: Interpreter, scope: Scope, name: str) -> None:
    value = Unknown(vm.site, ESCAPED, name=name)
    if type(scope.get(name)) is SymbolicInt:  # it may be any size, and not one independent of the others
        value.as_size = create_varying_dim(vm.site)
    vm.heap.write(scope, name, value)


def _invalidate_variables(
    vm: Interpreter, definition: nodes.FunctionDef | nodes.ClassDef, scope: Scope
) -> list[Value]:
    """Invalidate the outer variables that `definition` rebinds, and return the objects that it may mutate."""
    effects = get_effects(definition)
    for name in effects.rebound_names:
        owner = scope.find_owner(name)
        if type(owner.get(name)) is not Imported:
            _invalidate_variable(vm, owner, name)
    return [scope.find_owner(name).get(name) for name in sorted(effects.mutable_names)]


def _invalidate_class_variables(vm: Interpreter, cls: Class) -> None:
    for base in cls.mro:
        if base.node is not None and base.methods:
            _invalidate_variables(vm, base.node, base.methods[0].scope)


def invalidate_scope(vm: Interpreter, scope: Scope) -> list[Value]:
    """Make each variable of `scope` unknown, except imports and module attributes. Return the old values."""
    old_values = {
        name: value
        for name, value in scope.items()
        if not isinstance(value, (Module, External, Imported)) and name not in ("__name__", "__file__")
    }
    for name in old_values:
        _invalidate_variable(vm, scope, str(name))
    return list(old_values.values())


def invalidate_callback_effects(vm: Interpreter, values: Iterable[Value]) -> None:
    """Invalidate what the functions among `values` may change, for a library that only calls them."""
    for value in values:
        function, receiver = value, None
        if isinstance(value, Partial) and value.args:
            function, receiver = value.function, value.args[0]
        elif isinstance(value, Instance):
            function, receiver = find_class_member(value.cls.mro, "__call__"), value
        if isinstance(function, (Function, IteratorValue)):
            invalidate_reachable(vm, [function])
        if isinstance(function, Function) and isinstance(receiver, Instance):
            _invalidate_stored_attributes(vm, receiver)


def _invalidate_stored_attributes(vm: Interpreter, instance: Instance) -> None:
    """Make unknown each attribute of `instance` that a method other than `__init__` assigns."""
    for cls in instance.cls.mro:
        for method in cls.methods:
            if method.node.name != "__init__":
                for name in sorted(get_effects(method.node).stored_attributes):
                    vm.heap.write(instance, name, Unknown(vm.site, ESCAPED, name=name))


def invalidate_changes(vm: Interpreter, changes: Changes, *, keeps_equivalent: bool = True) -> None:
    """Make unknown each value in `changes`, which the program may or may not see.

    With `keeps_equivalent`, an old value that covers the new one is restored instead.
    """
    reason = "whether it has been changed yet is not known"
    for heap_object, key, old, new in changes.values():
        if heap_object is vm.bindings or (type(heap_object) is IteratorValue and key != POSITION):
            continue
        if keeps_equivalent and old is not ABSENT and vm.joiner.is_subsumed_by(old, new, allocate_id()):
            vm.heap.write(heap_object, key, old)
        else:
            vm.heap.write(
                heap_object,
                key,
                create_unknown_items(vm.site, reason) if type(new) is Items else vm.unknown(reason),
            )


def invalidate_aliases(vm: Interpreter, changed: Unknown | None) -> None:
    """Invalidate each object that `changed`, the unknown result of a join or a part of one, may be."""
    while changed is not None and not changed.may_alias:
        changed = changed.parent
    for alias in changed.may_alias if changed else ():
        if isinstance(alias, (List, Dict, Instance)):
            vm.budget.charge(1)
            _clear_object(vm, alias)


def _clear_object(vm: Interpreter, target: List | Dict | Instance) -> list[Value]:
    """Make the contents of `target` unknown, and return the values that it held."""
    write = vm.heap.write
    if isinstance(target, List):
        old_values = list(target.content.members)
        write(target, 0, create_unknown_items(vm.site, ESCAPED))
        return old_values
    old_values = list(target.values())
    if isinstance(target, Dict):
        for key in list(target):
            write(target, key, ABSENT)
        write(target, UNLISTED_VALUES, Unknown(vm.site, ESCAPED))
        write(target, LENGTH, create_inferred_dim(vm.site))
        return old_values
    for key, value in list(target.items()):
        if key != PAYLOAD and not isinstance(value, (Function, Class, Module, External)):
            write(target, key, Unknown(vm.site, ESCAPED))
    write(target, PARTIAL, True)
    return old_values


def _get_parts_on_heap(target: Unknown) -> HeapObject:
    """Return the parts of `target` as a heap object, so that a change to them is on the trail."""
    if not isinstance(target.parts, HeapObject):
        parts = HeapObject()
        parts.allocation_id = -allocate_id()  # `target` may be older than any checkpoint
        parts.update(target.parts or {})
        target.parts = parts
    return target.parts


def store_part(vm: Interpreter, target: Unknown, key: str, value: Value) -> None:
    """Store `value` as the attribute or item `key` of `target`."""
    target.part(key, key)  # the value on a path that does not store
    vm.heap.write(_get_parts_on_heap(target), key, value)


def invalidate_parts(vm: Interpreter, target: Unknown) -> None:
    """Forget what has been stored in, or learned about, the attributes and items of `target`."""
    for key, part in list((target.parts or {}).items()):
        if (
            type(part) is not Unknown
            or part.parent is not target
            or part.as_array
            or part.as_size
            or part.parts
        ):
            fresh_part = target.part(None, key if isinstance(key, str) else "")
            assert isinstance(fresh_part, Unknown)
            fresh_part.key = key
            vm.heap.write(_get_parts_on_heap(target), key, fresh_part)
