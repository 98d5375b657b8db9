"""Reading and changing lists, exact or summarized."""

from copy import copy

from shapelint.dims.dim import SymbolicInt, create_inferred_dim, create_varying_dim
from shapelint.dims.poly import IntExpr, Kind, allocate_id, get_bounds, get_single_symbol
from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.ops.coerce import to_dim
from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.index import get_slice_length
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.containers import (
    Items,
    List,
    SliceValue,
    create_exact_items,
    create_repeated_items,
    create_unknown_items,
    exceeds_element_limit,
)
from shapelint.values.heap import ABSENT, Value

BOUNDED_DEQUE = "deque"  # the kind of a List that is a deque with a `maxlen`


def materialize_element(vm: Interpreter, value: Value) -> Value:
    """Return one element of the summary `value`, so that its constraints do not apply to the others."""
    if isinstance(value, Unknown):
        return value.create_sibling()
    if type(value) is tuple:
        return (
            vm.unknown()
            if exceeds_element_limit(value)
            else tuple(materialize_element(vm, item) for item in value)
        )
    if isinstance(value, Array):
        value = copy(value)
        value.identity = value.as_size = None
        if isinstance(vm.shape(value), UnrankedShape):
            value.shape = UnrankedShape(value.site)
            value.shape.may_be_single_example = True
    return vm.unknown() if value is ABSENT else value


