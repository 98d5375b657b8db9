"""What a function may change outside itself, read from its IR. It applies where a call is not interpreted."""

from functools import partial
from typing import NamedTuple

from shapelint.ir import nodes


class Effects(NamedTuple):
    """The names may include local variables, so each set is an over-approximation."""

    read_names: frozenset[str]
    rebound_names: frozenset[str]  # declared `global` or `nonlocal`
    mutable_names: frozenset[str]  # their objects are stored into, called, or aliased
    stored_attributes: frozenset[str]


def get_effects(definition: nodes.FunctionDef | nodes.ClassDef) -> Effects:
    return definition.source.get_or_compute(
        (Effects, definition.start), partial(_compute_effects, definition)
    )


def get_root_name(node: nodes.Node) -> str | None:
    """Return "a" for an expression such as `a.b[0].c`, or None if `node` does not start with a name."""
    while isinstance(node, (nodes.Attribute, nodes.Subscript)):
        node = node.value
    return node.id if isinstance(node, nodes.Name) else None


def _compute_effects(definition: nodes.FunctionDef | nodes.ClassDef) -> Effects:
    read_names: set[str] = set()
    rebound_names: set[str] = set()
    local_names: set[str] = set()
    mutable_names: set[str | None] = set()
    stored_attributes: set[str] = set()
    read_only: set[nodes.Node] = set()  # the `a` of `a.b` and `a[0]`
    for node in definition.walk():
        if isinstance(node, nodes.Name):
            read_names.add(node.id)
            if node not in read_only:
                mutable_names.add(node.id)
        elif isinstance(node, (nodes.Attribute, nodes.Subscript)):
            read_only.add(node.value)
        elif isinstance(node, nodes.Call):
            mutable_names.add(get_root_name(node.func))
        elif isinstance(node, nodes.Outer):
            rebound_names.update(node.names)
        elif isinstance(node, (nodes.Assign, nodes.AugAssign, nodes.Delete)):
            targets = list(node.targets) if isinstance(node, nodes.Assign) else [node.target]
            for target in targets:
                mutable_names.add(get_root_name(target))
                if isinstance(target, nodes.Display):
                    targets += target.items
                elif isinstance(target, nodes.Attribute):
                    stored_attributes.add(target.name)
    if isinstance(definition, nodes.FunctionDef):
        local_names = {parameter.name for parameter in definition.parameters}
    return Effects(
        frozenset(read_names - local_names),
        frozenset(rebound_names),
        frozenset(name for name in mutable_names - local_names if name),
        frozenset(stored_attributes),
    )
