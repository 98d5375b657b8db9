"""The mutable state of the program, with an undo trail, so that a branch can be run and rolled back."""

from enum import Enum, auto
from types import EllipsisType
from typing import Final

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import allocate_id


class AbstractValue:
    """The base class of every value that is not a Python constant, a tuple or a SymbolicInt."""

    __slots__ = ()


class Absent(Enum):
    """The type of `ABSENT`, which marks a missing entry or a path that did not return."""

    ABSENT = auto()


ABSENT: Final = Absent.ABSENT

# Constants and tuples stand for themselves, except that every int is a SymbolicInt.
type Value = (
    AbstractValue
    | SymbolicInt
    | bool
    | float
    | str
    | bytes
    | EllipsisType
    | tuple[Value, ...]
    | Absent
    | None
)


class HeapObject(dict[object, Value], AbstractValue):
    """A mutable object. Once a checkpoint may refer to it, it is changed only through `Heap.write`."""

    __slots__ = ("allocation_id", "may_alias")

    def __init__(self) -> None:
        self.allocation_id = allocate_id()
        self.may_alias: tuple[HeapObject, ...] = ()  # for the result of a join: the objects that it may be


class Checkpoint:
    """A state of the heap: the length of its trail, and the allocation id at that moment."""

    __slots__ = ("position", "time")

    def __init__(self, position: int, time: int) -> None:
        self.position, self.time = position, time


type Change = tuple[HeapObject, object, Value, Value]  # an object, a key, the old value and the new
type Changes = dict[tuple[int, object], Change]  # by the object's allocation id and the key


class Heap:
    def __init__(self) -> None:
        self.trail: list[tuple[HeapObject, object, Value]] = []  # each write, with the value that it replaced
        self._checkpoint_time = -1  # of the newest checkpoint

    def write(self, owner: HeapObject, key: object, value: Value) -> None:
        """Set `owner[key]` to `value`, or delete it if `value` is ABSENT."""
        if owner.allocation_id < self._checkpoint_time:
            self.trail.append((owner, key, owner.get(key, ABSENT)))
        if value is ABSENT:
            owner.pop(key, None)
        else:
            owner[key] = value

    def predates_checkpoint(self, allocation_id: int) -> bool:
        """Return whether a change to the object with `allocation_id` may have to be rolled back."""
        return allocation_id < self._checkpoint_time

    def mark(self) -> Checkpoint:
        """Return a checkpoint of the current state."""
        self._checkpoint_time = allocate_id()
        return Checkpoint(len(self.trail), self._checkpoint_time)

    def changes(self, checkpoint: Checkpoint) -> Changes:
        """Return the writes since `checkpoint` to the objects that existed then, one for each key."""
        changes: Changes = {}
        for owner, key, old in self.trail[checkpoint.position :]:
            if owner.allocation_id < checkpoint.time and (slot := (owner.allocation_id, key)) not in changes:
                changes[slot] = owner, key, old, owner.get(key, ABSENT)
        return changes

    def roll_back(self, checkpoint: Checkpoint) -> Changes:
        """Restore the objects that existed at `checkpoint`, and return the changes that were undone."""
        if len(self.trail) == checkpoint.position:
            return {}
        changes = self.changes(checkpoint)
        del self.trail[checkpoint.position :]
        for owner, key, old, _ in changes.values():
            if old is ABSENT:
                owner.pop(key, None)
            else:
                owner[key] = old
        return changes

    def compact(self, checkpoint: Checkpoint, changes: Changes) -> None:
        """Keep one trail entry for each of `changes`, so that an outer loop does not rescan an inner one."""
        self.trail[checkpoint.position :] = [(owner, key, old) for owner, key, old, _ in changes.values()]
