"""Plans the synthetic entry points for the code that a script does not call, and their order."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from shapelint.entry_points.conventions import Stage, get_stage
from shapelint.entry_points.summaries import Definition, Summarizer, find_array_code
from shapelint.ir import nodes
from shapelint.values.objects import Class, Function


class SyntheticEntryPoint(NamedTuple):
    """Functions that run one after another on shared state: a class's methods, or a chain of functions."""

    functions: tuple[nodes.FunctionDef, ...]
    owner: nodes.ClassDef | None = None
    size_lists: Mapping[nodes.Node, str] = {}  # the parameters that list layer sizes
    depth: int = 0  # how many layers those lists describe


def plan_entry_points(
    definitions: Iterable[Function | Class], called: Set[nodes.FunctionDef], summaries: Summarizer
) -> Iterator[SyntheticEntryPoint]:
    """Yield the entry points, callers first. `called` grows as they run, so no callee runs again alone."""
    values = {value.node: value for value in definitions if value.node is not None}
    functions = [node for node in values if isinstance(node, nodes.FunctionDef)]
    array_code = find_array_code(values, summaries)
    for node in _sort_callers_first(values, summaries) if array_code else ():
        value = values[node]
        if node not in array_code:
            continue
        if isinstance(value, Class):
            methods = [method.node for method in value.methods if _is_entry_method(method.node)]
            if any(method not in called for method in methods) or not methods:
                methods.sort(key=_get_function_stage)
                yield SyntheticEntryPoint(tuple(_sort_callers_first(methods, summaries)), value.node)
        elif value.node not in called:
            uncalled = (other for other in functions if other not in called)
            yield SyntheticEntryPoint(_find_call_chain(value.node, uncalled, summaries))


def _get_called_names(definitions: Iterable[Definition], summaries: Summarizer) -> set[str]:
    return set[str]().union(*(summaries[node].called_names for node in definitions))


def _sort_callers_first[D: Definition](definitions: Iterable[D], summaries: Summarizer) -> list[D]:
    """Return `definitions` in their order, except that each comes after those that call it."""
    pending = list(definitions)
    ordered: list[D] = []
    while pending:
        called_names = _get_called_names(pending, summaries)
        roots = [node for node in pending if node.name not in called_names]
        ordered += roots or pending
        pending = [node for node in pending if node.name in called_names] if roots else []
    return ordered


def _is_entry_method(method: nodes.FunctionDef) -> bool:
    return not method.name.startswith("__") or method.name == "__call__" or not method.name.endswith("__")


def _get_function_stage(function: nodes.FunctionDef) -> Stage:
    return get_stage(function.name)


def get_returned_names(function: nodes.FunctionDef) -> list[str]:
    """Return the names that the last statement of `function` returns, with "" for other expressions."""
    last = function.body[-1] if function.body else None
    if not isinstance(last, nodes.Return) or last.value is None:
        return []
    parts = last.value.items if isinstance(last.value, nodes.Display) else [last.value]
    return [part.id if isinstance(part, nodes.Name) else "" for part in parts]


def _find_call_chain(
    first: nodes.FunctionDef, uncalled: Iterable[nodes.FunctionDef], summaries: Summarizer
) -> tuple[nodes.FunctionDef, ...]:
    """Return `first` and the functions that take its results: `init` returns what `forward` takes."""
    if get_stage(first.name) is not Stage.SETUP:
        return (first,)
    staged = [node for node in uncalled if get_stage(node.name) is not Stage.OTHER]
    called_names = _get_called_names(staged, summaries)
    roots = [node for node in staged if node.name not in called_names]
    available = set(get_returned_names(first))
    initializers = [
        node
        for node in roots
        if get_stage(node.name) is Stage.SETUP and available & set(get_returned_names(node))
    ]
    if len(initializers) > 1:  # the one that loops creates a network of any depth
        initializers = [n for n in initializers if any(isinstance(line, nodes.For) for line in n.body)]
    chain = [first]
    for node in sorted(roots, key=_get_function_stage) if initializers == [first] else ():
        if get_stage(node.name) > Stage.FIT and available & {parameter.name for parameter in node.parameters}:
            chain.append(node)
            available.update(get_returned_names(node))
    return tuple(chain)
