"""The built-in functions that iterate: `range`, `zip`, `map`, `next` and others."""

from collections.abc import Callable

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, compute_product
from shapelint.dims.poly import IntExpr, floordiv, minimum
from shapelint.interp.containers import sequences
from shapelint.interp.containers.iterables import create_symbolic_index, get_length
from shapelint.interp.containers.iterators import advance_iterator, peek_items, share_items
from shapelint.interp.containers.mappings import get_dict_length
from shapelint.interp.control_flow.comparisons import Condition
from shapelint.interp.control_flow.conditions import branch_on_condition, get_truth_value
from shapelint.interp.control_flow.iteration import consume_iterable, resolve_iterable
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.operators import apply_binary_operator
from shapelint.interp.protocols import Keywords, call_special_method, call_value, get_iterable
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.coerce import to_dim, to_shape
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import (
    Consumer,
    Dict,
    IterableValue,
    IteratorValue,
    List,
    Range,
)
from shapelint.values.heap import ABSENT, HeapObject, Value
from shapelint.values.objects import Instance, OptionalValue


@model("len")
def _len(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, OptionalValue):
        value = value.value
    if isinstance(value, List):
        return sequences.get_list_length(vm, value)
    return get_dict_length(vm, value) if isinstance(value, Dict) else get_length(vm, value)


@model("range xrange")
@model("xrange", "past.builtins")
@model("range", "six.moves")
@model("prange", "numba")
def _range(
    vm: Interpreter, first: SymbolicInt, stop: SymbolicInt | None = None, step: SymbolicInt = ONE
) -> Value:
    if step.size == 0:
        raise UndecidedError
    return Range(ZERO, first, step) if stop is None else Range(first, stop, step)


@model("ndindex", "numpy")
def _ndindex(vm: Interpreter, *shape: Value) -> Value:
    dims = to_shape(vm, shape[0] if len(shape) == 1 else shape)
    if not isinstance(dims, tuple):
        raise UndecidedError
    return IterableValue(
        compute_product(dims, vm.site), lambda _: tuple(create_symbolic_index(dim, vm) for dim in dims)
    )


