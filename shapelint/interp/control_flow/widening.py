"""Generalizes what one iteration of a loop changed to any number of iterations.

Each int and list length that an iteration changed becomes an induction variable, a symbol. What a symbolic
iteration adds to that symbol is its step, from which its final value follows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr, Kind, Symbol, allocate_id, get_bounds, get_symbols
from shapelint.interp.containers.sequences import join_members, summarize_unordered
from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, create_scalar
from shapelint.values.containers import IndexedStr, Items, UnknownStr
from shapelint.values.heap import ABSENT, Change, Changes, HeapObject, Value


@dataclass(slots=True)
class InductionVariable:
    """An int, or a list's length, that is a symbol during the symbolic iterations."""

    owner: HeapObject
    key: object
    start: Value
    symbol: Symbol
    placeholder: Value = None  # the value at the start of a symbolic iteration
    step: IntExpr | None = None
    is_linear: bool = True  # every iteration adds the same `step`


def run_and_record(vm: Interpreter, run_iteration: Callable[[], bool]) -> Changes | None:
    """Run one iteration and return its changes to the heap, or None if control left the loop."""
    checkpoint = vm.mark()
    if not run_iteration():
        return None
    changes = vm.heap.changes(checkpoint)
    vm.heap.compact(checkpoint, changes)
    return changes


