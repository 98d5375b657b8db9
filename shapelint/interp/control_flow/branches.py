"""Running alternatives from one state, and joining the states in which they end."""

from collections.abc import Callable, Iterable
from functools import partial

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import Poly, Symbol
from shapelint.interp.call_context import JumpTarget
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.values.arrays import MutableShape, UnrankedShape
from shapelint.values.containers import LENGTH, UNLISTED_VALUES, Dict
from shapelint.values.heap import ABSENT, Changes, Checkpoint, HeapObject, Value
from shapelint.values.objects import Instance, Property, Scope, find_class_member

# Returns the value that a path ends with, or ABSENT if the path jumped elsewhere.
Path = Callable[[], Value]

# The kind of a JumpTarget that marks a suspended generator, whose other paths have yet to run.
YIELD = "yield"
_FALL_THROUGH = "fall through"


def fork_paths(vm: Interpreter, paths: Iterable[Path]) -> Value:
    """Run each of `paths` from the current state, join their final states, and return the joined result."""
    mark = vm.mark()
    outcomes: list[tuple[Changes, Value]] = []
    has_jumped = False
    with vm.context.enter_unknown_branch():
        for path in paths:
            try:
                value = path()
                has_jumped = has_jumped or value is ABSENT
            except PathEndedError:
                value = ABSENT
                vm.events.record_may_raise()
            changes = vm.heap.roll_back(mark)
            if value is not ABSENT:
                outcomes.append((changes, value))
    if not outcomes and not has_jumped:
        raise PathEndedError
    return _merge_outcomes(vm, mark, outcomes)


def to_path_result(falls_through: bool) -> Value:
    """Return the result of a path that has no value: None if it falls through, else ABSENT."""
    return None if falls_through else ABSENT


def _merge_outcomes(vm: Interpreter, mark: Checkpoint, outcomes: list[tuple[Changes, Value]]) -> Value:
    """Change the heap, which is at `mark`, to the join of `outcomes`. Return their joined value."""
    if len(outcomes) == 1 and not outcomes[0][0]:
        return outcomes[0][1]
    all_changes: Changes = {}
    for changes, _ in outcomes:
        all_changes.update(changes)
    vm.budget.charge(len(all_changes) // 8)
    pending_writes = []
    for slot, (owner, key, old, _) in all_changes.items():
        values = [changes[slot][3] if slot in changes else old for changes, _ in outcomes]
        if owner is not vm.bindings:
            pending_writes.append((owner, key, values))
        elif all(_is_same_binding(value, values[0]) for value in values):
            _keep_binding(vm, key, values[0])
        elif isinstance(key, (Symbol, UnrankedShape)) and key.allocation_id > mark.time:
            # `key` was created on one path, so only that path's values refer to it.
            _keep_binding(vm, key, next(value for value in values if value is not ABSENT))
        elif isinstance(key, MutableShape):
            vm.heap.write(owner, key, ABSENT)
    vm.joiner.is_lasting = True
    for owner, key, values in pending_writes:
        if type(owner) is not Scope and 0 < sum(value is ABSENT for value in values) < len(values):
            values.append(get_fallback_value(owner, key))
        vm.heap.write(owner, key, vm.joiner.join_all(values))
    result = vm.joiner.join_all([value for _, value in outcomes])
    vm.joiner.is_lasting = False
    return result


def get_fallback_value(owner: HeapObject, key: object) -> Value:
    """Return what a lookup of `key` gives on a path where `owner` has no entry for it, or else ABSENT."""
    if isinstance(owner, Dict) and key is not UNLISTED_VALUES and key is not LENGTH:
        return owner.get(UNLISTED_VALUES, ABSENT)
    if isinstance(owner, Instance) and isinstance(key, str):
        member = find_class_member(owner.cls.mro, key)
        return ABSENT if isinstance(member, Property) else member
    return ABSENT


def _keep_binding(vm: Interpreter, key: object, value: Value) -> None:
    if isinstance(key, Symbol) and isinstance(value, (int, Poly)):
        vm.constraints.bind_symbol(key, value)
    else:
        vm.heap.write(vm.bindings, key, value)


def _is_same_binding(a: Value, b: Value) -> bool:
    if isinstance(a, tuple) and isinstance(b, tuple):
        return [d.size for d in a if isinstance(d, SymbolicInt)] == [
            d.size for d in b if isinstance(d, SymbolicInt)
        ]
    return a == b


def jump_to_target(vm: Interpreter, kind: str, value: Value = None) -> bool:
    """Jump to the innermost target of `kind` with `value`. Return False: control does not fall through."""
    is_only_path = True
    for target in reversed(vm.context.frame.jump_targets):
        if target.deferred_jumps is not None:
            target.deferred_jumps[kind] = vm.joiner.join(target.deferred_jumps.get(kind, ABSENT), value)
            value = None
        elif target.kind != kind:
            is_only_path = is_only_path and not target.incoming_states and target.kind != YIELD
            continue
        if target.mark is None or (
            is_only_path and vm.context.unknown_branch_depth == target.unknown_branch_depth
        ):
            target.value = value
        else:
            vm.budget.charge((len(vm.heap.trail) - target.mark.position) // 32)
            target.incoming_states.append((vm.heap.changes(target.mark), value))
        break
    return False


def run_with_jump_target(
    vm: Interpreter, kind: str, body: Callable[[], bool], deferred_jumps: dict[str, Value] | None = None
) -> Value:
    """Run `body`, and join the paths that reach its end or jump to `kind`. Return ABSENT if none does."""
    jump_target = JumpTarget(kind, vm.context.unknown_branch_depth, deferred_jumps)
    jump_targets = vm.context.frame.jump_targets
    jump_targets.append(jump_target)
    try:
        value = None if body() else jump_target.value
    except PathEndedError:
        if not jump_target.incoming_states:
            raise
        value = ABSENT
        vm.events.record_may_raise()
    finally:
        jump_targets.pop()
    if not jump_target.incoming_states or jump_target.mark is None:
        return value
    changes = vm.heap.roll_back(jump_target.mark)
    return _merge_outcomes(
        vm, jump_target.mark, jump_target.incoming_states + ([] if value is ABSENT else [(changes, value)])
    )


class DeferredJumps:
    """Postpones the jumps out of a block until its cleanup code has run, as `finally` and `with` do."""

    def __init__(self, vm: Interpreter) -> None:
        self._vm = vm
        self._values: dict[str, Value] = {}  # by the kind of jump

    def run_block(self, body: Callable[[], bool]) -> bool:
        """Run `body`. Return whether any path reaches the cleanup code."""

        def run_body() -> bool:
            falls_through = body()
            if falls_through:
                self._values[_FALL_THROUGH] = None
            return falls_through

        return run_with_jump_target(self._vm, "cleanup", run_body, self._values) is not ABSENT

    def resume(self) -> bool:
        """Carry out the postponed jumps. Return whether control falls through."""

        def resume_jump(kind: str) -> Value:
            return to_path_result(kind == _FALL_THROUGH or jump_to_target(self._vm, kind, self._values[kind]))

        paths = [partial(resume_jump, kind) for kind in self._values or [_FALL_THROUGH]]
        return (paths[0]() if len(paths) == 1 else fork_paths(self._vm, paths)) is not ABSENT
