"""Lists, tuples, sets and deques."""

from shapelint.dims.dim import SymbolicInt, create_inferred_dim, create_varying_dim
from shapelint.interp.constants import from_native, to_native
from shapelint.interp.containers import sequences
from shapelint.interp.containers.iterables import get_items, record_counted_dim
from shapelint.interp.containers.sequences import concatenate_items, replace_content, summarize_unordered
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value, get_iterable
from shapelint.interp.stdlib.register import model
from shapelint.limits import LIMITS
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, Unknown, UnrankedShapeValue
from shapelint.values.containers import (
    Items,
    List,
    SliceValue,
    create_exact_items,
    create_repeated_items,
    to_dict_key,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import has_identity_semantics


def _require_list(target: Value) -> List:
    if not isinstance(target, List):
        raise UndecidedError
    return target


@model("list")
@model("copy", "list")
def _list(vm: Interpreter, iterable: Value = ()) -> Value:
    if isinstance(iterable, Unknown) and iterable.as_array is None and iterable.parts:
        return iterable
    return List(get_items(vm, iterable))


@model("tuple")
def _tuple(vm: Interpreter, iterable: Value = ()) -> Value:
    if isinstance(iterable, UnrankedShapeValue):
        return iterable
    items = get_items(vm, iterable)
    return items.head if items.is_exact else List(items, "tuple")


@model("deque", "collections")
def _deque(vm: Interpreter, iterable: Value = (), maxlen: Value = None) -> Value:
    result = List(create_exact_items(()), "list" if maxlen is None else sequences.BOUNDED_DEQUE)
    replace_content(vm, result, get_items(vm, iterable))
    return result


@model("set frozenset")
def _set(vm: Interpreter, iterable: Value = ()) -> Value:
    items = get_items(vm, iterable)
    if items.is_exact and all(
        has_identity_semantics(x) or to_native(vm, x) is not ABSENT for x in items.head
    ):
        vm.budget.charge(len(items.head) // 8)
        distinct = tuple({to_dict_key(item): item for item in items.head}.values())
        # Ints are iterated in hash order. For other members, any order is one that a run can have.
        if len(distinct) < 2 or not any(isinstance(item, SymbolicInt) for item in distinct):
            return List(create_exact_items(distinct), "set")
        return List(summarize_unordered(vm, distinct, len(distinct)), "set")
    classes = iterable.classes if isinstance(iterable, Array) else None
    if isinstance(iterable, Unknown):
        classes = get_iterable(vm, iterable).distinct_count
    each = sequences.join_members(vm, items.members)
    if classes is None:
        classes = create_inferred_dim(vm.site, low=1)
        record_counted_dim(vm, classes, divides=True)  # it is meant to exceed 1, though it may not
    return List(create_repeated_items(each, classes), "set")


@model("add", "list")
def _add(vm: Interpreter, target: Value, item: Value) -> Value:
    return _update(vm, target, (item,))


@model("update", "list")
def _update(vm: Interpreter, target: Value, iterable: Value) -> Value:
    merged = _set(vm, List(concatenate_items(vm, _require_list(target).content, get_items(vm, iterable))))
    replace_content(vm, _require_list(target), _require_list(merged).content)
    return None


@model("sorted")
def _sorted(vm: Interpreter, iterable: Value, key: Value = None, reverse: Value = False) -> Value:
    items = get_items(vm, iterable)
    sort_keys = items.head
    if key is not None and items.is_exact and 1 < len(sort_keys) <= LIMITS.max_layer_count:
        sort_keys, key = tuple(call_value(vm, key, [item], {}) for item in sort_keys), None
    keys = [
        to_native(vm, sort_key[0] if type(sort_key) is tuple and sort_key else sort_key)
        for sort_key in sort_keys
    ]
    are_comparable = all(isinstance(k, str) for k in keys) or all(isinstance(k, (int, float)) for k in keys)
    is_decided_by_first = len(set(keys)) == len(keys) or not any(
        type(sort_key) is tuple for sort_key in sort_keys
    )
    if (
        items.is_exact
        and key is None
        and isinstance(reverse, bool)
        and are_comparable
        and is_decided_by_first
    ):
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)  # type: ignore[arg-type]
        return List(create_exact_items(items.head[i] for i in order))
    return List(_discard_order(vm, items))


def _discard_order(vm: Interpreter, items: Items) -> Items:
    if items.is_exact and len(items.head) < 2:
        return items
    return create_repeated_items(sequences.join_members(vm, items.members), items.length)


@model("sort", "list")
def _sort(vm: Interpreter, target: Value, key: Value = None, reverse: Value = False) -> Value:
    replace_content(vm, _require_list(target), _require_list(_sorted(vm, target, key, reverse)).content)
    return None


@model("shuffle", "random")
@model("shuffle", "numpy.random")
def _shuffle(vm: Interpreter, target: Value, axis: Value = None) -> Value:
    if isinstance(target, List):
        replace_content(vm, target, _discard_order(vm, target.content))
    elif isinstance(target, Array):
        target.invalidate_elements()
    return None


@model("choice", "random")
def _choice(vm: Interpreter, population: Value) -> Value:
    return sequences.get_item_at(vm, get_items(vm, population), create_varying_dim(vm.site))


@model("sample", "random")
def _sample(vm: Interpreter, population: Value, k: SymbolicInt) -> Value:
    return List(create_repeated_items(_choice(vm, population), k))


@model("append", "list")
def _append(vm: Interpreter, target: Value, item: Value) -> Value:
    sequences.append_item(vm, _require_list(target), item)
    return None


@model("extend", "list")
def _extend(vm: Interpreter, target: Value, iterable: Value = ()) -> Value:
    replace_content(
        vm,
        _require_list(target),
        concatenate_items(vm, _require_list(target).content, get_items(vm, iterable)),
    )
    return None


@model("insert", "list")
def _insert(vm: Interpreter, target: Value, index: SymbolicInt, item: Value) -> Value:
    items, position = _require_list(target).content, vm.value(index)
    if position == 0:
        changed = concatenate_items(vm, create_exact_items((item,)), items)
    elif position is not None and items.is_exact:
        changed = create_exact_items((*items.head[:position], item, *items.head[position:]))
    else:
        changed = summarize_unordered(vm, (*items.members, item), items.length.size + 1)
    replace_content(vm, _require_list(target), changed)
    return None


@model("appendleft", "list")
def _appendleft(vm: Interpreter, target: Value, item: Value) -> Value:
    return _insert(vm, target, SymbolicInt(0), item)


@model("pop", "list")
def _pop(vm: Interpreter, target: Value, index: SymbolicInt | None = None) -> Value:
    items = _require_list(target).content
    index = index or SymbolicInt(-1)
    item, position = sequences.get_item_at(vm, items, index), vm.value(index)
    if items.is_exact and position is not None:
        if -len(items.head) <= position < len(items.head):
            position %= len(items.head)
            replace_content(
                vm,
                _require_list(target),
                create_exact_items(items.head[:position] + items.head[position + 1 :]),
            )
    else:
        replace_content(
            vm, _require_list(target), summarize_unordered(vm, items.members, items.length.size - 1)
        )
    return item


@model("popleft", "list")
def _popleft(vm: Interpreter, target: Value) -> Value:
    return _pop(vm, target, SymbolicInt(0))


@model("remove discard", "list")
def _remove(vm: Interpreter, target: Value, item: Value) -> Value:
    replace_content(
        vm, _require_list(target), summarize_unordered(vm, _require_list(target).content.members, None)
    )
    return None


@model("clear", "list")
def _clear(vm: Interpreter, target: Value) -> Value:
    replace_content(vm, _require_list(target), create_exact_items(()))
    return None


@model("reverse", "list")
def _reverse(vm: Interpreter, target: Value) -> Value:
    replace_content(
        vm,
        _require_list(target),
        sequences.slice_items(vm, _require_list(target).content, SliceValue(None, None, SymbolicInt(-1))),
    )
    return None


@model("index", "list")
def _index(vm: Interpreter, target: Value, item: Value) -> Value:
    items = get_items(vm, target)
    natives = to_native(vm, (item, *items.head))
    if items.is_exact and isinstance(natives, tuple) and natives[0] in natives[1:]:
        return from_native(vm, natives[1:].index(natives[0]))
    indices = [i for i, member in enumerate(items.head) if member is item]
    return (
        SymbolicInt(indices[0])
        if indices and not isinstance(item, (SymbolicInt, Unknown))
        else create_varying_dim(vm.site)
    )


@model("count", "list")
def _count(vm: Interpreter, target: Value, item: Value) -> Value:
    return create_varying_dim(vm.site)


@model("slice")
def _slice(vm: Interpreter, first: Value, stop: Value = ABSENT, step: Value = None) -> Value:
    return SliceValue(None, first, None) if stop is ABSENT else SliceValue(first, stop, step)
