"""Finds the call that passed the operands of a failing operation."""

from collections.abc import Iterator, Sequence

from shapelint.fixes.candidates import contains
from shapelint.fixes.operands import get_argument_nodes, get_arguments, get_callee_name
from shapelint.ir import nodes
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array, Call, strip_transposes

_OPERATORS = (nodes.BinOp, nodes.AugAssign, nodes.UnaryOp, nodes.Compare)


def iterate_calls(call: Call | None) -> Iterator[Call]:
    """Yield `call` and the calls that enclose it, the innermost first."""
    while call is not None:
        yield call
        call = call.caller


def get_call_path(diagnostic: RawDiagnostic) -> tuple[nodes.Node | None, ...]:
    """Return the site of `diagnostic` and of each enclosing call. It identifies the fault across runs."""
    return diagnostic.site, *(call.site for call in iterate_calls(diagnostic.call))


def list_source_calls(run: Run, diagnostic: RawDiagnostic) -> list[Call]:
    """Return the calls that enclose `diagnostic` and are written in the source, the innermost first."""
    calls = []
    for call in iterate_calls(diagnostic.call):
        is_synthetic = run.result.is_synthetic and call.caller is None
        if is_synthetic or not isinstance(call.site, (nodes.Call, nodes.Subscript, *_OPERATORS)):
            break
        calls.append(call)
    return calls


def find_faulty_calls(run: Run, diagnostic: RawDiagnostic) -> list[Call]:
    """Return the enclosing calls that received a mismatched size from outside, the innermost first."""
    calls = list_source_calls(run, diagnostic)
    if not calls or not diagnostic.arrays:
        return []
    helper_count = count_helper_calls(run, diagnostic)
    if not helper_count and _are_interdependent(run, diagnostic.arrays):
        return []
    origins = [set(iterate_calls(array.call)) for array in _find_origins(run, diagnostic)]
    literals = (
        [dim.site for dim in diagnostic.error_event.error.sizes if dim.site] if diagnostic.error_event else []
    )
    faulty_count = helper_count
    for depth, call in enumerate(calls, 1):
        passes_literal = any(call.site and contains(call.site, literal) for literal in literals)
        if passes_literal or any(call not in enclosing for enclosing in origins):
            faulty_count = max(faulty_count, depth)
    return calls[:faulty_count]


def _are_interdependent(run: Run, arrays: Sequence[Array]) -> bool:
    """Return whether one of `arrays` was computed from another, so that no input can reconcile them."""
    graph = run.graph
    bases = [strip_transposes(graph.strip_scaling(array))[0] for array in arrays]
    return any(
        ancestor.allocation_id == other.allocation_id
        for base in bases
        for ancestor in graph.iterate_ancestors([base])
        for other in bases
        if other is not base
    )


def _find_origins(run: Run, diagnostic: RawDiagnostic) -> Iterator[Array]:
    """Yield the earliest array with each mismatched size, or the operands if no size is mismatched."""
    graph = run.graph
    yield from map(graph.strip_scaling, diagnostic.arrays)
    ancestors = list(graph.iterate_ancestors(diagnostic.arrays))
    for dim in diagnostic.error_event.error.sizes if diagnostic.error_event else ():
        holders = [array for array in ancestors if dim in (graph.get_dims(array) or ())]
        yield from sorted(holders, key=lambda array: array.allocation_id)[:1]


def count_helper_calls(run: Run, diagnostic: RawDiagnostic) -> int:
    """Return how many of the innermost calls only forward their arguments to the failing operation.

    These are overloaded operators, methods that wrap the NumPy function of their own name, and functions
    that combine nothing but their parameters.
    """
    calls = list_source_calls(run, diagnostic)
    count = max(
        (depth for depth, call in enumerate(calls, 1) if isinstance(call.site, _OPERATORS)), default=0
    )
    while count < len(calls):
        site = calls[count - 1].site if count else diagnostic.site
        assert site is not None
        if count:
            operands = site.children()
        else:
            operands = list(get_argument_nodes(site, len(get_arguments(diagnostic))))
        if not _forwards_parameters(calls[count], site, operands):
            break
        count += 1
    return count


