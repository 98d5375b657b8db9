"""Applies a write of the interpreted program to its target and to every object that may be the target."""

from shapelint.interp.budget import Budget
from shapelint.interp.state import State
from shapelint.ops.context import ShapeContext
from shapelint.values.arrays import Unknown
from shapelint.values.containers import LENGTH, UNLISTED_VALUES, Dict
from shapelint.values.heap import ABSENT, HeapObject, Value
from shapelint.values.objects import PARTIAL, External, Imported, Instance, Module, Scope


class AliasWriter:
    def __init__(self, cx: ShapeContext, state: State, budget: Budget) -> None:
        self._cx, self._state, self._budget = cx, state, budget

    def write(self, target: HeapObject | Unknown, key: object, value: Value) -> None:
        """Set `key` of `target` to `value`, and join `value` into that entry of each possible alias."""
        cx, aliases = self._cx, target.may_alias
        if not isinstance(target, Unknown):
            cx.heap.write(target, key, value)
            aliases += cx.joiner.covers.get(target.allocation_id, ())
            if target.allocation_id in self._state.attribute_dicts:
                cx.heap.write(self._state.attribute_dicts[target.allocation_id], key, value)
        if not aliases:
            return
        self._budget.charge(len(aliases) // 4)
        for alias in aliases:
            if type(alias) is type(target) is Dict and key not in alias and key is not LENGTH:
                self._join_into(alias, UNLISTED_VALUES, value)  # it may still lack the key
                cx.heap.write(alias, LENGTH, cx.create_unknown_dim())
            elif type(target) is Dict and isinstance(alias, (Instance, Scope)):
                self._write_attribute(alias, key, value, is_only_alias=len(target.may_alias) == 1)
            elif type(alias) is type(target) or (isinstance(target, Unknown) and isinstance(alias, Instance)):
                self._join_into(alias, key, value)

    def _write_attribute(self, owner: HeapObject, key: object, value: Value, is_only_alias: bool) -> None:
        """Apply to `owner` a write to its `__dict__`, or to `globals()`."""
        if isinstance(key, str) and is_only_alias:
            self.write(owner, key, value)
        elif isinstance(key, str):
            self._join_into(owner, key, value)
        elif isinstance(owner, Instance):
            self._cx.heap.write(owner, PARTIAL, True)
        elif key is UNLISTED_VALUES:  # any variable may be replaced, except the imports
            for name in [n for n, old in owner.items() if not isinstance(old, (External, Imported, Module))]:
                if name not in ("__name__", "__file__"):
                    self._join_into(owner, name, value)

    def _join_into(self, owner: HeapObject, key: object, value: Value) -> None:
        self._cx.heap.write(owner, key, self._cx.joiner.join(owner.get(key, ABSENT), value))
