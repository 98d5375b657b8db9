"""Iterators: their position, and the buffering of lazy ones for consumers that pull items."""

from collections.abc import Callable

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.dims.poly import IntExpr, allocate_id
from shapelint.interp.containers import sequences
from shapelint.interp.effects import get_effects
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.invalidation import invalidate_changes
from shapelint.interp.protocols import ITERATE, get_iterable
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown
from shapelint.values.containers import (
    POSITION,
    SOURCE,
    Dict,
    Items,
    IterableValue,
    IteratorValue,
    List,
    create_exact_items,
)
from shapelint.values.heap import HeapObject, Value
from shapelint.values.objects import Function, Imported, Instance


def buffer_items(vm: Interpreter, iterator: IteratorValue, on_item: Callable[[], None] | None = None) -> None:
    """Run the producer of a pending `iterator` to its end, and store the items as its source."""
    assert iterator.produce is not None
    site, buffer = vm.site, List(create_exact_items(()))

    def append_item(item: Value) -> None:
        sequences.append_item(vm, buffer, item)
        if on_item:
            on_item()

    vm.heap.write(iterator, SOURCE, vm.unknown())  # for a producer that reaches its own iterator
    try:
        iterator.produce(append_item)
    except PathEndedError:  # it is endless, or it raises after these items
        items = buffer.content
        rest = sequences.summarize_unordered(vm, items.members, None)
        sequences.replace_content(vm, buffer, sequences.concatenate_items(vm, items, rest))
    vm.site = site
    vm.heap.write(iterator, SOURCE, buffer)


def _run_ahead(vm: Interpreter, iterator: IteratorValue) -> None:
    """Buffer the items of a pending `iterator`, of which the program has asked for only the first.

    CPython runs the code after that item later, in another state, if at all. So that code reports nothing,
    and what it changes becomes unknown.
    """
    mark, events = vm.mark(), vm.events
    event_counts: list[tuple[int, int]] = []
    buffer_items(
        vm, iterator, lambda: event_counts.append((len(events.assignments), len(events.shape_errors)))
    )
    for assignment_count, error_count in event_counts[:1]:
        for error in events.shape_errors[error_count:]:
            events.record_unchecked(error.site, "it fails if its generator is resumed in the same state")
        del events.assignments[assignment_count:], events.shape_errors[error_count:]
    iterator.side_effects = vm.heap.changes(mark)
    invalidate_changes(vm, iterator.side_effects)
    iterator.dependencies = _find_dependencies(iterator)


def _find_dependencies(iterator: IteratorValue) -> list[tuple[HeapObject, object, Value]]:
    """Return the variables and the entries of objects that the producer of `iterator` may read."""
    dependencies: list[tuple[HeapObject, object, Value]] = []
    pending, visited = list(iterator.inputs), set()
    for value in pending:
        if id(value) in visited or len(dependencies) > LIMITS.max_dependencies:
            continue
        visited.add(id(value))
        entries: list[tuple[HeapObject, object]] = []
        if isinstance(value, Function):
            entries = [
                (value.scope.find_owner(name), name) for name in sorted(get_effects(value.node).read_names)
            ]
        elif isinstance(value, (List, Dict, Instance)):
            entries = [(value, key) for key in value]
        for owner, key in entries:
            if key in owner and type(owner[key]) is not Imported:
                dependencies.append((owner, key, owner[key]))
                pending.append(owner[key])
    return dependencies


def _is_unchanged(vm: Interpreter, old: Value, new: Value) -> bool:
    if type(old) is Items and type(new) is Items and not old.is_exact:
        return old is new
    return old is new or (type(old) is not Unknown and vm.joiner.is_subsumed_by(old, new, allocate_id()))


def peek_items(vm: Interpreter, iterator: IteratorValue) -> IterableValue:
    """Return the remaining items of `iterator` without consuming them."""
    if iterator.is_pending:
        _run_ahead(vm, iterator)
    elif not all(_is_unchanged(vm, old, owner.get(key)) for owner, key, old in iterator.dependencies):
        vm.heap.write(iterator, SOURCE, vm.unknown("its generator reads state that has changed"))
        invalidate_changes(vm, iterator.side_effects, keeps_equivalent=False)
    items, position = get_iterable(vm, iterator[SOURCE]), iterator[POSITION]
    offset = (position if isinstance(position, SymbolicInt) else create_varying_dim(vm.site)).size
    if offset == 0:
        return items
    length = vm.constraints.resolve(items.length.size - offset)
    if isinstance(length, int):
        remaining = SymbolicInt(max(length, 0), vm.site)
    else:
        remaining = SymbolicInt(length, vm.site) if isinstance(offset, int) else create_varying_dim(vm.site)
    return items.replace_items(
        lambda index: items.at(SymbolicInt(index.size + offset, index.site, "", index.loops)), remaining
    )


def advance_iterator(vm: Interpreter, iterator: IteratorValue, count: IntExpr) -> None:
    position = iterator[POSITION]
    if isinstance(position, SymbolicInt):
        vm.heap.write(iterator, POSITION, SymbolicInt(position.size + count, vm.site))


def share_items(vm: Interpreter, value: Value) -> IterableValue:
    """Return the items of `value` for an iterator that wraps it. If it is one too, its position is lost."""
    if not isinstance(value, IteratorValue):
        return get_iterable(vm, value)
    items = peek_items(vm, value)
    vm.heap.write(value, POSITION, create_varying_dim(vm.site))

    def get_item(index: SymbolicInt) -> Value:
        vm.budget.spend(1)  # `z = zip(z, z)` doubles the work
        return items.at(index)

    return items.replace_items(get_item)


def mark_exhausted(vm: Interpreter, iterator: IteratorValue) -> None:
    vm.heap.write(iterator, SOURCE, ())


@ITERATE.register(IteratorValue)
def consume_items(vm: Interpreter, iterator: IteratorValue) -> IterableValue:
    """Return the remaining items of `iterator`, and leave it exhausted."""
    if iterator.is_pending:
        buffer_items(vm, iterator)
    items = peek_items(vm, iterator)
    if not items.is_endless:
        mark_exhausted(vm, iterator)
    return items
