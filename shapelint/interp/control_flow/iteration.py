"""`for` and `while` statements, and the iteration of generators, which interleave with their consumers."""

from collections.abc import Callable

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.dims.poly import IntExpr, allocate_id, get_bounds, get_symbols
from shapelint.interp.assignment import assign
from shapelint.interp.call_context import JumpTarget
from shapelint.interp.containers.iterables import create_symbolic_index, get_instance_items
from shapelint.interp.containers.iterators import advance_iterator, mark_exhausted, peek_items
from shapelint.interp.control_flow import conditions
from shapelint.interp.control_flow.branches import YIELD, fork_paths, run_with_jump_target, to_path_result
from shapelint.interp.control_flow.loops import run_for_loop, run_while_loop
from shapelint.interp.control_flow.parallel_lists import run_sharing_lengths
from shapelint.interp.interpreter import STATEMENTS, Interpreter, PathEndedError, register_handler
from shapelint.interp.protocols import call_special_method, get_iterable
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import POSITION, SOURCE, Items, IterableValue, IteratorValue
from shapelint.values.heap import ABSENT, Checkpoint, Value
from shapelint.values.objects import Instance, get_payload

type LoopBody = Callable[[Value], bool]  # runs on one item, and returns whether the loop continues


def run_generator(
    vm: Interpreter, generator: IteratorValue, body: LoopBody, *, shares_handlers: bool = False
) -> bool:
    """Run the pending `generator`, and `body` in the current frame at each yield. Return whether it ends.

    With `shares_handlers`, the generator's `try` statements also catch what `body` raises.
    """
    assert generator.produce is not None
    context, call, site = vm.context, vm.call, vm.site
    frame, stack, suppression_depth = context.frame, context.stack.copy(), context.error_suppression_depth
    has_jumped = False

    def consume_item(item: Value) -> None:
        nonlocal has_jumped
        depth = context.error_suppression_depth if shares_handlers else suppression_depth
        with context.return_to_frame(frame, stack, depth), vm.return_to_call(call):
            vm.site = site
            if not body(item):
                has_jumped = True
                raise PathEndedError

    vm.mark()  # a jump out of `body` records its state relative to a checkpoint
    vm.heap.write(generator, SOURCE, vm.unknown())
    frame.jump_targets.append(JumpTarget(YIELD, context.unknown_branch_depth))
    try:
        generator.produce(consume_item)
    except PathEndedError:
        if not has_jumped:
            raise
        return False
    finally:
        frame.jump_targets.pop()
    mark_exhausted(vm, generator)
    return True


def resolve_iterable(vm: Interpreter, value: Value) -> IterableValue | IteratorValue:
    """Return the items of `value`, or the pending generator that will produce them."""
    if isinstance(value, Instance) and not value.cls.is_tuple:
        iterator = call_special_method(vm, value, "__iter__")
        value = iterator if isinstance(iterator, IteratorValue) else get_instance_items(vm, value, iterator)
    return value if isinstance(value, IteratorValue) and value.is_pending else get_iterable(vm, value)


def consume_iterable(vm: Interpreter, value: Value, body: LoopBody) -> bool:
    """Run `body` on each item of `value`. Return whether the loop can run to its end."""
    items = resolve_iterable(vm, value)
    return (
        run_generator(vm, items, body) if isinstance(items, IteratorValue) else run_for_loop(vm, items, body)
    )


def _step_through_iterator(vm: Interpreter, iterator: IteratorValue, body: LoopBody) -> bool:
    """Run `body` on each item, keeping the position of `iterator`, which `body` or later code may use."""
    site = vm.site
    while True:
        vm.site = site
        items = peek_items(vm, iterator)
        count = vm.value(items.length)
        if count == 0:
            return True
        if count is None or count > (LIMITS.max_list_items if items.is_mixed else LIMITS.max_layer_count):
            break
        vm.budget.spend(1)
        advance_iterator(vm, iterator, 1)
        if not body(items.at(SymbolicInt(0))):
            return False
    vm.heap.write(iterator, POSITION, create_varying_dim(site))
    any_items = IterableValue(
        vm.create_unknown_dim(), lambda _: items.at(create_symbolic_index(items.length, vm))
    )
    return run_for_loop(vm, any_items, body)


def _may_use_iterator_again(node: nodes.For) -> bool:
    """Return whether the body of `node`, or code after an early exit, may advance the same iterator."""
    if not isinstance(node.iterable, nodes.Name):
        return True
    return any(
        isinstance(part, (nodes.Jump, nodes.Return))
        or (type(part) is nodes.Name and part.id == node.iterable.id)
        for statement in node.body
        for part in statement.walk()
    )


