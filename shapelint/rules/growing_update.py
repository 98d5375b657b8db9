from collections.abc import Iterator

from shapelint.network.graph import PRODUCTS, Graph, is_within
from shapelint.ops.data_flow import CONSTANT_ALLOCATIONS
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array

TEXT = RuleText(
    "growing-update",
    "warning",
    "an update that makes a parameter or a running average larger",
    """
    `b = b - rate * db` broadcasts, so a `db` of the wrong shape gives `b` a new shape instead of an error.
    The same holds for the state in `v = beta * v + (1 - beta) * g`, unless it starts as a scalar or as
    `np.zeros(1)`.
    """,
    *create_examples(
        """
    b = np.zeros((3, 1))
    dZ = np.ones((3, 7))
    b = b - 0.1 * dZ.sum(axis=1???)
    """,
        "",
        ", keepdims=True",
    ),
)
_MESSAGE = "{x} is {shape} but its update is {other}, so it grows"
_HELP = "give the update the shape of what it updates"


def check(run: Run) -> Iterator[RawDiagnostic]:
    yield from _check_parameters(run)
    yield from _check_running_averages(run)


def _check_parameters(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for _, _, before, step, after in run.gradients.updates:
        # An unknown learning rate hides the shape of `after`, but cannot make it smaller.
        if _is_enlarged(graph, before, after if graph.get_dims(after) else graph.strip_scaling(step)):
            yield create_diagnostic(after, TEXT.name, _MESSAGE, (before, step), _HELP)


def _check_running_averages(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for store in run.result.assignments:
        before, after = store.previous, store.value
        if not (isinstance(before, Array) and isinstance(after, Array) and after.op in ("add", "subtract")):
            continue
        if len(after.inputs) != 2 or not _is_enlarged(graph, before, after) or _is_scalar_placeholder(before):
            continue
        step = after.inputs[1]
        if step.op not in PRODUCTS:
            continue
        if _is_average(run, before, after) or _is_crosswise_step(run, before, after):
            yield create_diagnostic(after, TEXT.name, _MESSAGE, (before, step), _HELP)


def _is_average(run: Run, before: Array, after: Array) -> bool:
    """Return whether the first term of `after` is a multiple of the state `before`."""
    term = after.inputs[0]
    is_state = run.layers.parameters.is_allocated(before) or before.op.endswith(("_like", "mean"))
    is_scaled = term.op in PRODUCTS and len(run.graph.get_operands(term)) == 1
    return is_state and is_scaled and any(one.allocation_id == before.allocation_id for one in term.inputs)


def _is_crosswise_step(run: Run, before: Array, after: Array) -> bool:
    """Return whether `after` adds a row to the column `before`, or the reverse, of the same length."""
    graph, (term, step) = run.graph, after.inputs
    if term.allocation_id != before.allocation_id or not run.layers.parameters.is_allocated(before):
        return False
    before_dims, step_dims = (graph.drop_unit_dims(graph.get_dims(array) or ()) for array in (before, step))
    return _is_enlarged(graph, step, after) and graph.are_shapes_equal(before_dims, step_dims)


def _is_enlarged(graph: Graph, before: Array, after: Array) -> bool:
    """Return whether broadcasting `before` against the shape of `after` enlarges it."""
    old, new = graph.get_dims(before), graph.get_dims(after)
    if old is None or not new or old == new or (not old and before.op != "mean"):
        return False
    added = new[: max(len(new) - len(old), 0)]
    widened = (b for a, b in zip(reversed(old), reversed(new), strict=False) if graph.is_one(a))
    return any(map(graph.is_many, (*added, *widened)))


def _is_scalar_placeholder(state: Array) -> bool:
    """Return whether `state` was allocated with literal sizes of 1, which is a spelling of a scalar."""
    if state.site is None or state.op not in CONSTANT_ALLOCATIONS or not isinstance(state.shape, tuple):
        return False
    return all(dim.size == 1 and is_within(dim.site, state.site) for dim in state.shape)
