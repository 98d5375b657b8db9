"""Resolves the axis names of shape annotations to sizes."""

import re

from shapelint.dims.dim import SymbolicInt, create_inferred_dim
from shapelint.interp.imports import modules
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.ir.declared import Axis
from shapelint.ops.coerce import apply_size_operator
from shapelint.values.arrays import Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, NamedSizes

_INDEXED = re.compile(r"(\w+)\^?\[([A-Za-z_]\w*)?([+-]?\d+)?\]")


def clear_annotation_sizes(vm: Interpreter, annotation_span: nodes.Node) -> None:
    """Unbind the names that `annotation_span` bound, since its line runs again for another layer or batch."""
    names = get_named_sizes(vm)
    for name in [
        name for name, (_, annotation) in names.items() if annotation.start == annotation_span.start
    ]:
        del names[name]


def get_named_sizes(vm: Interpreter) -> NamedSizes:
    """Return the table for new names: the receiver's in `__init__` or a synthetic call, else the frame's."""
    frame = vm.context.frame
    if not (frame.function and frame.function.owner is not None and isinstance(frame.receiver, Instance)):
        return frame.declared
    if frame.function.node.name == "__init__" or (
        vm.context.in_synthetic_entry and len(vm.context.stack) == 1
    ):
        return frame.receiver.sizes
    return frame.declared


def resolve_axis_size(
    vm: Interpreter, axis: Axis, annotation_span: nodes.Node, creates: bool
) -> SymbolicInt | None:
    if axis is None or isinstance(axis, int):
        return None if axis is None else SymbolicInt(axis, annotation_span)
    if isinstance(axis, tuple):
        left, right = (resolve_axis_size(vm, side, annotation_span, creates) for side in axis[1:])
        size = apply_size_operator(axis[0], left.size, right.size) if left and right else None
        return None if size is None else SymbolicInt(size, annotation_span)
    name = instantiate_index(vm, axis)
    receiver = vm.context.frame.receiver
    known = vm.context.frame.declared.get(name) or (
        isinstance(receiver, Instance) and receiver.sizes.get(name)
    )
    if known:
        return known[0]
    own = _get_int_variable(vm, name)
    if own is not None or not creates:
        return own
    dim = create_inferred_dim(annotation_span, name, low=1)
    get_named_sizes(vm)[name] = (dim, annotation_span)
    return dim


def instantiate_index(vm: Interpreter, name: str) -> str:
    """Return `name` with its index evaluated: `n[l-1]` gives `n[2]` while `l` is 3."""
    found = _INDEXED.fullmatch(name.replace(" ", ""))
    index = _get_visible_value(vm, found[2]) if found and found[2] else None
    number = vm.value(index) if isinstance(index, SymbolicInt) else None
    return name if found is None or number is None else f"{found[1]}[{number + int(found[3] or 0)}]"


def _get_int_variable(vm: Interpreter, name: str) -> SymbolicInt | None:
    """Return the program's int variable or list item called `name`, unless a loop changes it."""
    found = _INDEXED.fullmatch(name)
    value = _get_visible_value(vm, found[1] if found else name)
    if found:
        members = value.content.head if isinstance(value, List) else value if type(value) is tuple else ()
        index = int(found[3]) if found[3] and not found[2] else len(members)
        value = members[index] if -len(members) <= index < len(members) else None
    if isinstance(value, Unknown):
        value = value.as_size
    return value if isinstance(value, SymbolicInt) and not value.loops else None


def _get_visible_value(vm: Interpreter, name: str) -> Value:
    frame = vm.context.frame
    if name in frame.scope:
        return frame.scope[name]
    if isinstance(frame.receiver, Instance) and name in frame.receiver:
        # An attribute that this method assigns may hold a stale value from a call on another batch.
        return (
            None
            if frame.function and name in _get_assigned_attributes(frame.function.node)
            else frame.receiver[name]
        )
    # Only upper-case constants are visible: `m` or `N` in a docstring seldom refers to a global.
    is_constant = name.isupper() and len(name) > 2
    return modules.get_global_value(vm, frame.scope.module.scope, name) if is_constant else None


def _get_assigned_attributes(method: nodes.FunctionDef) -> set[str]:
    """Return the names of the attributes that `method` assigns; none for `__init__`."""

    def search() -> set[str]:
        statements = (node for node in method.walk() if isinstance(node, nodes.Assign))
        targets = (part for statement in statements for target in statement.targets for part in target.walk())
        return {target.name for target in targets if isinstance(target, nodes.Attribute)}

    return (
        set()
        if method.name == "__init__"
        else method.source.get_or_compute(("stored by", method.start), search)
    )
