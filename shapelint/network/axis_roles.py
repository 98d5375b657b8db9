"""What an axis means, from the way that the layers of a network use it."""

from enum import Enum

from shapelint.network.axes import Axis, AxisTracker
from shapelint.network.gradients import Gradients
from shapelint.network.layers import Layer


class AxisRole(Enum):
    EXAMPLES = "examples"  # a layer treats its entries independently
    FEATURES = "features"  # a layer's weights have an entry for each of its entries


def find_axis_roles(gradients: Gradients, tracker: AxisTracker) -> dict[Axis, AxisRole]:
    """Return the role of each axis on which the layers agree."""
    roles: dict[Axis, AxisRole] = {}
    conflicts: set[Axis] = set()
    for layer in gradients.layers.all:
        if layer.product is None or not layer.is_certain or not gradients.is_in_network(layer):
            continue
        for axis, role in _get_layer_roles(layer, tracker):
            # Weights of its own for each of two roles, as in an MLP-Mixer, show that both are meant.
            if roles.setdefault(axis, role) is not role and layer.is_first_use:
                conflicts.add(axis)
    return {axis: role for axis, role in roles.items() if axis not in conflicts}


def _get_layer_roles(layer: Layer, tracker: AxisTracker) -> list[tuple[Axis, AxisRole]]:
    source = tracker.get_axes(layer.source)
    roles = [(axis, AxisRole.FEATURES) for axis in tracker.get_axes(layer.weight)]
    if len(source) == 2:
        roles.append((source[1 - layer.example_axis], AxisRole.FEATURES))
        # Both axes of a square input may mean the same, as those of a kernel or an adjacency matrix do.
        if source[0].dim.size != source[1].dim.size:
            roles.append((source[layer.example_axis], AxisRole.EXAMPLES))
    return roles
