"""Finds the assignments at which data of unknown shape enters a program."""

from collections.abc import Callable, Iterable, Iterator

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.events import AssignmentEvent
from shapelint.ir import nodes
from shapelint.values.arrays import ERROR_VALUE, Array, Unknown, UnrankedShape


def select_load_sites(
    assignments: Iterable[AssignmentEvent], can_annotate: Callable[[AssignmentEvent], bool]
) -> Iterator[AssignmentEvent]:
    """Yield, for each piece of loaded data, its first assignments that satisfy `can_annotate`.

    Once those have shape annotations, the shapes of the values that are computed from them follow.
    """
    resolved: set[Array | Unknown] = set()
    for assignment in assignments:
        if can_annotate(assignment) and _depends_on_loaded_data(assignment.value, resolved):
            resolved.add(assignment.value)
            yield assignment


def _depends_on_loaded_data(value: Array | Unknown, resolved: set[Array | Unknown]) -> bool:
    """Whether `value` derives from loaded data by a path that passes through no value in `resolved`."""
    visited = {value} - resolved
    pending = list(visited)
    for current in pending:
        sources = _get_sources(current)
        if not sources and _is_loaded_data(current):
            return True
        unvisited = set(sources) - visited - resolved
        visited |= unvisited
        pending += unvisited
    resolved |= visited
    return False


def _get_sources(value: Array | Unknown) -> list[Array | Unknown]:
    if isinstance(value, Unknown):
        sources = (value.parent, *(value.formula or ()))
    else:
        sources = value.arguments if value.op == "load" else value.inputs
    return [source for source in sources if isinstance(source, (Array, Unknown))]


def _is_loaded_data(value: Array | Unknown) -> bool:
    """Whether `value`, which has no source, is the result of a call that leaves its shape unknown."""
    if not isinstance(value.site, (nodes.Call, nodes.Attribute)):
        return False
    if isinstance(value, Unknown):
        return value.library != ERROR_VALUE
    if isinstance(value.shape, UnrankedShape):
        return True
    # In `np.zeros((n, 3))` the size comes from the program, even if its value is unknown.
    is_created = any(isinstance(argument, (tuple, SymbolicInt)) for argument in value.arguments)
    return not is_created and any(not isinstance(dim.size, int) for dim in value.shape)
