"""Edits that use another variable of a fitting shape. They are never safe, but may rival a safe edit."""

from collections.abc import Iterator

from shapelint.fixes.candidates import Candidate, EditKind, create_candidate
from shapelint.fixes.operands import get_array
from shapelint.fixes.operator_edits import BinaryOperation, Operand
from shapelint.fixes.suspects import SuspectSizes
from shapelint.interp.events import AssignmentEvent
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array


def generate_substitutions(suspects: SuspectSizes, operation: BinaryOperation) -> Iterator[Candidate]:
    is_store = isinstance(operation.site, (nodes.Assign, nodes.AugAssign))
    for operand in (operation.right,) if is_store else (operation.left, operation.right):
        for variable, text in list(_find_substitutes(suspects, operation, operand))[
            -LIMITS.max_substitutes :
        ]:
            yield create_candidate(EditKind.SUBSTITUTE_VARIABLE, variable, text, f"use `{text}`")


def _find_substitutes(
    suspects: SuspectSizes, operation: BinaryOperation, operand: Operand
) -> Iterator[tuple[nodes.Node, str]]:
    """Yield the variable in `operand` with the text of each other variable that would fit."""
    variable, array, graph = operand.node, operand.array, suspects.run.graph
    is_transposed = isinstance(variable, nodes.Attribute) and array.site is variable and bool(array.inputs)
    if is_transposed and isinstance(variable, nodes.Attribute):
        variable, array = variable.value, array.inputs[0]
    other_operand = operation.right if operand is operation.left else operation.left
    is_used_elsewhere = any(user is not operand.array for user in graph.get_users(array))
    neighbors = _find_neighbors(suspects, variable, array) if _get_name(variable) else {}
    for name, other in neighbors.items():
        sizes = suspects.get_sizes(other)
        if not sizes or other is array or other is other_operand.array:
            continue
        # Replacing a value that nothing else uses with one that is in use would bypass a layer.
        if not is_used_elsewhere and graph.get_users(other):
            continue
        if operation.fits_with(operand, sizes[::-1] if is_transposed else sizes):
            yield variable, _rename_variable(variable, name)
    if isinstance(variable, nodes.Name) and (call := suspects.diagnostic.call):
        read = {node.id for node in call.function.walk() if isinstance(node, nodes.Name)}
        unused = (p.name for p in call.function.parameters[1:] if p.name not in read and p.default is None)
        yield from ((variable, name) for name in unused)


def _find_neighbors(suspects: SuspectSizes, variable: nodes.Node, array: Array) -> dict[str, Array]:
    """Return the arrays by name in the scope, object or dict that holds `array` as `variable`."""
    run, diagnostic = suspects.run, suspects.diagnostic
    owners = [store.owner for store in run.result.assignments if store.target.text == variable.text]
    owners += [store.owner for store in run.get_assignments(array) if store.name == _get_name(variable)]
    last_id = max(operand.allocation_id for operand in diagnostic.arrays)
    neighbors = {}
    for store in run.result.assignments:
        is_local = isinstance(variable, nodes.Name) and _is_local(store, suspects)
        if (is_local or any(store.owner is owner for owner in owners[-1:])) and (
            other := get_array(store.value)
        ):
            is_defined = other.allocation_id <= last_id or store.name not in neighbors
            if is_defined and not _is_assigned_later(store, diagnostic.site) and store.name.isidentifier():
                neighbors[store.name] = other
    return neighbors


def _is_local(store: AssignmentEvent, suspects: SuspectSizes) -> bool:
    return (
        store.call is suspects.diagnostic.call and store.call is not None and type(store.target) is nodes.Name
    )


def _is_assigned_later(store: AssignmentEvent, site: nodes.Node) -> bool:
    target = store.target
    return type(target) is nodes.Name and target.source is site.source and store.statement.end >= site.end


def _get_name(variable: nodes.Node) -> str:
    match variable:
        case nodes.Name(id=name) | nodes.Attribute(name=name):
            return name
        case nodes.Subscript(index=nodes.Const(value=str(key))):
            return key
    return ""


def _rename_variable(variable: nodes.Node, name: str) -> str:
    prefix, _, suffix = variable.text.rpartition(_get_name(variable))
    return prefix + name + suffix