class Widener:
    """The symbolic iterations of one execution of a loop."""

    def __init__(self, vm: Interpreter, changes: Changes, start_time: int) -> None:
        """`changes` are those of the last iteration that ran, which began at `start_time`."""
        self._vm, self._first_changes, self._start_time = vm, changes, start_time
        self._variables = [variable for change in changes.values() if (variable := _widen_value(vm, change))]
        self.is_stationary = False  # the first symbolic iteration did nothing that `changes` do not show
        self.is_linear = False  # and it added to each induction variable what the iteration before did

    def reach_fixpoint(
        self,
        run_iteration: Callable[[], bool],
        count: IntExpr | None,
        can_end: Callable[[], bool] = lambda: True,
    ) -> bool:
        """Stand for `count` more iterations. Return False if control left the loop.

        Once `can_end()` holds, a costly iteration that shows nothing new is the last.
        """
        vm, variables = self._vm, self._variables
        vm.state.induction_symbols.update(variable.symbol for variable in variables)
        try:
            for attempt in range(LIMITS.max_widenings):
                for variable in variables:
                    _install_placeholder(vm, variable)
                start_time, steps, novelty_count = allocate_id(), vm.budget.steps, vm.events.novelty_count
                changes = run_and_record(vm, run_iteration)
                if changes is None:
                    return False
                for variable in variables:
                    _measure_step(
                        variable,
                        variable.owner.get(variable.key),
                        variable.symbol.size,
                        variables[0].symbol.allocation_id,
                    )
                if self._join_changes(changes, start_time, give_up=attempt >= 2):
                    self.is_stationary = not attempt and self._is_like_first_iteration(changes)
                    self.is_linear = all(map(self._has_constant_step, variables))
                    break
                is_costly = vm.budget.steps - steps >= LIMITS.min_skipped_iteration_steps
                if is_costly and vm.events.novelty_count == novelty_count and can_end():
                    break
        finally:
            vm.state.induction_symbols.difference_update(variable.symbol for variable in variables)
        for variable in variables:
            _write_final_value(vm, variable, count)
        return True

    def extrapolate(self, count: IntExpr | None) -> bool:
        """Stand for `count` more iterations without running one, if the last changed no shape."""
        vm, changes = self._vm, self._first_changes
        induction_keys = {(variable.owner.allocation_id, variable.key) for variable in self._variables}
        for slot, change in changes.items():
            _, _, old, new = change
            is_widened = slot in induction_keys or isinstance(new, (float, str))
            if (
                not (is_widened or old is None)
                and _is_moving(vm, change, self._start_time)
                and not _has_same_nominal_shape(vm, old, new)
            ):
                return False
        self._write_final_values(count)
        return True

    def join_first_iteration(self) -> None:
        """Stand for any number of further iterations by joining the states before and after the last."""
        changes = self._first_changes
        induction_keys = {(variable.owner.allocation_id, variable.key) for variable in self._variables}
        others = {
            slot: change
            for slot, change in changes.items()
            if slot not in induction_keys
            and change[2] is not None
            and not isinstance(change[3], (float, str))
        }
        self._join_changes(others, self._start_time, give_up=False)
        self._write_final_values(None)

    def _write_final_values(self, count: IntExpr | None) -> None:
        vm, changes = self._vm, self._first_changes
        for variable in self._variables:
            old_size = _get_size(changes[variable.owner.allocation_id, variable.key][2])
            if isinstance(variable.start, SymbolicInt) and variable.start.loops:
                continue  # it already depends on the symbolic index
            _measure_step(variable, variable.start, old_size, self._start_time)
            _install_placeholder(vm, variable)
            variable.placeholder = None
            _write_final_value(vm, variable, count)

    def _join_changes(self, changes: Changes, start_time: int, give_up: bool) -> bool:
        """Widen each value that `changes` moved. Return whether another iteration would show nothing new."""
        vm, is_fixpoint = self._vm, True
        for slot, change in changes.items():
            if _is_moving(vm, change, start_time):
                owner, key, old, new = change
                vm.heap.write(
                    owner, key, _create_unknown_like(vm, new) if give_up else vm.joiner.join(old, new)
                )
                is_fixpoint = is_fixpoint and (
                    self._is_temporary(slot) or _has_same_nominal_shape(vm, old, new)
                )
        return is_fixpoint

    def _has_constant_step(self, variable: InductionVariable) -> bool:
        old = self._first_changes[variable.owner.allocation_id, variable.key][2]
        if isinstance(variable.start, SymbolicInt) and variable.start.loops:
            return True  # computed from the loop index, not accumulated
        old_size, size = _get_size(old), _get_size(variable.start)
        return (
            variable.is_linear
            and old_size is not None
            and size is not None
            and variable.step == size - old_size
        )

    def _is_temporary(self, slot: tuple[int, object]) -> bool:
        """Return whether the first iteration created the variable, and so writes it before reading it."""
        change = self._first_changes.get(slot)
        return change is not None and change[2] is ABSENT

    def _is_like_first_iteration(self, changes: Changes) -> bool:
        """Return whether `changes` touch no variable that the first iteration left alone."""
        return all(
            slot in self._first_changes
            or old is ABSENT
            or not _is_moving(self._vm, (owner, key, old, new), 0)
            for slot, (owner, key, old, new) in changes.items()
        )


def _is_moving(vm: Interpreter, change: Change, start_time: int) -> bool:
    owner, _, old, new = change
    if owner is vm.bindings or old is ABSENT or new is ABSENT:
        return False
    return not vm.joiner.is_subsumed_by(old, new, start_time)


def _has_same_nominal_shape(vm: Interpreter, old: Value, new: Value) -> bool:
    """Return whether two arrays or sizes are equal once each minibatch is full."""
    if type(old) is SymbolicInt and type(new) is SymbolicInt:
        return vm.constraints.nominal_value(old.size) == vm.constraints.nominal_value(new.size)
    if type(old) is Array and type(new) is Array:
        old, new = vm.shape(old), vm.shape(new)
    return (
        type(old) is tuple
        and type(new) is tuple
        and len(old) == len(new)
        and all(
            a is b or (type(a) is not tuple and _has_same_nominal_shape(vm, a, b))
            for a, b in zip(old, new, strict=True)
        )
    )


def _create_unknown_like(vm: Interpreter, value: Value) -> Value:
    unknown = vm.unknown("it changes in every iteration of a loop")
    return summarize_unordered(vm, (unknown,), None) if isinstance(value, Items) else unknown