@variadic("tqdm auto.tqdm notebook.tqdm tqdm_notebook autonotebook.tqdm", "tqdm")
@variadic("progress.track", "rich")
@variadic("progressbar", "progressbar")
def _wrap_in_progress_bar(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    source = args[0] if args else kwargs.get("iterable")
    return Unknown(vm.site, library="tqdm") if source is None else resolve_iterable(vm, source)


@variadic("trange auto.trange notebook.trange", "tqdm")
def _trange(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not 1 <= len(args) <= 3:
        raise UndecidedError
    return get_iterable(vm, _range(vm, *(to_dim(vm, arg) for arg in args)))


def replace_index(index: SymbolicInt, size: IntExpr) -> SymbolicInt:
    """Return `size` as an int that depends on the same loop counters as `index`."""
    return SymbolicInt(size, index.site, "", index.loops)


def _get_zip_length(vm: Interpreter, iterables: list[IterableValue]) -> tuple[SymbolicInt, bool]:
    """Return the length of `zip(*streams)`, and whether that is only an upper bound."""
    finite = [iterable_value for iterable_value in iterables if not iterable_value.is_endless] or iterables
    length, is_upper_bound = (
        finite[0].length,
        any(iterable_value.may_end_early for iterable_value in iterables),
    )
    for iterable_value in finite[1:]:
        shortest, other = (vm.constraints.resolve(dim.size) for dim in (length, iterable_value.length))
        if vm.constraints.less(other, shortest) is False:
            continue
        if vm.constraints.less(shortest, other) is False:
            length = iterable_value.length
        elif any(s.is_mixed for s in finite) and (isinstance(shortest, int) or isinstance(other, int)):
            # Items that differ, such as layers, have to be visited one by one.
            length, is_upper_bound = length if isinstance(shortest, int) else iterable_value.length, True
        else:
            length = SymbolicInt(minimum(shortest, other), vm.site)
    return length, is_upper_bound


def _zip_items(vm: Interpreter, sources: tuple[Value, ...], strict: Value) -> IterableValue:
    shared: dict[int, IterableValue] = {}
    iterables = []
    for index, source in enumerate(sources):
        if id(source) not in shared:
            shared[id(source)] = share_items(vm, source)
        iterable_value = shared[id(source)]
        # `zip(it, it)` takes the items of one iterator in turn.
        turns = [i for i, other in enumerate(sources) if other is source and type(source) is IteratorValue]
        iterables.append(
            take_every(vm, iterable_value, turns.index(index), len(turns))
            if len(turns) > 1
            else iterable_value
        )
    if not iterables:
        return get_iterable(vm, ())
    if strict is True:
        length, may_end_early = min((s.length for s in iterables), key=lambda n: vm.value(n) is None), False
    else:
        length, may_end_early = _get_zip_length(vm, iterables)
    return IterableValue(
        length,
        lambda i: tuple(iterable_value.at(i) for iterable_value in iterables),
        any(iterable_value.is_mixed for iterable_value in iterables),
        is_endless=all(iterable_value.is_endless for iterable_value in iterables),
        may_end_early=may_end_early,
    )


def take_every(vm: Interpreter, items: IterableValue, start: int, step: int) -> IterableValue:
    """Return the item at `start` in each complete group of `step` `items`."""
    length = SymbolicInt(floordiv(items.length.size, step), vm.site)
    return items.replace_items(lambda i: items.at(replace_index(i, start + i.size * step)), length)


@model("zip")
@model("izip", "itertools")
def _zip(vm: Interpreter, *sources: Value, strict: Value = None) -> Value:
    return IteratorValue(_zip_items(vm, sources, strict))


def create_lazy_iterator(
    vm: Interpreter, source: Value, transform: Callable[[Value, Consumer], Value], *inputs: Value
) -> IteratorValue:
    """Return an iterator that calls `transform` with each item of `source` and a consumer of results."""
    site = vm.site
    is_pending = isinstance(source, IteratorValue) and source.is_pending
    items = source if is_pending else share_items(vm, source)

    def produce(consumer: Consumer) -> None:
        def visit_item(item: Value) -> bool:
            vm.site = site
            transform(item, consumer)
            return True

        vm.site = site
        consume_iterable(vm, items, visit_item)

    return IteratorValue(produce=produce, inputs=(source, *inputs))


@model("enumerate")
def _enumerate(vm: Interpreter, iterable: Value, start: SymbolicInt = ZERO) -> Value:
    source = iterable if isinstance(iterable, IteratorValue) else resolve_iterable(vm, iterable)
    if isinstance(source, IteratorValue) and source.is_pending:
        counter = HeapObject()
        counter["count"] = start

        def attach_count(item: Value, consumer: Consumer) -> None:
            count = counter["count"]
            vm.heap.write(counter, "count", apply_binary_operator(vm, "+", count, ONE))
            consumer((count, item))

        return create_lazy_iterator(vm, source, attach_count)
    items = share_items(vm, source)
    return IteratorValue(items.replace_items(lambda i: (replace_index(i, i.size + start.size), items.at(i))))


@model("reversed")
def _reversed(vm: Interpreter, sequence: Value) -> Value:
    items = share_items(vm, sequence)
    return IteratorValue(
        items.replace_items(lambda i: items.at(replace_index(i, items.length.size - 1 - i.size)))
    )


@model("map")
def _map(vm: Interpreter, function: Value, first: Value, *others: Value, strict: Value = None) -> Value:
    def apply_function(item: Value, consumer: Consumer) -> None:
        consumer(call_value(vm, function, list(item) if others and type(item) is tuple else [item], {}))

    source = _zip_items(vm, (first, *others), strict) if others else first
    return create_lazy_iterator(vm, source, apply_function, function)


@model("filter")
def _filter(vm: Interpreter, function: Value, iterable: Value) -> Value:
    def test_item(item: Value, consumer: Consumer) -> None:
        result = item if function is None else call_value(vm, function, [item], {})
        branch_on_condition(vm, Condition(get_truth_value(vm, result)), lambda: consumer(item), lambda: None)

    return create_lazy_iterator(vm, iterable, test_item, function)


@model("iter")
def _iter(vm: Interpreter, iterable: Value) -> Value:
    if isinstance(iterable, Instance) and (it := call_special_method(vm, iterable, "__iter__")) is not ABSENT:
        return it
    if isinstance(iterable, (IteratorValue, List)):
        return IteratorValue(iterable, inputs=(iterable,)) if isinstance(iterable, List) else iterable
    return IteratorValue(get_iterable(vm, iterable))


@model("next")
def _next(vm: Interpreter, iterator: Value, default: Value = ABSENT) -> Value:
    vm.events.record_may_raise()
    if isinstance(iterator, Instance):
        item = call_special_method(vm, iterator, "__next__")
        return vm.unknown() if item is ABSENT else vm.joiner.join(item, default)
    if isinstance(iterator, List):  # a generator expression, which was evaluated as this call's argument
        iterator = IteratorValue(iterator)
    if not isinstance(iterator, IteratorValue):
        items = get_iterable(vm, iterator)
        return vm.joiner.join(items.at(create_symbolic_index(items.length, vm)), default)
    items = peek_items(vm, iterator)
    count = vm.value(items.length)
    if count == 0:
        if default is ABSENT:
            raise PathEndedError
        return default
    item = items.at(ZERO)
    advance_iterator(vm, iterator, 1)
    return item if count or items.is_endless else vm.joiner.join(item, default)