def join_members(vm: Interpreter, members: tuple[Value, ...]) -> Value:
    vm.budget.charge(len(members) // 4)
    return vm.joiner.join_all(members)


def get_item_at(vm: Interpreter, items: Items, index: SymbolicInt) -> Value:
    """Return the item at `index`, or the join of the items that a symbolic `index` may select."""
    head, each, tail, length = items
    position = vm.constraints.resolve(index.size)
    if index.loops:
        _record_index_use(vm, items, index)
    if each is ABSENT and isinstance(position, int):
        return (
            head[position] if -len(head) <= position < len(head) else vm.unknown("the index is out of range")
        )
    if position == -1 and tail:
        return tail[-1]
    if get_bounds(position)[1] < 0:
        position = vm.constraints.resolve(position + length.size)
    if isinstance(position, int) and 0 <= position < len(head):
        return head[position]
    if tail and vm.constraints.equal(position, length.size - 1):
        return tail[-1]
    low, high = get_bounds(position)
    candidates = head if low < 0 else head[int(min(low, len(head))) : int(min(high + 1, len(head)))]
    if each is not ABSENT and (low < 0 or high >= len(head)):
        candidates += (
            (each,) if low >= 0 and vm.constraints.less(position, length.size - 1) else (each, *tail)
        )
    member = join_members(vm, candidates)
    # A loop does the same to every member, so it may change their summary itself. A list is an
    # exception, since an `append` would change the summary's length once per iteration.
    is_copied = member is each and (not index.loops or isinstance(member, List))
    return materialize_element(vm, vm.joiner.materialize_element(member) if is_copied else member)


def _record_index_use(vm: Interpreter, items: Items, index: SymbolicInt) -> None:
    for loop in index.loops:
        if items.is_exact:
            loop.keyed = True
            loop.mixed = loop.mixed or is_mixed(vm, items.head)
        elif items.tail and not vm.joiner.is_subsumed_by(items.each, items.tail[-1], 0):
            loop.sliced = True


def is_mixed(vm: Interpreter, members: tuple[Value, ...]) -> bool:
    """Return whether a loop has to visit each of `members`, since they may lead to different shapes."""
    if len(members) < 2:
        return False
    first = members[0]
    if isinstance(first, str) and len(first) > 1:
        return (
            len(members) <= 4 * LIMITS.max_layer_count
        )  # perhaps the names of parameters, several to a layer
    if isinstance(first, (SymbolicInt, float, str)):
        return len(members) <= LIMITS.max_layer_count
    samples = (
        members[1:]
        if len(members) <= 4 * LIMITS.max_layer_count
        else (members[1], members[len(members) // 2], members[-1])
    )
    is_subsumed_by = vm.joiner.is_subsumed_by
    return not all(
        is_subsumed_by(first, member, allocate_id()) and is_subsumed_by(member, first, allocate_id())
        for member in samples
    )


def slice_items(vm: Interpreter, items: Items, slice_value: SliceValue) -> Items:
    parts = [
        None if part is None else vm.value(part) if isinstance(part, SymbolicInt) else None
        for part in slice_value
    ]
    known = all((part is None) == (given is None) for part, given in zip(parts, slice_value, strict=True))
    if known and items.is_exact and parts[2] != 0:
        return create_exact_items(items.head[parts[0] : parts[1] : parts[2]])
    if known and parts == [None, None, None]:
        return items
    for part in slice_value:
        for loop in part.loops if isinstance(part, SymbolicInt) else ():
            loop.sliced = True
    if not items.members:
        return items
    try:
        return create_repeated_items(
            join_members(vm, items.members), get_slice_length(vm, items.length, slice_value)
        )
    except UndecidedError:
        return create_unknown_items(vm.site)


def concatenate_items(vm: Interpreter, a: Items, b: Items) -> Items:
    if b.is_exact and not b.head:
        return a
    if a.is_exact and b.is_exact and len(a.head) + len(b.head) <= LIMITS.max_list_items:
        return create_exact_items(a.head + b.head)
    length = SymbolicInt(a.length.size + b.length.size, vm.site)
    head, middle = (a.head, ()) if a.is_exact else (a.head, (a.each, *a.tail))
    if b.is_exact:
        middle, tail = middle + b.head[:-1], b.head[-1:]
    elif a.is_exact:
        head, middle, tail = head + b.head, (b.each,), b.tail
    else:
        middle, tail = (*middle, *b.head, b.each), b.tail
    if len(head) >= LIMITS.max_list_items:
        head, middle = (), head + middle
    return Items(head, join_members(vm, middle), tail, length)


def repeat_items(vm: Interpreter, items: Items, count: Value) -> Items:
    copies = to_dim(vm, count)
    known = vm.value(copies)
    if not items.members or (known is not None and known <= 0):
        return create_exact_items(())
    if known is not None and items.is_exact and len(items.head) * known <= LIMITS.max_list_items:
        return create_exact_items(items.head * known)
    size = items.length.size * copies.size
    return create_repeated_items(
        join_members(vm, items.members), copies if size == copies.size else SymbolicInt(size, vm.site)
    )


def transpose_rows(vm: Interpreter, rows: Value) -> Value:
    """Return `zip(*rows)` for any number of `rows` of one known length, and otherwise ABSENT."""
    if not isinstance(rows, List):
        return ABSENT
    row = join_members(vm, rows.content.members)
    columns = row.content.head if isinstance(row, List) and row.content.is_exact else row
    if type(columns) is not tuple:
        return ABSENT
    return List(
        create_exact_items(
            List(create_repeated_items(column, rows.content.length), "tuple") for column in columns
        )
    )


def replace_content(vm: Interpreter, target: List, items: Items) -> None:
    if target.kind == BOUNDED_DEQUE and items.members:  # any of them may have been dropped
        items = create_repeated_items(join_members(vm, items.members), create_varying_dim(vm.site))
    vm.change(target, 0, items)


def append_item(vm: Interpreter, target: List, value: Value) -> None:
    replace_content(vm, target, concatenate_items(vm, target.content, create_exact_items((value,))))


def summarize_unordered(vm: Interpreter, members: tuple[Value, ...], length: IntExpr | None) -> Items:
    """Return `length` items (any number if None), each of which may be any of `members`."""
    each = join_members(vm, members) if members else vm.unknown()
    return create_repeated_items(
        each, create_varying_dim(vm.site) if length is None else SymbolicInt(length, vm.site)
    )


def store_item_at(vm: Interpreter, target: List, index: SymbolicInt, value: Value) -> None:
    items = target.content
    head, each, tail, length = items
    position = vm.value(index)
    for loop in index.loops if items.is_exact else ():
        loop.keyed = True
        loop.mixed = loop.mixed or len(head) <= LIMITS.max_layer_count
    join = vm.joiner.join
    if position is not None and (-len(head) if items.is_exact else 0) <= position < len(head):
        position %= len(head)
        replace_content(vm, target, items._replace(head=(*head[:position], value, *head[position + 1 :])))
    elif position == -1 and tail:
        replace_content(vm, target, items._replace(tail=(value,)))
    elif position is None or not items.is_exact:
        vm.budget.charge(len(head) // 4)
        ends = [tuple(join(member, value) for member in end) for end in (head, tail)]
        replace_content(
            vm, target, Items(ends[0], each if items.is_exact else join(each, value), ends[1], length)
        )


def fix_length(vm: Interpreter, length: SymbolicInt) -> SymbolicInt:
    """Return `length`, or a symbol for one definite value if a finished loop has left it varying."""
    symbol = get_single_symbol(vm.constraints.resolve(length.size))
    if (
        symbol
        and symbol.kind is Kind.VARYING
        and symbol.nominal_value is None
        and symbol not in vm.state.induction_symbols
    ):
        return create_inferred_dim(vm.site)
    return length


def get_list_length(vm: Interpreter, target: List) -> SymbolicInt:
    items = target.content
    if items.is_exact:
        return SymbolicInt(len(items.head), vm.site)
    length = fix_length(vm, items.length)
    if length is not items.length:
        vm.change(target, 0, items._replace(length=length))
    return length
