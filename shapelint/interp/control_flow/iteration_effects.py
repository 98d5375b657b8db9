"""Classifies the items of a loop and the changes that one iteration made."""

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import allocate_id
from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    Items,
    List,
    UnknownStr,
    create_unknown_items,
)
from shapelint.values.heap import ABSENT, Changes, Value
from shapelint.values.objects import Instance, Scope


def grows_list(changes: Changes) -> bool:
    return any(isinstance(new, Items) for _, _, _, new in changes.values())


def adds_entry(changes: Changes) -> bool:
    return any(old is ABSENT and isinstance(owner, (Dict, Instance)) for owner, _, old, _ in changes.values())


def appends_object(changes: Changes) -> bool:
    """Return whether a list in `changes` ends with something other than a number or a string."""
    return any(
        isinstance(new, Items) and new.members and not _is_scalar(new.members[-1])
        for _, _, _, new in changes.values()
    )


def may_select_list(vm: Interpreter, changes: Changes) -> bool:
    """Return whether `changes` alter a list that no unchanged local holds, as `losses[key].append` does."""
    scope = vm.context.frame.scope
    held = {id(value) for name, value in scope.items() if (scope.allocation_id, name) not in changes}
    return any(isinstance(owner, List) and id(owner) not in held for owner, *_ in changes.values())


def stores_object(changes: Changes) -> bool:
    """Return whether `changes` set an attribute or an entry to something other than a number or a string."""
    return any(
        isinstance(owner, (Dict, Instance)) and not _is_scalar(new) for owner, _, _, new in changes.values()
    )


def is_number(value: Value) -> bool:
    return isinstance(value, float) or (isinstance(value, Array) and value.shape == ())


def _is_scalar(value: Value) -> bool:
    return is_number(value) or isinstance(value, UnknownStr) or is_plain_data(value, 0)


def is_plain_data(value: Value, depth: int = 3) -> bool:
    """Return whether `value` is a number or a string, or sequences of those nested at most `depth` deep."""
    members = value.content.members if isinstance(value, List) else value
    if type(members) is tuple:
        return depth > 0 and all(
            is_plain_data(member, depth - 1) for member in members[: LIMITS.max_layer_count]
        )
    return value is None or isinstance(value, (SymbolicInt, float, str, bool))


def are_same_arrays(vm: Interpreter, first: Value, second: Value) -> bool:
    """Return whether two items, such as minibatches, are arrays or tuples of arrays with equal shapes."""
    if (
        type(first) is tuple
        and type(second) is tuple
        and 0 < len(first) == len(second) <= LIMITS.max_layer_count
    ):
        return all(
            type(a) is not tuple and are_same_arrays(vm, a, b) for a, b in zip(first, second, strict=True)
        )
    return type(first) is type(second) is Array and vm.joiner.is_subsumed_by(first, second, allocate_id())


def invalidate_skipped_writes(vm: Interpreter, changes: Changes) -> None:
    """Make unknown all that further iterations, like the one that made `changes`, would write."""
    reason = "iterations of a loop that sets it were skipped"
    for owner, key, _, new in changes.values():
        if isinstance(new, Items):
            vm.heap.write(owner, key, create_unknown_items(vm.site, reason))
        elif isinstance(owner, Dict):  # another iteration may write any other key
            for other_key in (*owner, UNLISTED_VALUES):
                vm.heap.write(owner, other_key, vm.unknown(reason))
            vm.heap.write(owner, LENGTH, vm.create_unknown_dim())
        elif isinstance(owner, (Scope, Instance)):
            vm.heap.write(owner, key, vm.unknown(reason))
