"""The input and the output of a lint rule."""

from functools import cached_property
from typing import NamedTuple

from shapelint.interp.events import AssignmentEvent, ShapeErrorEvent
from shapelint.interp.result import InterpretationResult
from shapelint.ir.nodes import Node
from shapelint.network.axes import Axis, AxisTracker
from shapelint.network.axis_roles import AxisRole, find_axis_roles
from shapelint.network.gradients import Gradients
from shapelint.network.graph import Graph
from shapelint.network.layers import Layers
from shapelint.network.naming import SizeNamer
from shapelint.values.arrays import Array, Call


class Run:
    """The result of one entry point, with the analyses of it that the rules share."""

    def __init__(self, result: InterpretationResult) -> None:
        self.result = result
        self.graph = Graph(result)

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.graph)

    @cached_property
    def gradients(self) -> Gradients:
        return Gradients(self.layers)

    @cached_property
    def axes(self) -> AxisTracker:
        return AxisTracker(self.graph)

    @cached_property
    def axis_roles(self) -> dict[Axis, AxisRole]:
        return find_axis_roles(self.gradients, self.axes)

    @cached_property
    def names(self) -> SizeNamer:
        return SizeNamer(self.layers)

    def get_assignments(self, array: Array) -> list[AssignmentEvent]:
        """Return the assignments of `array` to a name, an attribute or a key."""
        return self._stores.get(array.allocation_id, [])

    @cached_property
    def _stores(self) -> dict[int, list[AssignmentEvent]]:
        table: dict[int, list[AssignmentEvent]] = {}
        for store in self.result.assignments:
            array = store.value if isinstance(store.value, Array) else store.value.as_array
            if array is not None:
                table.setdefault(array.allocation_id, []).append(store)
        return table


class RawDiagnostic(NamedTuple):
    """A finding before its message is formatted and its cause is located.

    In `message`, {x} and {y} stand for the first two of `arrays`, and {shape} and {other} for their shapes.
    """

    rule: str
    site: Node
    call: Call | None
    message: str
    arrays: tuple[Array, ...] = ()
    help: str = ""
    result: Array | None = None  # of the operation, if it does not raise
    error_event: ShapeErrorEvent | None = None


def create_diagnostic(
    result: Array, rule: str, message: str, arrays: tuple[Array, ...], help: str
) -> RawDiagnostic:
    """Return a diagnostic at the operation that computed `result`."""
    assert result.site is not None
    return RawDiagnostic(rule, result.site, result.call, message, arrays, help, result)
