"""Lists, dicts, ranges and iterators."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from shapelint.dims.dim import ZERO, LoopUse, SymbolicInt, create_inferred_dim
from shapelint.dims.poly import Poly, allocate_id
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown
from shapelint.values.heap import ABSENT, AbstractValue, Changes, HeapObject, Value
from shapelint.values.objects import has_identity_semantics


class Items(NamedTuple):
    """The contents of a list: `head`, then any number of `each`, then `tail`. If exact, only `head`."""

    head: tuple[Value, ...]
    each: Value
    tail: tuple[Value, ...]
    length: SymbolicInt

    @property
    def is_exact(self) -> bool:
        return self.each is ABSENT

    @property
    def members(self) -> tuple[Value, ...]:
        return self.head if self.each is ABSENT else (*self.head, self.each, *self.tail)


def create_exact_items(values: Iterable[Value]) -> Items:
    head = tuple(values)
    return Items(head, ABSENT, (), SymbolicInt(len(head)))


def create_repeated_items(each: Value, length: SymbolicInt) -> Items:
    return Items((), each, (), length)


def create_unknown_items(site: Node | None = None, reason: str = "") -> Items:
    return create_repeated_items(Unknown(site, reason), create_inferred_dim(site))


class List(HeapObject):
    """A list, set or deque, or a tuple of unknown length. Its only entry is its Items."""

    __slots__ = ("kind",)

    def __init__(self, items: Items, kind: str = "list") -> None:
        self.allocation_id, self.may_alias, self.kind = allocate_id(), (), kind
        self[0] = items

    @property
    def content(self) -> Items:
        items = self[0]
        assert isinstance(items, Items)
        return items


# The entries of a Dict that are not the program's own.
UNLISTED_VALUES: Final = object()  # the join of the values whose keys are not listed
LENGTH: Final = object()  # present along with OTHERS


class Dict(HeapObject):
    """A dict. Its keys are hashable representations of the program's keys."""

    __slots__ = ("data_path", "factory")

    def __init__(self, factory: Value = None) -> None:
        super().__init__()
        self.factory = factory  # of a defaultdict
        self.data_path = ""  # the data or config file that its keys were read from

    @property
    def is_exact(self) -> bool:
        return UNLISTED_VALUES not in self

    def entries(self) -> list[tuple[object, Value]]:
        return [
            (key, value) for key, value in self.items() if key is not UNLISTED_VALUES and key is not LENGTH
        ]


class Range(NamedTuple):
    start: SymbolicInt
    stop: SymbolicInt
    step: SymbolicInt


class SliceValue(NamedTuple):
    """A slice."""

    start: Value
    stop: Value
    step: Value


class UnknownStr(AbstractValue):
    """A string whose characters are not known."""

    __slots__ = ("length",)

    def __init__(self, length: SymbolicInt | None = None) -> None:
        self.length = length


class IndexedStr(str):
    """A string that is built from a loop index, such as "W" + str(l)."""

    loops: tuple[LoopUse, ...]


class IterableValue(AbstractValue):
    """An iterable, as a length and a function from an index, which may be symbolic, to an item."""

    __slots__ = ("at", "distinct_count", "is_endless", "is_mixed", "length", "may_end_early")

    def __init__(
        self,
        length: SymbolicInt,
        at: Callable[[SymbolicInt], Value],
        is_mixed: bool = False,
        *,
        is_endless: bool = False,
        may_end_early: bool = False,
    ) -> None:
        self.distinct_count: SymbolicInt | None = None  # of its items, where a data file gives it
        self.is_endless = is_endless
        self.may_end_early = may_end_early  # `length` is only an upper bound
        self.length = length
        self.at = at
        self.is_mixed = is_mixed  # its items differ, so a loop has to visit each

    def replace_items(
        self, at: Callable[[SymbolicInt], Value], length: SymbolicInt | None = None
    ) -> IterableValue:
        """Return a copy that gets its items from `at`, and that has `length` if one is given."""
        return IterableValue(
            length or self.length,
            at,
            self.is_mixed,
            is_endless=self.is_endless,
            may_end_early=self.may_end_early,
        )


