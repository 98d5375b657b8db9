"""Lists that one loop fills in step, such as examples and their labels, end with the same length."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from shapelint.dims.dim import create_inferred_dim
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.values.containers import List
from shapelint.values.objects import Instance

type _Reference = tuple[str, str | None]  # `name`, or `name.attribute`
_JUMPS = (nodes.Jump, nodes.Return, nodes.Raise, nodes.Yield)


def _get_reference(node: nodes.Node) -> _Reference | None:
    if isinstance(node, nodes.Attribute) and isinstance(node.value, nodes.Name):
        return node.value.id, node.name
    return (node.id, None) if isinstance(node, nodes.Name) else None


def _get_appended_list(statement: nodes.Node) -> _Reference | None:
    match statement:
        case nodes.Call(func=nodes.Attribute(value=receiver, name="append")):
            return _get_reference(receiver)
    return None


def _find_groups(body: list[nodes.Node]) -> list[list[_Reference]]:
    """Return the lists that `body` appends to once each, on the same paths, and does not otherwise use."""
    groups: list[list[_Reference]] = []
    blocks = [body]
    for block in blocks:
        blocks += [
            inner
            for statement in block
            if isinstance(statement, (nodes.If, nodes.For, nodes.While, nodes.With))
            for inner in (statement.body, getattr(statement, "orelse", []))
        ]
        if sum(_get_appended_list(statement) is not None for statement in block) < 2:
            continue
        groups.append([])
        for statement in block:
            if reference := _get_appended_list(statement):
                groups[-1].append(reference)
            elif any(isinstance(node, _JUMPS) for node in statement.walk()):
                groups.append([])
    if not groups:
        return groups
    use_counts = Counter(_get_reference(node) for statement in body for node in statement.walk())
    return [[reference for reference in group if use_counts[reference] == 1] for group in groups]


def _look_up_list(vm: Interpreter, reference: _Reference) -> List | None:
    name, attribute = reference
    value = vm.context.frame.scope.find_owner(name).get(name)
    if attribute is not None:
        value = value.get(attribute) if isinstance(value, Instance) else None
    return value if isinstance(value, List) and value.kind == "list" and not value.may_alias else None


def run_sharing_lengths(vm: Interpreter, loop: nodes.For | nodes.While, run_loop: Callable[[], bool]) -> bool:
    """Return `run_loop()`. Lists that start equally long, and that `loop` fills in step, get one length."""
    references = loop.source.get_or_compute((_find_groups, loop.start), partial(_find_groups, loop.body))
    if not references:
        return run_loop()
    groups = []
    for group in references:
        lists = [found for reference in group if (found := _look_up_list(vm, reference)) is not None]
        are_distinct = len({found.allocation_id for found in lists}) == len(lists)
        if are_distinct and len({found.content.length.size for found in lists}) == 1:
            groups.append(lists)
    falls_through = run_loop()
    for lists in groups if falls_through else ():
        are_summarized = not any(found.content.is_exact for found in lists)
        if are_summarized and len({found.content.length.size for found in lists}) > 1:
            length = create_inferred_dim(loop.iterable if isinstance(loop, nodes.For) else loop.test)
            for found in lists:
                vm.heap.write(found, 0, found.content._replace(length=length))
    return falls_through
