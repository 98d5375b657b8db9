"""Decides how far a call of one of the program's functions is interpreted.

A call into another module is abandoned if it goes too long without an array operation. A function that has
used many steps on plain data alone, such as a hash or a tokenizer, is no longer interpreted. One that has
used many steps on arrays is memoized.
"""

from collections.abc import Callable
from functools import partial

from shapelint.interp.budget import OutOfBudgetError
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.interp.protocols import Keywords
from shapelint.interp.state import CallHistory
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array
from shapelint.values.containers import Dict, List
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Function, Instance, OptionalValue, Partial
lazy from shapelint.interp.memoization.memoizer import CallMemo


def run_or_skip_call(
    vm: Interpreter, function: Function, args: list[Value], kwargs: Keywords, call: Callable[[], Value]
) -> Value:
    """Return the result of `call`, or ABSENT if it is abandoned, in which case it has changed nothing."""
    history = vm.state.call_histories[function.node]
    vm.state.call_log.append(function)
    call = partial(_measure_call, vm, history, call)
    if history.uses_arrays:
        is_costly = (
            history.steps >= LIMITS.min_memoized_steps and history.last_cost >= LIMITS.min_memoized_call_steps
        )
        if is_costly and not vm.unrolls_layer_loops:
            if function.node not in vm.state.call_memos:
                vm.state.call_memos[function.node] = CallMemo(vm)
            call = partial(vm.state.call_memos[function.node].call, function, args, kwargs, call)
        return _limit_cross_module_call(vm, function, call)
    arguments = _find_plain_objects(args) if history.steps > LIMITS.max_plain_data_steps else None
    if arguments is not None and history.changes_only_arguments:
        invalidate_reachable(vm, args)
        vm.events.record_may_raise()
        return vm.unknown(f"`{function.node.name}` handles no array, so its later calls are not interpreted")
    checkpoint = None if arguments is None else vm.mark()
    operation_count = vm.events.operation_count
    result = _limit_cross_module_call(vm, function, call)
    history.uses_arrays |= vm.events.operation_count > operation_count
    if checkpoint is not None and arguments is not None:
        owners = {
            owner.allocation_id
            for owner, *_ in vm.heap.changes(checkpoint).values()
            if owner is not vm.bindings
        }
        history.changes_only_arguments = owners <= arguments and _find_plain_objects([result]) is not None
        history.uses_arrays |= not history.changes_only_arguments
    return result


def _find_plain_objects(values: list[Value]) -> set[int] | None:
    """Return the ids of the objects that `values` reach, or None if they reach an array or a function."""
    found: set[int] = set()
    pending = list(values)
    for value in pending:
        if isinstance(value, (Function, Partial)) or (isinstance(value, Array) and value.shape != ()):
            return None
        if isinstance(value, (List, Dict, Instance)) and value.allocation_id not in found:
            found.add(value.allocation_id)
            pending += value.content.members if isinstance(value, List) else value.values()
        elif isinstance(value, OptionalValue):
            pending.append(value.value)
        elif type(value) is tuple:
            pending += value
        if len(found) > LIMITS.max_plain_data_objects or len(pending) > LIMITS.max_nested_elements:
            return None
    return found


def _limit_cross_module_call(vm: Interpreter, function: Function, call: Callable[[], Value]) -> Value:
    if function.scope.module is vm.main or vm.budget.cross_module_step_limit:
        return call()
    site = vm.site or function.node
    if function.node not in vm.budget.over_budget_functions:
        checkpoint, error_count = vm.mark(), len(vm.events.shape_errors)
        is_incidental = vm.context.in_synthetic_entry or vm.context.in_import_or_decorator
        step_limit = (
            LIMITS.synthetic_cross_module_steps if is_incidental else LIMITS.script_cross_module_steps
        )
        try:
            with vm.budget.enter_cross_module_call(step_limit):
                return call()
        except OutOfBudgetError:
            if vm.budget.steps > vm.budget.step_limit:
                raise
            vm.heap.roll_back(checkpoint)
            del vm.events.shape_errors[error_count:]
            vm.budget.over_budget_functions.add(function.node)
    vm.events.record_unchecked(
        site, f"the call of `{function.node.name}` reached the step limit for another module"
    )
    return ABSENT


def _measure_call(vm: Interpreter, history: CallHistory, call: Callable[[], Value]) -> Value:
    steps = vm.budget.steps
    result = call()
    history.last_cost = vm.budget.steps - steps
    if history.last_cost >= LIMITS.min_skipped_call_steps:
        history.steps += history.last_cost
    return result
