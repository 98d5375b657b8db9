"""The names that einops patterns give to axes."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from shapelint.ir.nodes import Call, Const
from shapelint.network.axes import Axis, AxisTracker
from shapelint.network.graph import REDUCTIONS, Graph
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array
lazy from shapelint.ops.einops.patterns import Group, expand_ellipsis, parse_pattern

# The operations that an einops call is recorded as. In NumPy itself, none of them takes a pattern.
_EINOPS_STEPS = REDUCTIONS | {"reshape", "transpose", "repeat"}


class LabelSwap(NamedTuple):
    result: Array
    operand: Array
    labels: tuple[str, str]


def find_label_swaps(graph: Graph, tracker: AxisTracker) -> Iterator[LabelSwap]:
    """Yield each einops call that merges or reduces an axis after it exchanges the names of two."""
    labels: dict[Axis, str] = {}
    steps = (array for array in graph.get_results(_EINOPS_STEPS) if _get_pattern(array))
    for _, call_steps in groupby(steps, key=lambda array: (array.site, array.call)):
        first, *others = call_steps
        try:
            left, right = parse_pattern(_get_pattern(first))
        except UndecidedError:
            continue
        operand, result = first.inputs[0], (others or [first])[-1]
        inputs, outputs = _label_axes(tracker, operand, left), _label_axes(tracker, result, right)
        renamed = {name: labels[axis] for axis, name in inputs.items() if labels.get(axis, name) != name}
        # A pure transpose may name its axes by position.
        swapped = [name for name, old in renamed.items() if renamed.get(old) == name]
        if consumed := [name for name in swapped if name not in outputs.values()]:
            yield LabelSwap(result, operand, (consumed[0], renamed[consumed[0]]))
        labels |= inputs | outputs


def _get_pattern(array: Array) -> str | None:
    """Return the literal pattern of the call that made `array`."""
    arguments = array.site.args[1:2] if isinstance(array.site, Call) and array.inputs else []
    return next((one.value for one in arguments if isinstance(one, Const) and type(one.value) is str), None)


def _label_axes(tracker: AxisTracker, array: Array, groups: list[Group]) -> dict[Axis, str]:
    """Return the name of each axis of `array` that is alone in its group."""
    axes = tracker.get_axes(array)
    expanded = expand_ellipsis(groups, len(axes) - len(groups) + 1)
    pairs = zip(axes, expanded, strict=True) if len(axes) == len(expanded) else ()
    return {axis: group[0] for axis, group in pairs if len(group) == 1 and group[0].isidentifier()}