def _widen_value(vm: Interpreter, change: Change) -> InductionVariable | None:
    """Replace a changed float or string by an unknown one, or return the variable for an int or a list."""
    owner, key, old, new = change
    if owner is vm.bindings:
        return None
    if isinstance(new, SymbolicInt) and (
        new.loops or (isinstance(old, SymbolicInt) and old.size != new.size)
    ):
        decreases = isinstance(old, SymbolicInt) and not new.loops and vm.constraints.less(new.size, old.size)
        low = 0 if not decreases and get_bounds(new.size)[0] >= 0 else -inf
        return InductionVariable(owner, key, new, Symbol(Kind.VARYING, new.name, new.site, low))
    if isinstance(new, Items) and isinstance(old, Items) and old.length.size != new.length.size:
        grows = vm.constraints.less(old.length.size, new.length.size)
        low = max(get_bounds(new.length.size)[0], 0) if grows else 0
        return InductionVariable(owner, key, new, Symbol(Kind.VARYING, "", vm.site, low))
    if isinstance(new, float) and old is not ABSENT and old != new:
        vm.heap.write(owner, key, create_scalar())
    elif isinstance(new, IndexedStr) or (isinstance(new, str) and isinstance(old, str) and old != new):
        vm.heap.write(owner, key, UnknownStr())
    return None


def _install_placeholder(vm: Interpreter, variable: InductionVariable) -> None:
    value = variable.owner.get(variable.key)
    size = SymbolicInt(variable.symbol.size, variable.symbol.site)
    if isinstance(value, Items):
        if not value.is_exact:
            each = join_members(vm, (value.each, *value.tail))
            variable.placeholder = Items(value.head, each, value.tail, size)
        elif variable.symbol.low:
            variable.placeholder = Items(value.head, value.head[-1], (), size)
        else:
            variable.placeholder = summarize_unordered(vm, value.head, size.size)
    elif isinstance(value, SymbolicInt) and (variable.is_linear or value is variable.start):
        variable.placeholder = size
    else:
        return
    vm.heap.write(variable.owner, variable.key, variable.placeholder)


def _get_size(value: Value) -> IntExpr | None:
    """Return the value of an int, or the length of a list."""
    dim = value.length if isinstance(value, Items) else value
    return dim.size if isinstance(dim, SymbolicInt) else None


def _measure_step(variable: InductionVariable, new: Value, old_size: IntExpr | None, start_time: int) -> None:
    """Record the step from `old_size` to `new`. A symbol newer than `start_time` makes it nonlinear."""
    size = _get_size(new)
    step = None if size is None or old_size is None else size - old_size
    if (
        step is None
        or any(
            symbol.allocation_id >= start_time or symbol.kind is Kind.VARYING for symbol in get_symbols(step)
        )
        or variable.step not in (None, step)
    ):
        variable.is_linear = False
    variable.step = step


def _write_final_value(vm: Interpreter, variable: InductionVariable, count: IntExpr | None) -> None:
    owner, key = variable.owner, variable.key
    value, start = owner.get(key), _get_size(variable.start)
    if value is variable.placeholder and variable.is_linear:
        vm.heap.write(owner, key, variable.start)  # only the first iteration changed it
        return
    final = None
    if variable.is_linear and count is not None and variable.step is not None and start is not None:
        final = SymbolicInt(start + variable.step * count, vm.site)
    if isinstance(value, Items) and not value.is_exact:
        # Without a count, a new symbol: the old one would tie this length to the other variables.
        length = final or SymbolicInt(Symbol(Kind.VARYING, "", vm.site, variable.symbol.low).size, vm.site)
        vm.heap.write(
            owner, key, Items(value.head, join_members(vm, (value.each, *value.tail)), value.tail, length)
        )
    elif final is not None and isinstance(value, SymbolicInt):
        vm.heap.write(owner, key, final)