def is_inside_wrapper(run: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether the failing operation implements an operator or method of an array-like class."""
    helpers = list_source_calls(run, diagnostic)[: count_helper_calls(run, diagnostic)]
    if any(isinstance(call.site, _OPERATORS) for call in helpers):
        return True
    names = {node.id for node in diagnostic.site.walk() if isinstance(node, nodes.Name)}
    return any(is_bound(call) and call.function.parameters[0].name in names for call in helpers[:1])


def _forwards_parameters(call: Call, site: nodes.Node, operands: Sequence[nodes.Node]) -> bool:
    """Return whether `operands`, which `site` passes on, consist of the parameters of `call.function`."""
    function = call.function
    parts = [part for operand in operands for part in operand.walk()]
    names = {part.id for part in parts if isinstance(part, nodes.Name)}
    parameters = {parameter.name for parameter in function.parameters}
    if not names & parameters or not (names - parameters).isdisjoint(_iterate_assigned_names(function)):
        return False
    receiver = function.parameters[0].name if is_bound(call) else None
    if receiver not in names:
        return len(names & parameters) > 1
    # `self.data @ other.data` treats the receiver as an operand, while `x @ self.W` is a layer's own code.
    accesses = {
        (part.value.id, part.name)
        for part in parts
        if isinstance(part, nodes.Attribute) and isinstance(part.value, nodes.Name) and part.name != "T"
    }
    is_symmetric = any(
        (receiver, name) in accesses for owner, name in accesses if owner in parameters - {receiver}
    )
    return is_symmetric or function.name == get_callee_name(site)


def _iterate_assigned_names(function: nodes.FunctionDef) -> Iterator[str]:
    for node in function.walk():
        targets = node.targets if isinstance(node, nodes.Assign) else []
        for target in [node.target] if isinstance(node, (nodes.For, nodes.Clause)) else targets:
            parts = target.walk() if isinstance(target, (nodes.Name, nodes.Display)) else ()
            yield from (part.id for part in parts if isinstance(part, nodes.Name))


def is_bound(call: Call) -> bool:
    """Return whether the first parameter of `call.function` receives no argument from `call.site`."""
    site = call.site
    positional = [p for p in call.function.parameters if p.kind in ("positional", "either")]
    if not isinstance(site, nodes.Call) or not positional:
        return bool(positional)
    if not any(isinstance(arg, nodes.Starred) for arg in site.args):
        keywords = {keyword.name for keyword in site.keywords}
        if len(site.args) >= len(positional):
            return False
        unmatched = positional[len(site.args)]
        if unmatched.default is None and unmatched.name not in keywords and None not in keywords:
            return True
    return positional[0].name in ("self", "cls")


def find_argument(node: nodes.Node, call: Call) -> nodes.Node | None:
    """Return the expression at `call.site` for the parameter that `node` names."""
    site = call.site
    if not isinstance(node, nodes.Name) or not isinstance(site, nodes.Call):
        return None
    parameters = call.function.parameters[is_bound(call) :]
    for parameter, argument in zip(parameters, site.args, strict=False):
        if isinstance(argument, nodes.Starred) or parameter.kind not in ("positional", "either"):
            break
        if parameter.name == node.id:
            return argument
    is_parameter = any(parameter.name == node.id for parameter in parameters)
    return next(
        (keyword.value for keyword in site.keywords if is_parameter and keyword.name == node.id), None
    )


def trace_arguments(node: nodes.Node, call: Call | None) -> Iterator[nodes.Node]:
    """Yield the argument for the parameter `node` at each call that forwards it, the innermost first."""
    for enclosing in iterate_calls(call):
        if (argument := find_argument(node, enclosing)) is None:
            return
        yield (node := argument)