def _join_with_skipped_loop(vm: Interpreter, mark: Checkpoint, count: IntExpr = 0) -> None:
    """Cover the sizes and shapes at `mark` too, since the loop, of `count` iterations, may not have run."""
    count_symbols = set(get_symbols(count))
    for heap_object, key, old, new in vm.heap.changes(mark).values():
        if heap_object is vm.bindings:
            continue
        if type(old) in (SymbolicInt, Unknown) and type(new) is SymbolicInt:
            if count_symbols.isdisjoint(get_symbols(new.size)):  # else it holds for a count of 0 as well
                vm.heap.write(heap_object, key, vm.joiner.join(old, new))
        elif type(old) is Items and type(new) is Items:
            if old.members and not vm.joiner.is_subsumed_by(new, old, allocate_id()):
                joined = vm.joiner.join(old, new)
                if type(joined) is Items and not count_symbols.isdisjoint(get_symbols(new.length.size)):
                    joined = joined._replace(length=new.length)
                vm.heap.write(heap_object, key, joined)
        elif _has_changed_shape(vm, get_payload(old), get_payload(new)):
            vm.heap.write(heap_object, key, vm.joiner.join(old, new))


def _has_changed_shape(vm: Interpreter, old: Value, new: Value) -> bool:
    """An accumulator that grows by broadcasting is excluded: it is only used once the loop has run."""
    if type(old) is not Array or type(new) is not Array or old.shape is new.shape:
        return False
    old_shape, new_shape = vm.shape(old), vm.shape(new)
    if not (isinstance(old_shape, tuple) and isinstance(new_shape, tuple) and old_shape):
        return False
    return len(old_shape) != len(new_shape) or any(
        not vm.is_one(before) and vm.constraints.equal(before.size, after.size) is False
        for before, after in zip(old_shape, new_shape, strict=True)
    )


def _run_loop(vm: Interpreter, node: nodes.For | nodes.While, run_iterations: Callable[[], bool]) -> bool:
    return run_sharing_lengths(
        vm, node, lambda: run_with_jump_target(vm, "break", run_iterations) is not ABSENT
    )


def _run_iteration(vm: Interpreter, body: list[nodes.Node]) -> bool:
    return run_with_jump_target(vm, "continue", lambda: vm.run(body)) is not ABSENT


@register_handler(STATEMENTS, nodes.For)
def execute_for(vm: Interpreter, node: nodes.For) -> bool:
    start_time = allocate_id()
    iterable = vm.eval(node.iterable)
    vm.site = node.iterable

    def run_body(item: Value) -> bool:
        assign(vm, node.target, item)
        return _run_iteration(vm, node.body)

    def run_iterations() -> bool:
        is_shared = isinstance(iterable, IteratorValue) and iterable.allocation_id < start_time
        if is_shared and isinstance(iterable, IteratorValue) and _may_use_iterator_again(node):
            return _step_through_iterator(vm, iterable, run_body)
        items = resolve_iterable(vm, iterable)
        if isinstance(items, IteratorValue):
            return run_generator(vm, items, run_body)
        if items.is_endless or (
            get_bounds(vm.constraints.resolve(items.length.size))[0] > 0 and not items.may_end_early
        ):
            return run_for_loop(vm, items, run_body)
        if (
            vm.value(items.length) is None
            and node.body
            and isinstance(node.body[-1], (nodes.Raise, nodes.Return))
        ):
            # The loop either exits in its first iteration or has no items.
            return (
                fork_paths(vm, (lambda: to_path_result(run_for_loop(vm, items, run_body)), lambda: None))
                is not ABSENT
            )
        mark = vm.mark()
        reaches_end = run_for_loop(vm, items, run_body)
        if reaches_end and vm.value(items.length) != 0:
            _join_with_skipped_loop(vm, mark, items.length.size)
        return reaches_end

    return _run_loop(vm, node, lambda: run_iterations() and vm.run(node.orelse))


@register_handler(STATEMENTS, nodes.While)
def execute_while(vm: Interpreter, node: nodes.While) -> bool:
    truth_values: list[bool | None] = []

    def evaluate_test() -> bool | None:
        truth_values.append(conditions.evaluate_condition(vm, node.test).truth_value)
        return truth_values[-1]

    def run_iterations() -> bool:
        mark = vm.mark()
        if not run_while_loop(vm, evaluate_test, lambda: _run_iteration(vm, node.body)):
            if all(target.value is ABSENT for target in vm.context.frame.jump_targets):
                raise PathEndedError
            return False
        if truth_values[0] is None:
            _join_with_skipped_loop(vm, mark)
        return vm.run(node.orelse)

    return _run_loop(vm, node, run_iterations)
