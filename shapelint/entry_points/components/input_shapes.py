"""Finds the ways in which a framework tells a layer the shape of its input."""

from typing import NamedTuple

from shapelint.entry_points.components.interface import Component, get_methods, get_parameters
from shapelint.entry_points.components.usage import find_usage
from shapelint.entry_points.conventions import OUTPUT_SHAPE_ATTRIBUTES, is_input_shape, split_words
from shapelint.entry_points.summaries import get_last_name
from shapelint.ir import nodes
from shapelint.values.objects import Function


class InputShapeSlots(NamedTuple):
    parameters: frozenset[nodes.Parameter] = frozenset()  # of the constructor and the setup methods
    previous_layers: frozenset[nodes.Parameter] = frozenset()  # parameters whose output shape is read
    attributes: tuple[str, ...] = ()  # that the framework assigns
    min_length: int = 0  # of the shape, going by how it is indexed


def _find_forward_methods(component: Component) -> list[Function]:
    """Return the setup and forward methods, and the methods and properties that they refer to."""
    if component.cls is None:
        return []
    methods, found = get_methods(component.cls), [*component.setup, component.forward]
    methods.pop("__init__", None)
    for function in found:
        names = (node.name for node in function.node.walk() if isinstance(node, nodes.Attribute))
        found += [method for name in names if (method := methods.pop(name, None))]
    return found


def find_input_shape_slots(component: Component) -> InputShapeSlots:
    functions = [function for function in (component.constructor, *component.setup) if function is not None]
    parameters = [parameter for function in functions for parameter in get_parameters(function)]
    shapes = [
        parameter
        for parameter in parameters
        if is_input_shape(parameter.name)
        and ("shape" in parameter.name or find_usage(parameter.name, component.bodies).tuple_length)
    ]
    reads: list[nodes.Attribute] = []
    assigned: set[str] = set()
    for function in _find_forward_methods(component):
        for node in function.node.walk():
            if isinstance(node, nodes.Attribute):
                reads.append(node)
            elif isinstance(node, nodes.Assign):
                assigned.update(target.name for target in node.targets if isinstance(target, nodes.Attribute))
    owners = {get_last_name(node.value) for node in reads if node.name in OUTPUT_SHAPE_ATTRIBUTES}
    names = {node.name for node in reads} - assigned
    attributes = sorted(name for name in names if is_input_shape(name) and "shape" in split_words(name))
    lengths = (
        find_usage(name, component.bodies).tuple_length for name in [*attributes, *(p.name for p in shapes)]
    )
    return InputShapeSlots(
        frozenset(shapes),
        frozenset(p for p in parameters if p.name in owners),
        tuple(attributes),
        max(lengths, default=0),
    )