type Consumer = Callable[[Value], None]

# The entries of an IteratorValue.
SOURCE: Final = "source"  # an iterable of all its items; absent until `produce` has started
POSITION: Final = "position"  # the number of items of SOURCE that have been consumed


class IteratorValue(HeapObject):
    """An iterator. A lazy one, such as a generator, has `produce`, which passes each item to a consumer."""

    __slots__ = ("dependencies", "inputs", "produce", "side_effects")

    def __init__(
        self,
        source: Value = ABSENT,
        produce: Callable[[Consumer], None] | None = None,
        inputs: tuple[Value, ...] = (),
    ) -> None:
        super().__init__()
        self.produce = produce
        self.inputs = inputs  # the values that `produce` can reach
        # If `produce` has run ahead of the consumer: each object, key and value that it may have read.
        self.dependencies: list[tuple[HeapObject, object, Value]] = []
        self.side_effects: Changes = {}  # and what it changed
        self[POSITION] = ZERO
        if source is not ABSENT:
            self[SOURCE] = source

    @property
    def is_pending(self) -> bool:
        """Whether `produce` has yet to run."""
        return SOURCE not in self


def get_nesting_depth(members: tuple[Value, ...]) -> int:
    """Return how deeply the first sequences in `members` nest, which bounds the cost of a traversal."""
    for depth in range(LIMITS.max_sequence_nesting + 1):
        for inner in members[:4]:
            if type(inner) is tuple or type(inner) is List:
                members = inner.content.members if isinstance(inner, List) else inner
                break
        else:
            return depth
    return LIMITS.max_sequence_nesting + 1


def exceeds_element_limit(sequence: tuple[Value, ...] | List) -> bool:
    """Return whether `sequence` is too large to traverse, as `((0,) * 500,) * 500` is."""
    pending, count = [sequence], 0
    for part in pending:
        members = part.content.members if isinstance(part, List) else part
        count += len(members)
        if count > LIMITS.max_nested_elements:
            return True
        for member in members:
            if type(member) is tuple or type(member) is List:
                pending.append(member)
    return False


@dataclass(slots=True, frozen=True)
class _ObjectKey:
    allocation_id: int
    value: Value = field(compare=False)


def to_dict_key(value: Value) -> object:
    """Return a hashable representation of the dict key `value`, or ABSENT if it is not known."""
    if isinstance(value, SymbolicInt):
        return value.size
    if type(value) is tuple and not exceeds_element_limit(value):
        keys = tuple(map(to_dict_key, value))
        return ABSENT if any(key is ABSENT for key in keys) else keys
    if value is None or isinstance(value, (str, bool, float, bytes)):
        return value
    return (
        _ObjectKey(value.allocation_id, value)
        if isinstance(value, HeapObject) and has_identity_semantics(value)
        else ABSENT
    )


def from_dict_key(key: object) -> Value:
    """Return the abstract value that the dict key `key` represents."""
    if isinstance(key, (int, Poly)) and not isinstance(key, bool):
        return SymbolicInt(key)
    if isinstance(key, _ObjectKey):
        return key.value
    if isinstance(key, tuple):
        return tuple(map(from_dict_key, key))
    return key if key is None or isinstance(key, (str, bool, float, bytes)) else Unknown()


def get_loop_uses(value: Value) -> tuple[LoopUse, ...]:
    if type(value) is tuple:
        loops: tuple[LoopUse, ...] = ()
        for item in value:
            if type(item) is tuple and exceeds_element_limit(value):
                break
            loops += get_loop_uses(item)
        return loops
    return value.loops if type(value) is SymbolicInt or type(value) is IndexedStr else ()


def create_indexed_str(text: str, *sources: Value) -> str:
    """Return `text`, marked with the loops whose indices `sources` depend on."""
    loops = get_loop_uses(sources)
    if not loops:
        return text
    result = IndexedStr(text)
    result.loops = tuple(dict.fromkeys(loops))
    return result
