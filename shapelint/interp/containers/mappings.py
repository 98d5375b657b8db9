"""Reading and changing dicts, whose keys may be symbolic or unknown."""

from shapelint.dims.dim import SymbolicInt, create_inferred_dim
from shapelint.dims.poly import Poly
from shapelint.interp.containers.sequences import fix_length, join_members, materialize_element
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    Items,
    UnknownStr,
    create_exact_items,
    create_repeated_items,
    from_dict_key,
    get_loop_uses,
    to_dict_key,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, Function, Instance, Scope


def _is_definite(key: object) -> bool:
    if isinstance(key, tuple):
        return all(map(_is_definite, key))
    return key is not ABSENT and not isinstance(key, Poly)


def _resolve_key(vm: Interpreter, value: Value) -> object:
    for loop in get_loop_uses(value):
        loop.keyed = True
        loop.mixed = loop.mixed or not isinstance(value, SymbolicInt)
    return vm.constraints.resolve(value.size) if isinstance(value, SymbolicInt) else to_dict_key(value)


def _may_equal(vm: Interpreter, value: Value, key: object, other: object) -> bool:
    if isinstance(value, SymbolicInt):
        return isinstance(other, (int, Poly)) and vm.constraints.equal(value.size, other) is not False
    if isinstance(value, (UnknownStr, Array)):
        return isinstance(other, str) == isinstance(value, UnknownStr)
    return not (_is_definite(key) and _is_definite(other))


def look_up_key(vm: Interpreter, target: Dict, value: Value) -> tuple[Value, bool]:
    """Return the entry of `target` for the key `value` (ABSENT if none), and whether that is certain."""
    key = _resolve_key(vm, value)
    if len(target.may_alias) == 1 and isinstance(target.may_alias[0], Scope):
        return _look_up_global(vm, target.may_alias[0], key)
    if key is not ABSENT and key in target:
        return target[key], True
    if _is_definite(key):
        found = target.get(UNLISTED_VALUES, ABSENT)
        return (ABSENT, True) if found is ABSENT else (_get_unlisted_value(vm, found, key), False)
    candidates = tuple(item for other, item in target.entries() if _may_equal(vm, value, key, other))
    candidates += () if target.is_exact else (target[UNLISTED_VALUES],)
    if not candidates:
        return ABSENT, True
    found = join_members(vm, candidates)
    return materialize_element(
        vm, vm.joiner.materialize_element(found) if found is target.get(UNLISTED_VALUES) else found
    ), False


def _look_up_global(vm: Interpreter, scope: Scope, key: object) -> tuple[Value, bool]:
    """Look `key` up in `globals()`. Functions and classes are returned; data is unknown."""
    found = scope.get(key)
    return (found, True) if isinstance(found, (Function, Class)) else (vm.unknown(), False)


def _get_unlisted_value(vm: Interpreter, others: Value, key: object) -> Value:
    if isinstance(others, Unknown) and isinstance(key, str):
        return others.part(key, key)
    return materialize_element(vm, vm.joiner.materialize_element(others))


def store_item(vm: Interpreter, target: Dict, value: Value, item: Value) -> None:
    """Store `item` in `target` under the key `value`, which may be symbolic or unknown."""
    write, join = vm.change, vm.joiner.join
    key = _resolve_key(vm, value)
    is_definite = _is_definite(key) and (key in target or len(target) < 4 * LIMITS.max_list_items)
    if not is_definite:
        vm.budget.charge(len(target) // 4)
        for other, old in target.entries():
            if isinstance(other, Poly) and other != key:
                write(target, other, ABSENT)  # OTHERS covers it
            elif other != key and _may_equal(vm, value, key, other):
                write(target, other, join(old, item))
        write(target, UNLISTED_VALUES, join(target.get(UNLISTED_VALUES, ABSENT), item))
    if not target.is_exact and (not is_definite or key not in target):
        write(target, LENGTH, create_inferred_dim(vm.site))
    if key is not ABSENT:
        write(target, key, item)


def invalidate_owner(vm: Interpreter, target: Dict) -> None:
    """Invalidate the instance whose `__dict__` is `target`, if any, before entries are removed."""
    invalidate_reachable(vm, [cell for cell in target.may_alias if isinstance(cell, Instance)])


def remove_item(vm: Interpreter, target: Dict, value: Value) -> None:
    target.data_path = ""  # a key that is missing from now on may have been in the file
    invalidate_owner(vm, target)
    key = _resolve_key(vm, value)
    if _is_definite(key) and target.is_exact:
        vm.heap.write(target, key, ABSENT)
        return
    candidates = tuple(item for _, item in target.entries()) + (
        () if target.is_exact else (target[UNLISTED_VALUES],)
    )
    for other, _ in target.entries():
        vm.heap.write(target, other, ABSENT)
    if candidates:
        vm.heap.write(target, UNLISTED_VALUES, join_members(vm, candidates))
        vm.heap.write(target, LENGTH, create_inferred_dim(vm.site))


def merge_dict(vm: Interpreter, target: Dict, source: Dict) -> None:
    if not source.is_exact:
        store_item(vm, target, vm.unknown(), source[UNLISTED_VALUES])
    for key, item in source.entries():
        store_item(vm, target, from_dict_key(key), item)


def get_dict_length(vm: Interpreter, target: Dict) -> SymbolicInt:
    if target.is_exact:
        return SymbolicInt(len(target), vm.site)
    known = target.get(LENGTH)
    length = fix_length(vm, known) if isinstance(known, SymbolicInt) else create_inferred_dim(vm.site)
    if length is not known:
        vm.heap.write(target, LENGTH, length)
    return length


def get_dict_view(vm: Interpreter, target: Dict, part: str) -> Items:
    """Return the items of `target.keys()`, `.values()` or `.items()`, as `part` names."""
    pairs = [(from_dict_key(key), item) for key, item in target.entries()]
    if not target.is_exact:
        pairs = [(vm.unknown(), join_members(vm, (*(item for _, item in pairs), target[UNLISTED_VALUES])))]
    members = [pair if part == "items" else pair[part == "values"] for pair in pairs]
    return (
        create_exact_items(members)
        if target.is_exact
        else create_repeated_items(members[0], get_dict_length(vm, target))
    )
