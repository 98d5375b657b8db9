"""Suspicious expressions in the history of a fault's operands, which a finding cites."""

from collections.abc import Iterator
from itertools import islice

from shapelint.fixes.callers import iterate_calls
from shapelint.fixes.suspects import SuspectSizes
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, REDUCTIONS

type Cause = tuple[nodes.Node, str]


def find_clues(suspects: SuspectSizes, tree: nodes.Module) -> list[Cause]:
    """Return the first clue of each kind. `tree` is the file that was run."""
    searches = _find_repeated_variables(suspects, tree), _find_stretched_results(suspects)
    return [clue for search in searches for clue in islice(search, 1)]


def _find_repeated_variables(suspects: SuspectSizes, tree: nodes.Module) -> Iterator[Cause]:
    """Yield each call, tuple, list or dict that holds a variable with a suspect array twice."""
    run = suspects.run
    history = islice(suspects.iterate_history(), LIMITS.max_inspected_arrays)
    stores = [store for array in history for store in run.get_assignments(array)]
    names = {store.name for store in stores if isinstance(store.target, nodes.Name)}
    scopes: dict[nodes.Node, None] = {}
    for call in (suspects.diagnostic.call, *(store.call for store in stores)):
        scopes.update(dict.fromkeys(enclosing.function for enclosing in iterate_calls(call)))
    top_level = (node for node in tree.body if not isinstance(node, (nodes.FunctionDef, nodes.ClassDef)))
    for node in (node for scope in (*scopes, *top_level) for node in scope.walk()):
        seen = set()
        for item in _get_items(node):
            if isinstance(item, nodes.Name) and item.id in names:
                if item.id in seen:
                    yield node, f"{item.id} is used twice here"
                seen.add(item.id)


def _get_items(node: nodes.Node) -> list[nodes.Node]:
    match node:
        case nodes.Call(args=items) | nodes.Display(items=items) | nodes.DictDisplay(values=items):
            return items
    return []


def _find_stretched_results(suspects: SuspectSizes) -> Iterator[Cause]:
    """Yield each operation that broadcast data, as opposed to a parameter or statistic, to a suspect size."""
    graph = suspects.run.graph
    for array in islice(suspects.iterate_history(), LIMITS.max_inspected_arrays):
        sizes = suspects.get_sizes(array) or ()
        if array.site is None or array.op not in ELEMENTWISE or not any(map(suspects.is_suspect, sizes)):
            continue
        for operand in graph.get_operands(array):
            source, operand_sizes = graph.strip_scaling(operand), suspects.get_sizes(operand)
            is_expected = source.op in REDUCTIONS or suspects.run.layers.get_origin(source).is_initial_value
            if operand_sizes and operand_sizes != sizes and not is_expected:
                names = suspects.run.names
                yield array.site, f"{names.of(operand)} is broadcast to {names.of(array)} here"
