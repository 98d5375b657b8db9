"""`itertools`, and `functools.reduce`."""

import itertools
from collections.abc import Callable, Iterable

from shapelint.dims.dim import ONE, ZERO, SymbolicInt, compute_product, create_varying_dim
from shapelint.dims.poly import floordiv, maximum, minimum, modulo
from shapelint.interp.containers import sequences
from shapelint.interp.containers.iterables import get_items
from shapelint.interp.containers.iterators import advance_iterator, peek_items, share_items
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value, get_iterable
from shapelint.interp.stdlib.iteration import create_lazy_iterator, replace_index
from shapelint.interp.stdlib.register import model
from shapelint.limits import LIMITS
from shapelint.ops.coerce import to_dim
from shapelint.ops.errors import UndecidedError
from shapelint.values.containers import (
    Consumer,
    Items,
    IterableValue,
    IteratorValue,
    List,
    create_exact_items,
    create_repeated_items,
)
from shapelint.values.heap import ABSENT, Value


def _create_iterator(items: Items) -> IteratorValue:
    return IteratorValue(List(items))


@model("pairwise", "itertools")
def _pairwise(vm: Interpreter, iterable: Value) -> Value:
    items = share_items(vm, iterable)
    length = SymbolicInt(items.length.size - 1, vm.site)
    return IteratorValue(
        items.replace_items(lambda i: (items.at(i), items.at(replace_index(i, i.size + 1))), length)
    )


@model("takewhile dropwhile filterfalse", "itertools")
def _select_some(vm: Interpreter, function: Value, iterable: Value) -> Value:
    return _create_iterator(sequences.summarize_unordered(vm, get_items(vm, iterable).members, None))


@model("starmap", "itertools")
def starmap(vm: Interpreter, function: Value, iterable: Value) -> IteratorValue:
    def apply_function(item: Value, consumer: Consumer) -> None:
        args = get_items(vm, item)
        consumer(call_value(vm, function, list(args.head), {}) if args.is_exact else vm.unknown())

    return create_lazy_iterator(vm, iterable, apply_function, function)


@model("count", "itertools")
def _count(vm: Interpreter, start: SymbolicInt = ZERO, step: SymbolicInt = ONE) -> Value:
    items = IterableValue(
        vm.create_unknown_dim(), lambda i: replace_index(i, start.size + i.size * step.size), is_endless=True
    )
    return IteratorValue(items)


@model("repeat", "itertools")
def _repeat(vm: Interpreter, item: Value, times: SymbolicInt | None = None) -> Value:
    return IteratorValue(
        IterableValue(times or vm.create_unknown_dim(), lambda _: item, is_endless=times is None)
    )


@model("cycle", "itertools")
def _cycle(vm: Interpreter, iterable: Value) -> Value:
    items = get_items(vm, iterable)

    def get_item(index: SymbolicInt) -> Value:
        period = vm.value(items.length)
        position = SymbolicInt(modulo(index.size, period)) if period else create_varying_dim(vm.site)
        return sequences.get_item_at(vm, items, position)

    return IteratorValue(
        IterableValue(vm.create_unknown_dim(), get_item, sequences.is_mixed(vm, items.head), is_endless=True)
    )


@model("islice", "itertools")
def _islice(
    vm: Interpreter, iterable: Value, first: Value, stop: Value = ABSENT, step: int | None = None
) -> Value:
    start, stop = (None, first) if stop is ABSENT else (first, stop)
    offset, stride = 0 if start is None else to_dim(vm, start).size, step or 1
    items = peek_items(vm, iterable) if isinstance(iterable, IteratorValue) else get_iterable(vm, iterable)
    end = vm.constraints.resolve(items.length.size)
    if stop is not None:
        end = to_dim(vm, stop).size if items.is_endless else minimum(end, to_dim(vm, stop).size)
    if isinstance(iterable, IteratorValue):
        advance_iterator(vm, iterable, end)
    length = SymbolicInt(floordiv(maximum(end - offset, 0) + stride - 1, stride), vm.site)
    result = items.replace_items(lambda i: items.at(replace_index(i, offset + i.size * stride)), length)
    result.is_endless = items.is_endless and stop is None
    return IteratorValue(result)


def _concatenate_all(vm: Interpreter, sources: Iterable[Value]) -> Items:
    items = create_exact_items(())
    for source in sources:
        items = sequences.concatenate_items(vm, items, get_items(vm, source))
    return items


@model("chain", "itertools")
def _chain(vm: Interpreter, *sources: Value) -> Value:
    return _create_iterator(_concatenate_all(vm, sources))


@model("chain.from_iterable", "itertools")
def _chain_from_iterable(vm: Interpreter, iterable: Value) -> Value:
    sources = get_items(vm, iterable)
    items = _concatenate_all(vm, sources.members)
    return _create_iterator(
        items if sources.is_exact else sequences.summarize_unordered(vm, items.members, None)
    )


def _pick_from_each(vm: Interpreter, pools: list[Items]) -> tuple[Value, ...]:
    return tuple(sequences.get_item_at(vm, pool, create_varying_dim(vm.site)) for pool in pools)


@model("product", "itertools")
def _product(vm: Interpreter, *sources: Value, repeat: int = 1) -> Value:
    if repeat > LIMITS.max_combinators_tuple_length:
        raise UndecidedError
    pools = [get_items(vm, source) for source in sources] * repeat
    length = compute_product((pool.length for pool in pools), vm.site)
    count = vm.value(length)
    if count is not None and count <= LIMITS.max_expanded_items and all(pool.is_exact for pool in pools):
        return _create_iterator(create_exact_items(itertools.product(*(pool.head for pool in pools))))
    return _create_iterator(create_repeated_items(_pick_from_each(vm, pools), length))


def _register_selection(name: str, select: Callable[[tuple[Value, ...], int], Iterable[Value]]) -> None:
    @model(name, "itertools")
    def select_items(vm: Interpreter, iterable: Value, r: int) -> Value:
        pool = get_items(vm, iterable)
        if not 0 <= r <= LIMITS.max_combinators_tuple_length:
            raise UndecidedError
        selections = list(itertools.islice(select(pool.head, r), LIMITS.max_expanded_items + 1))
        if pool.is_exact and len(selections) <= LIMITS.max_expanded_items:
            return _create_iterator(create_exact_items(selections))
        return _create_iterator(
            create_repeated_items(_pick_from_each(vm, [pool] * r), vm.create_unknown_dim())
        )


for _select in (itertools.combinations, itertools.combinations_with_replacement, itertools.permutations):
    _register_selection(_select.__name__, _select)


@model("reduce", "functools")
def _reduce(vm: Interpreter, function: Value, iterable: Value, initial: Value = ABSENT) -> Value:
    items = get_items(vm, iterable)
    if not items.is_exact:
        raise UndecidedError
    total, site = initial, vm.site
    for item in items.head:
        vm.site = site
        total = item if total is ABSENT else call_value(vm, function, [total, item], {})
    return vm.unknown() if total is ABSENT else total
