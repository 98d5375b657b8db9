"""Records the effects of costly calls, and replays them for equivalent calls from the same site."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

from shapelint.interp.effects import get_effects
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.memoization.copying import Copier
from shapelint.interp.memoization.fingerprint import Fingerprint, NotMemoizableError
from shapelint.interp.protocols import Keywords
from shapelint.ir.nodes import FunctionDef
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array
from shapelint.values.heap import Checkpoint, HeapObject, Value
from shapelint.values.objects import Function, Scope

RETRY_INTERVAL = 16  # after that many misses, two calls in this many are looked up


class _Effects(NamedTuple):
    """What a call returned and wrote."""

    slots: list[tuple[int, object]]  # each written object, by its index in the inputs, with the key
    description: tuple[list[object], list[object]]  # the fingerprint of `values`
    values: tuple[Value, ...]  # the result, and then the value of each slot


class _RecordedCall(NamedTuple):
    inputs: Fingerprint
    effects: _Effects
    start_time: int
    steps: int
    operation_count: int
    may_raise: bool
    irrelevant_scalars: frozenset[int]  # the indices at which calls have differed and had the same effects


class CallMemo:
    """The recorded calls of one function in one entry point."""

    def __init__(self, vm: Interpreter) -> None:
        self._vm = vm
        self._callees: dict[FunctionDef, Function] = {}  # all that its calls have run
        self._globals: dict[tuple[int, str], Scope] = {}  # what those may read, by scope id and name
        self._calls: dict[tuple[object, ...], _RecordedCall] = {}
        self._miss_count = 0

    def call(
        self, function: Function, args: list[Value], kwargs: Keywords, run: Callable[[], Value]
    ) -> Value:
        """Return `run()`, which calls `function`, or else replay an equivalent earlier call."""
        self._miss_count += 1
        if self._miss_count > LIMITS.max_consecutive_misses and self._miss_count % RETRY_INTERVAL > 1:
            return run()
        inputs = self._describe_inputs(function, [*args, *kwargs.values()])
        if inputs is None:
            self._miss_count += LIMITS.max_consecutive_misses
            return run()
        vm, events = self._vm, self._vm.events
        key = vm.site, bool(vm.context.error_suppression_depth), len(args), tuple(kwargs), *inputs.structure
        earlier = self._calls.get(key)
        differences = inputs.compare_scalars(earlier.inputs) if earlier else frozenset()
        if earlier and differences <= earlier.irrelevant_scalars:
            self._miss_count = 0
            return self._replay_call(earlier, inputs)

        checkpoint, steps, log_position = vm.mark(), vm.budget.steps, len(vm.state.call_log)
        error_count, novelty_count = len(events.shape_errors), events.novelty_count
        operation_count, may_raise_count = events.operation_count, events.may_raise_count
        array_flags = _get_array_flags(inputs)
        result = run()
        is_repeatable = (
            not self._add_callees([function, *vm.state.call_log[log_position:]])
            and array_flags == _get_array_flags(inputs)
            and all(event.declaration for event in events.shape_errors[error_count:])
        )
        if is_repeatable and (effects := _capture_effects(vm, inputs, checkpoint, result)):
            irrelevant_scalars = frozenset[int]()
            if earlier and earlier.effects[:2] == effects[:2] and events.novelty_count == novelty_count:
                irrelevant_scalars = earlier.irrelevant_scalars | differences
            self._calls[key] = _RecordedCall(
                inputs,
                effects,
                checkpoint.time,
                vm.budget.steps - steps,
                events.operation_count - operation_count,
                events.may_raise_count > may_raise_count,
                irrelevant_scalars,
            )
        return result

    def _describe_inputs(self, function: Function, arguments: list[Value]) -> Fingerprint | None:
        """Return the fingerprint of all that a call of `function` may read, or None if it is too large."""
        state = self._vm.state
        inputs = Fingerprint(
            self._vm, LIMITS.max_values_per_step * state.call_histories[function.node].last_cost
        )
        variables = (scope.get(name) for (_, name), scope in self._globals.items())
        defaults = (value for callee in self._callees.values() for value in callee.defaults.values())
        try:
            inputs.add_values(
                [function, *arguments, *variables, *defaults, state.file_system, state.library_variables]
            )
        except NotMemoizableError:
            return None
        return inputs

    def _add_callees(self, callees: Iterable[Function]) -> bool:
        """Return whether one of `callees` reads a global variable that earlier fingerprints left out."""
        global_count = len(self._globals)
        for callee in callees:
            if callee.node not in self._callees:
                self._callees[callee.node] = callee
                scope = callee.scope.module.scope
                for name in sorted(get_effects(callee.node).read_names):
                    if name in scope:
                        self._globals[scope.allocation_id, name] = scope
        return len(self._globals) > global_count

    def _replay_call(self, call: _RecordedCall, inputs: Fingerprint) -> Value:
        vm = self._vm
        copier = Copier(vm, call.inputs.map_to(inputs), call.start_time)
        result, *values = map(copier.copy_value, call.effects.values)
        for (index, key), value in zip(call.effects.slots, values, strict=True):
            vm.heap.write(cast("HeapObject", inputs.references[index]), key, value)
        vm.state.call_log.extend(self._callees.values())
        vm.budget.charge_skipped(call.steps)
        vm.events.record_replay(call.operation_count, call.may_raise)
        if call.operation_count:
            vm.budget.record_progress()
        return result


def _get_array_flags(inputs: Fingerprint) -> list[tuple[bool, bool]]:
    """Return the state of each array in `inputs` that a store changes without a write to the heap."""
    return [
        (array.depends_on_input, array.has_known_elements)
        for array in inputs.references
        if type(array) is Array and array.shape != ()
    ]


def _capture_effects(
    vm: Interpreter, inputs: Fingerprint, checkpoint: Checkpoint, result: Value
) -> _Effects | None:
    """Return a snapshot of `result` and of the writes since `checkpoint`, or None if it cannot be made."""
    slots, values = [], [result]
    for owner, key, old, new in vm.heap.changes(checkpoint).values():
        if old is new or (owner is vm.bindings and getattr(key, "allocation_id", 0) > checkpoint.time):
            continue
        index = inputs.get_index(owner)
        if index is None:
            return None
        slots.append((index, key))
        values.append(new)
    outputs = inputs.create_extension()
    try:
        outputs.add_values(values)
        snapshot = tuple(map(Copier(vm, inputs.map_to(inputs), checkpoint.time).copy_value, values))
    except NotMemoizableError:
        return None
    return _Effects(slots, (outputs.structure, outputs.scalars), snapshot)
