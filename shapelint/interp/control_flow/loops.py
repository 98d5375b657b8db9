"""Chooses which iterations of a loop to run.

A loop over layers is unrolled. Any other runs its first iteration concretely, and then symbolic iterations
until its shapes repeat. If its index slices an array, the last iteration runs concretely too, since its
minibatch may be short. A loop that has once proved stationary needs only one iteration from then on, so the
cost of nested loops is the sum of their depths and not the product. In a long run, a costly loop that has
run before gets one symbolic iteration.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from shapelint.dims.dim import LoopUse, SymbolicInt
from shapelint.dims.poly import IntExpr, allocate_id
from shapelint.interp.containers.iterables import create_symbolic_index
from shapelint.interp.control_flow.iteration_effects import (
    adds_entry,
    appends_object,
    are_same_arrays,
    grows_list,
    invalidate_skipped_writes,
    is_number,
    is_plain_data,
    may_select_list,
    stores_object,
)
from shapelint.interp.control_flow.widening import Widener, run_and_record
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.state import LoopHistory
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array
from shapelint.values.containers import Dict, Items, IterableValue, List
from shapelint.values.heap import ABSENT, Changes, Value
from shapelint.values.objects import Instance


def run_for_loop(vm: Interpreter, iterable: IterableValue, body: Callable[[Value], bool]) -> bool:
    """Run `body` on the items of `iterable`. Return whether the loop can run to its end."""
    count = vm.value(iterable.length)
    return (count is not None and count <= 0) or _ForLoop(vm, iterable, body, count).run()


class _Iteration(NamedTuple):
    item: Value
    changes: Changes
    start_time: int
    cost: int  # in steps
    is_repetition: bool  # it was costly, and ran no new statement and no operation on new shapes
    has_new_statement: bool


class _ForLoop:
    """One execution of a `for` loop or a comprehension."""

    def __init__(
        self, vm: Interpreter, iterable: IterableValue, body: Callable[[Value], bool], count: int | None
    ) -> None:
        self._vm, self._iterable, self._body, self._count = vm, iterable, body, count
        self._site, self._use, self._start_steps = vm.site, LoopUse(), vm.budget.steps

    def run(self) -> bool:
        vm, count, length, use = self._vm, self._count, self._iterable.length, self._use
        if count == 1:
            return self._run_body(SymbolicInt(0))
        history = _get_history(vm, self._site, count)
        may_abridge = vm.state.may_abridge_loop.get(self._site)
        is_abridged = may_abridge and vm.budget.is_long_run and not vm.unrolls_layer_loops
        is_symbolic = (history.is_stationary or is_abridged) and not self._iterable.is_mixed
        steps, novelty_count = vm.budget.steps, vm.events.novelty_count
        first = self._run_iteration(
            self._get_item(create_symbolic_index(length, vm) if is_symbolic else SymbolicInt(0))
        )
        if first is None:
            return False
        visit_count = _count_visit(vm, history)
        vm.state.may_abridge_loop[self._site] = may_abridge is not False and not (
            use.keyed or first.cost < LIMITS.min_abridged_iteration_steps or appends_object(first.changes)
        )
        if (
            vm.unrolls_layer_loops
            and count
            and not is_symbolic
            and visit_count == 1
            and self._is_over_layers(count, first)
        ):
            return all(self._run_body(SymbolicInt(index)) for index in range(1, count))
        if not is_symbolic and self._skip_remainder(first, length.size - 1 if history.is_linear else None):
            return True
        if count and not is_symbolic and self._should_unroll(count, first, visit_count):
            return self._unroll(count, first)
        widener = Widener(vm, first.changes, first.start_time)
        if is_symbolic and widener.extrapolate(length.size - 1 if history.is_linear else None):
            return True
        if is_symbolic and is_abridged and not first.has_new_statement:
            widener.join_first_iteration()
            return True
        runs_last = (
            count is not None and use.sliced and (visit_count == 1 or use.keyed or grows_list(first.changes))
        )
        index = create_symbolic_index(length, vm, 1, runs_last)
        if not widener.reach_fixpoint(lambda: self._run_body(index), length.size - 1 - runs_last):
            return False
        is_repetition = (
            vm.events.novelty_count == novelty_count and vm.budget.steps - steps > LIMITS.keyed_unroll_steps
        )
        history.is_stationary = (widener.is_stationary or is_repetition) and not use.mixed
        history.is_linear = widener.is_linear
        return count is None or not runs_last or self._run_body(SymbolicInt(count - 1))

    def _get_item(self, index: SymbolicInt) -> Value:
        self._vm.site = self._site
        self._vm.budget.spend(1)
        return self._iterable.at(SymbolicInt(index.size, self._site, "", (self._use,)))

    def _run_body(self, index: SymbolicInt) -> bool:
        return self._body(self._get_item(index))

    def _run_iteration(self, item: Value) -> _Iteration | None:
        """Run the body on `item`. Return None if control left the loop."""
        vm = self._vm
        start_time, steps, novelty_count = allocate_id(), vm.budget.steps, vm.events.novelty_count
        statement_count = len(vm.events.executed)
        changes = run_and_record(vm, partial(self._body, item))
        cost = vm.budget.steps - steps + 1
        is_repetition = (
            cost >= LIMITS.min_skipped_iteration_steps and vm.events.novelty_count == novelty_count
        )
        return (
            None
            if changes is None
            else _Iteration(
                item, changes, start_time, cost, is_repetition, len(vm.events.executed) > statement_count
            )
        )

    def _skip_remainder(self, iteration: _Iteration, count: IntExpr | None) -> bool:
        """Extrapolate `count` more iterations if `iteration` was a repetition. Return whether it was."""
        vm, use, changes = self._vm, self._use, iteration.changes
        if not iteration.is_repetition or use.keyed or use.sliced or not is_plain_data(iteration.item):
            return False
        if self._iterable.is_mixed and grows_list(changes):
            return False  # each item may select a list of its own
        if adds_entry(changes):
            return False
        widener = Widener(vm, changes, iteration.start_time)
        if not widener.extrapolate(count):
            if self._iterable.is_mixed or iteration.cost < LIMITS.min_joined_iteration_steps:
                return False
            widener.join_first_iteration()
        if self._iterable.is_mixed:
            self._record_skipped_iterations()
        return True

    def _abandon_sweep(self, iteration: _Iteration) -> bool:
        """End the loop after `iteration` if it is a sweep past its budget. Return whether it is."""
        vm, changes = self._vm, iteration.changes
        if vm.budget.steps - self._start_steps <= LIMITS.max_sweep_steps or vm.unrolls_layer_loops:
            return False
        if iteration.has_new_statement or may_select_list(vm, changes):
            return False
        # A skipped layer would keep the activations of an earlier batch.
        stores_activation = stores_object(changes) or (
            appends_object(changes) and (self._count or 0) <= LIMITS.max_listed_layers
        )
        if stores_activation and (self._use.keyed or not is_plain_data(iteration.item)):
            return False
        invalidate_skipped_writes(vm, changes)
        self._record_skipped_iterations()
        return True

    def _record_skipped_iterations(self) -> None:
        if self._site is not None:
            self._vm.events.record_unchecked(
                self._site, "an iteration repeated earlier code, so the rest were skipped"
            )

    def _unroll(self, count: int, first: _Iteration) -> bool:
        """Run the iterations after `first`, less costly ones that would repeat the one before."""
        if self._abandon_sweep(first):
            return True
        if first.cost < LIMITS.min_skipped_iteration_steps or count <= 2:
            return all(self._run_body(SymbolicInt(index)) for index in range(1, count))
        vm = self._vm
        repeated_item: Value = ABSENT
        for index in range(1, count - 1):
            item = self._get_item(SymbolicInt(index))
            if are_same_arrays(vm, repeated_item, item):
                continue
            iteration = self._run_iteration(item)
            if iteration is None:
                return False
            if self._skip_remainder(iteration, None) or self._abandon_sweep(iteration):
                return True
            is_repetition = (
                iteration.is_repetition and not self._use.keyed and are_same_arrays(vm, item, item)
            )
            if is_repetition and Widener(vm, iteration.changes, iteration.start_time).extrapolate(None):
                repeated_item = item
        return self._run_body(SymbolicInt(count - 1))

    def _is_over_layers(self, count: int, first: _Iteration) -> bool:
        """Return whether the loop visits, selects or creates objects, rather than examples or epochs."""
        added = [
            new.members[-1] if isinstance(new, Items) and new.members else new
            for owner, _, _, new in first.changes.values()
            if isinstance(owner, (List, Dict))
        ]
        items = first.item if type(first.item) is tuple else (first.item,)
        creates_layer = any(
            isinstance(value, (Instance, Dict)) or (isinstance(value, Array) and value.is_initial_value)
            for value in added
        )
        visits_layer = self._use.keyed or any(isinstance(item, (Instance, Dict)) for item in items)
        return count <= LIMITS.max_unrolled_layers and (creates_layer or visits_layer)

    def _should_unroll(self, count: int, first: _Iteration, visit_count: int) -> bool:
        use, total_cost = self._use, count * first.cost
        if count <= 2 or (use.mixed and count <= LIMITS.max_list_items):
            return True
        if self._iterable.is_mixed and count <= LIMITS.max_list_items:
            return (
                count <= LIMITS.max_layer_count
                or total_cost <= LIMITS.mixed_unroll_steps
                or not is_plain_data(first.item)
            )
        limit = LIMITS.keyed_unroll_steps if use.keyed else LIMITS.plain_unroll_steps // visit_count
        for _, _, old, new in first.changes.values() if count <= LIMITS.max_layer_count else ():
            if isinstance(old, Items) and isinstance(new, Items) and old.length.size != new.length.size:
                if len(new.members) < len(old.members) or not is_number(new.members[-1]):
                    limit = max(limit, LIMITS.keyed_unroll_steps)
            elif type(old) is type(new) is SymbolicInt and not new.loops and old.size != new.size:
                limit = max(limit, LIMITS.counting_unroll_steps // visit_count)
        return total_cost <= limit


def run_while_loop(vm: Interpreter, test: Callable[[], bool | None], body: Callable[[], bool]) -> bool:
    """Run a `while` loop. Return whether `test` can end it."""
    history = _get_history(vm, vm.site, None)
    visit_count = _count_visit(vm, history)
    steps, iteration_count, use = vm.budget.steps, 0, LoopUse()
    statement_count = len(vm.events.executed)
    exit_count, novelty_count = _count_pending_jumps(vm), vm.events.novelty_count
    truth_value = test()
    while True:
        if truth_value is False:
            return True
        vm.budget.spend(1)
        start_time = allocate_id()
        changes = run_and_record(vm, body)
        if changes is None:
            return truth_value is None
        iteration_count += 1
        for owner, key, old, new in changes.values() if iteration_count == 1 else ():
            if isinstance(new, SymbolicInt) and isinstance(old, SymbolicInt) and old.size != new.size:
                vm.heap.write(owner, key, SymbolicInt(new.size, new.site, "", (*new.loops, use)))
        truth_value = test()
        if use.keyed or grows_list(changes):
            limit = LIMITS.keyed_unroll_steps
        else:
            limit = (
                0
                if use.sliced
                else LIMITS.plain_unroll_steps * (1 if iteration_count > 1 else 8) // visit_count
            )
        is_too_long = vm.budget.steps - steps > limit or iteration_count >= 4 * LIMITS.max_layer_count
        if truth_value is None or (truth_value and (is_too_long or _count_pending_jumps(vm) > exit_count)):
            break
    widener = Widener(vm, changes, start_time)
    can_end = truth_value is None

    def has_exit() -> bool:
        return can_end or _count_pending_jumps(vm) > exit_count

    is_costly = vm.budget.steps - steps >= LIMITS.min_skipped_iteration_steps
    is_repetition = is_costly and vm.events.novelty_count == novelty_count
    if (history.is_stationary or is_repetition) and has_exit() and widener.extrapolate(None):
        return can_end or history.is_stationary
    if can_end and is_costly and vm.budget.is_long_run and len(vm.events.executed) == statement_count:
        widener.join_first_iteration()
        return True

    def run_iteration() -> bool:
        nonlocal can_end
        truth_value = test()
        can_end = can_end or truth_value is not True
        return truth_value is False or body()

    widener.reach_fixpoint(run_iteration, None, has_exit)
    history.is_stationary = widener.is_stationary
    return can_end


def _get_history(vm: Interpreter, site: Node | None, count: int | None) -> LoopHistory:
    histories = vm.state.loop_histories
    if (site, count) not in histories:
        histories[site, count] = LoopHistory()
    return histories[site, count]


def _count_visit(vm: Interpreter, history: LoopHistory) -> int:
    """Count one execution of a loop, and return how many there were with the current call stack."""
    call_sites, call = [], vm.call
    while call is not None:
        call_sites.append(call.site)
        call = call.caller
    key = tuple(call_sites)
    history.visit_counts[key] += 1
    return history.visit_counts[key]


def _count_pending_jumps(vm: Interpreter) -> int:
    """Return how many paths have left for a `break` or `return` under an undecided condition."""
    return sum(len(target.incoming_states) for target in vm.context.frame.jump_targets)
