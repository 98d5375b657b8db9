"""Edits of the `axis` and `keepdims` arguments of a call."""

from collections.abc import Iterator, Sequence

from shapelint.fixes.candidates import Candidate, EditKind, append_keyword, create_candidate
from shapelint.fixes.operands import get_argument_nodes
from shapelint.ir import nodes
from shapelint.network.graph import ELEMENTWISE, REDUCTIONS, Graph
from shapelint.rules.diagnostic import RawDiagnostic
from shapelint.values.arrays import Array

# The position of `axis` among the positional arguments of each operation, a receiver included.
_AXIS_POSITIONS = (
    dict.fromkeys([*REDUCTIONS, "argmax", "argmin", "concatenate", "stack", "unpackbits"], 1)
    | dict.fromkeys(["squeeze", "expand_dims"], 1)
    | {"append": 2, "repeat": 2, "insert": 3, "norm": 2}
)
_BROADCAST_RULES = ("broadcast-mismatch", "store-mismatch", "missing-keepdims")


def get_keyword(call: nodes.Call, name: str) -> nodes.Node | None:
    return next((keyword.value for keyword in call.keywords if keyword.name == name), None)


def get_int_literal(node: nodes.Node | None) -> int | None:
    match node:
        case nodes.Const(value=int(value)) if not isinstance(value, bool):
            return value
        case nodes.UnaryOp(op="-", operand=nodes.Const(value=int(value))):
            return -value
    return None


def get_axis_node(call: nodes.Call, operation: str, argument_count: int) -> nodes.Node | None:
    position = _AXIS_POSITIONS.get(operation)
    positional = get_argument_nodes(call, argument_count)[position:] if position else ()
    return get_keyword(call, "axis") or next(iter(positional), None)


def generate_axis_edits(
    call: nodes.Call, operation: str, argument_count: int, rank: int, result: Array | None
) -> Iterator[Candidate]:
    """Yield the edits of `call`, which applies `operation` to an array of `rank` dimensions."""
    axis_node = get_axis_node(call, operation, argument_count)
    if axis_node is None:
        for axis in range(min(rank, 3)) if operation in _AXIS_POSITIONS and rank > 1 else ():
            replacements = append_keyword([call], f"axis={axis}")
            yield Candidate(EditKind.SET_AXIS, replacements, f"pass `axis={axis}`", result)
        return
    if result is not None and can_keep_dims(result):
        yield create_keepdims_candidate([result])
    if (old_axis := get_int_literal(axis_node)) is not None:
        axis_count = max(rank, 2) if old_axis >= 0 else max(rank, 1)
        for axis in range(min(axis_count, 3)):
            if axis != old_axis % axis_count or (old_axis >= axis_count):
                yield create_candidate(EditKind.SET_AXIS, axis_node, str(axis), f"use axis {axis}", result)


def can_keep_dims(reduction: Array) -> bool:
    """Return whether `reduction` comes from a call that accepts `keepdims` and does not pass it."""
    site = reduction.site
    if reduction.op not in REDUCTIONS or not isinstance(site, nodes.Call):
        return False
    return all(keyword.name not in ("keepdims", "out", None) for keyword in site.keywords)


def create_keepdims_candidate(reductions: Sequence[Array]) -> Candidate:
    calls = [array.site for array in reductions if isinstance(array.site, nodes.Call)]
    message = "pass `keepdims=True`" + (f" to {len(calls)} reductions" if len(calls) > 1 else "")
    return Candidate(EditKind.KEEP_DIMS, append_keyword(calls, "keepdims=True"), message, reductions[0])


def find_broadcast_reduction(graph: Graph, diagnostic: RawDiagnostic) -> Array | None:
    """Return the reduction without `keepdims` that `diagnostic` finds broadcast against its own operand."""
    if len(diagnostic.arrays) != 2 or diagnostic.rule not in _BROADCAST_RULES:
        return None
    for whole, part in (diagnostic.arrays, diagnostic.arrays[::-1]):
        reduction = graph.strip_scaling(part)
        if (
            can_keep_dims(reduction)
            and graph.get_dims(reduction)
            and is_reduction_of(graph, reduction, whole)
        ):
            return reduction
    return None


def is_reduction_of(graph: Graph, reduction: Array, array: Array) -> bool:
    """Return whether the operand of `reduction` has the shape of `array` and an elementwise link to it."""
    if not reduction.axes or not reduction.inputs:
        return False
    operand = reduction.inputs[0]
    return graph.are_shapes_equal(
        graph.get_dims(operand), graph.get_dims(array)
    ) and graph.have_common_ancestor(array, operand, ELEMENTWISE)
