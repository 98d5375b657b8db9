"""The immutable result of interpreting one entry point."""

from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

from shapelint.dims.constraints import ConstraintStore
from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.interp.events import ArrayStoreEvent, AssignmentEvent, ShapeErrorEvent
from shapelint.interp.interpreter import Interpreter
from shapelint.ir.nodes import Node
from shapelint.ir.source import Source
from shapelint.ops.context import AssumptionKey
from shapelint.values.arrays import Array, Shape


class InterpretationResult(NamedTuple):
    """All that `network` and `rules` may read. Fields have the meanings that EventLog gives them."""

    is_synthetic: bool  # no analyzed code calls the entry point
    arrays: tuple[Array, ...]  # the result of every operation, in order
    assignments: tuple[AssignmentEvent, ...]
    array_stores: tuple[ArrayStoreEvent, ...]
    shape_errors: tuple[ShapeErrorEvent, ...]
    size_reads: Mapping[SymbolicInt, Mapping[Node, int]]
    checked: Set[Node]
    assumed: Set[Node]
    unchecked: Set[Node]
    scalar_operations: Set[Node]
    unchecked_reasons: Mapping[Node, str]
    failed_lookup_nodes: Set[Node | None]
    satisfied_annotations: Set[tuple[Source, int]]
    assumption_points: Mapping[AssumptionKey, int]
    constraints: ConstraintStore
    shape: Callable[[Array], Shape]  # valid until the session rolls the entry point back
    get_evidence: Callable[[Array], Evidence]  # likewise
    get_rank_evidence: Callable[[Array], Evidence]


def create_result(vm: Interpreter, is_synthetic: bool) -> InterpretationResult:
    events = vm.events
    return InterpretationResult(
        is_synthetic,
        tuple(vm.arrays),
        tuple(events.assignments),
        tuple(events.array_stores),
        tuple(events.shape_errors),
        events.size_reads,
        events.checked,
        events.assumed,
        events.unchecked,
        events.scalar_operations,
        events.unchecked_reasons,
        events.failed_lookup_nodes,
        events.satisfied_annotations,
        vm.assumption_points,
        vm.constraints,
        vm.shape,
        vm.get_evidence,
        vm.get_rank_evidence,
    )
