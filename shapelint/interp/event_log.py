"""What the interpreter records for the rules and reports."""

from collections.abc import Generator
from contextlib import contextmanager

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.events import ArrayStoreEvent, AssignmentEvent, ShapeErrorEvent
from shapelint.ir.nodes import FunctionDef, Node
from shapelint.ir.source import Source
from shapelint.values.arrays import Array


class EventLog:
    """The events of the current entry point. Rolling back the heap does not remove them."""

    def __init__(self) -> None:
        self.called: set[FunctionDef] = set()  # over all entry points
        self.satisfied_annotations: set[tuple[Source, int]] = set()  # by start offset, likewise
        self.executed: set[Node] = set()  # statements, likewise
        self.budget_exhaustions: set[Node] = set()  # where a step limit was reached, likewise
        self.may_raise_count = 0  # operations that might have raised an exception
        self.last_shape_read: tuple[Node | None, Array] | None = None  # `x.shape`, `x.ndim` or `x.size`
        self.shape_reads: list[Array] = []  # those arrays, since the current condition began
        self.last_unknown_comparison: Node | None = None  # it may have been elementwise
        self.start_entry_point()

    def start_entry_point(self) -> None:
        self.operation_count = 0  # operations on arrays of rank 1 or more
        self._signatures: set[object] = set()  # each operation with the shapes that it has had
        self.shape_errors: list[ShapeErrorEvent] = []
        self.array_stores: list[ArrayStoreEvent] = []
        self.assignments: list[AssignmentEvent] = []
        # Each subscript that read a size from a shape or a list, with the step at which it did.
        self.size_reads: dict[SymbolicInt, dict[Node, int]] = {}
        # An operation is in each of these sets that one of its executions qualified for.
        self.checked: set[Node] = set()  # the ranks of its operands were known
        self.assumed: set[Node] = set()  # checked, but a constraint was not proved
        self.unchecked: set[Node] = set()
        self.scalar_operations: set[Node] = set()
        self.unchecked_reasons: dict[Node, str] = {}
        self.failed_lookup_nodes: set[Node | None] = set()  # a name, key or index was missing

    @property
    def novelty_count(self) -> int:
        """A count that grows whenever a statement first runs, or an operation first has some shapes."""
        return len(self.executed) + len(self._signatures)

    def record_operation(self, signature: object) -> None:
        self.operation_count += 1
        self._signatures.add(signature)

    def record_replay(self, operation_count: int, may_raise: bool) -> None:
        self.operation_count += operation_count
        self.may_raise_count += may_raise

    def record_unchecked(self, site: Node, reason: str) -> None:
        self.unchecked.add(site)
        self.unchecked_reasons.setdefault(site, reason)

    def record_budget_exhaustion(self, site: Node) -> None:
        self.budget_exhaustions.add(site)
        self.record_unchecked(site, "the analysis reached a step limit here")

    def record_may_raise(self) -> None:
        self.may_raise_count += 1

    def start_condition(self) -> None:
        self.shape_reads = []

    def record_shape_read(self, site: Node | None, array: Array) -> None:
        self.last_shape_read = site, array
        self.shape_reads.append(array)

    def restore_shape_read(self, shape_read: tuple[Node | None, Array] | None) -> None:
        self.last_shape_read = shape_read

    def record_unknown_comparison(self, site: Node | None) -> None:
        self.last_unknown_comparison = site

    @contextmanager
    def isolate_executed(self) -> Generator[None]:
        """Start the block with `executed` empty, and discard what the block adds to it."""
        saved, self.executed = self.executed, set()
        try:
            yield
        finally:
            self.executed = saved

    @contextmanager
    def isolate_calls(self, *, keep: bool) -> Generator[None]:
        """Start the block with `called` empty. If `keep`, its calls are added to the earlier ones."""
        saved, self.called = self.called, set()
        try:
            yield
        finally:
            if keep:
                saved.update(self.called)
            self.called = saved
