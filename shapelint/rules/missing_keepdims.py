from collections.abc import Iterator

from shapelint.dims.dim import ONE
from shapelint.network.graph import ELEMENTWISE, QUOTIENTS, REDUCTIONS, RESHAPES, Graph
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array, Dims

TEXT = RuleText(
    "missing-keepdims",
    "warning",
    "a reduction that is broadcast back along the wrong axis",
    """
    A reduction drops its axis, and broadcasting aligns the remaining axes from the right. So the sum of
    each row of a square matrix divides its columns, and nothing fails.
    """,
    *create_examples(
        """
    scores = np.exp(np.random.randn(8, 8))
    shares = scores / scores.sum(axis=1???)
    """,
        "",
        ", keepdims=True",
    ),
)


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(QUOTIENTS | {"subtract", "subtract="}):
        if len(result.inputs) != 2:
            continue
        total = graph.strip_scaling(result.inputs[1])
        if (
            total.op not in REDUCTIONS
            or not total.inputs
            or not _is_misaligned(graph, total, result.inputs[0])
        ):
            continue
        # Reshaping it for another use, as with a symmetric matrix, shows that the alignment is meant.
        if not any(
            user.op in RESHAPES for one in graph.find_rescalings(total) for user in graph.get_users(one)
        ):
            message = f"{{y}} {{other}} has lost axis {total.axes[0]} and is misaligned with {{x}} {{shape}}"
            yield create_diagnostic(
                result, TEXT.name, message, result.inputs, "pass `keepdims=True` to the reduction"
            )


def _is_misaligned(graph: Graph, total: Array, operand: Array) -> bool:
    """Return whether broadcasting moves an axis of `total`, a reduction of what `operand` comes from."""
    source = total.inputs[0]
    dims, kept = graph.get_dims(source), graph.get_dims(total)
    if dims is None:
        return _is_misaligned_at_any_rank(total, kept, operand)
    if (
        not dims
        or not kept
        or len(kept) == len(dims)
        or not graph.are_shapes_equal(dims, graph.get_dims(operand))
    ):
        return False
    # Positions decide, since both axes of `X @ X.T` have one identity.
    kept_axes = [axis for axis in range(len(dims)) if axis not in total.axes]
    moved = (axis for aligned, axis in enumerate(kept_axes, len(total.axes)) if axis != aligned)
    return not all(graph.is_one(dims[axis]) for axis in moved) and graph.have_common_ancestor(
        operand, source, ELEMENTWISE
    )


def _is_misaligned_at_any_rank(total: Array, kept: Dims | None, operand: Array) -> bool:
    """Return whether `total` drops an axis after the first from the unranked logits of a softmax."""
    source = total.inputs[0]
    if len(total.axes) != 1 or total.axes[0] == 0 or operand.shape is not source.shape:
        return False
    # A sparse matrix or an `np.matrix` keeps its rank in a reduction, so `A / A.sum(axis=1)` may be correct.
    is_softmax = total.op in ("max", "amax") or source.op == "exp"
    return is_softmax and ONE not in (kept or ())
