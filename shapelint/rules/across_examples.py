from collections.abc import Iterator

from shapelint.dims.dim import SymbolicInt
from shapelint.network.graph import COPIES, ELEMENTWISE, QUOTIENTS, RESHAPES, SUMS, TRANSPOSES, Graph
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array

TEXT = RuleText(
    "across-examples",
    "warning",
    "a softmax or a prediction taken across the examples",
    """
    A classifier's softmax and its `argmax` run over the classes of each example. Along the other axis, or
    over the whole batch, one example's result depends on the others. The example axis is known from the
    layer that computed the scores.
    """,
    *create_examples(
        """
    X, W = np.ones((24, 6)), np.random.randn(6, 4)
    e = np.exp(X @ W)
    probabilities = e / np.sum(e, ???keepdims=True)
    """,
        "",
        "axis=1, ",
    ),
)
_REARRANGEMENTS = COPIES | RESHAPES | TRANSPOSES


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    if not run.layers.all:
        return
    for result in graph.get_results(QUOTIENTS):
        total = graph.strip_scaling(result.inputs[-1]) if result.inputs else result
        if (
            total.op == "sum"
            and total.inputs
            and total.inputs[0].op == "exp"
            and result.inputs[0].op == "exp"
            and (len(total.axes) > 1 or not _is_used_for_pooling(graph, result))
        ):
            yield from _check_axes(run, total, "this softmax runs across the examples in {x} {shape}")
    for choice in graph.get_results(("argmax",)):
        yield from _check_axes(run, choice, "this `argmax` runs across the examples in {x} {shape}")


def _check_axes(run: Run, reduction: Array, message: str) -> Iterator[RawDiagnostic]:
    graph = run.graph
    scores = reduction.inputs[0] if reduction.inputs else reduction
    layer = run.layers.get_upstream(scores)
    if not (layer and layer.sums and layer.examples and layer.is_certain and layer.is_last):
        return
    if reduction.op == "argmax" and not run.gradients.is_in_network(layer):
        return  # a single product need not be a classifier
    steps = graph.iterate_ancestors([scores], ELEMENTWISE | TRANSPOSES)
    if not any(step.allocation_id == layer.sums.allocation_id for step in steps):
        return
    axes, layer_axes = run.axes.get_axes(scores), run.axes.get_axes(layer.sums)
    if len(axes) != 2 or set(axes) != set(layer_axes):
        return
    example_axis = axes.index(layer_axes[layer.example_axis])
    is_batch = (
        graph.is_many(layer.examples)
        or _is_split(graph, layer.examples)
        or graph.constraints.is_example(graph.constraints.nominal_value(layer.examples.size))
    )
    if example_axis not in reduction.axes or not is_batch or graph.is_one(layer.fan_out):
        return
    if len(reduction.axes) == 1 or not _also_reduces_single_example(graph, reduction):
        help = f"the classes are on axis {1 - example_axis}"
        yield create_diagnostic(reduction, TEXT.name, message, (scores,), help)


def _also_reduces_single_example(graph: Graph, reduction: Array) -> bool:
    """Return whether the site of `reduction` also runs on one example, where a full reduction is correct."""
    others = (one for one in graph.by_op[reduction.op] if one.site is reduction.site and one.inputs)
    return any(len(graph.drop_unit_dims(graph.get_dims(other.inputs[0]) or ())) == 1 for other in others)


def _is_split(graph: Graph, examples: SymbolicInt) -> bool:
    """Return whether `examples` is the length of a data set minus that of a split."""
    size = graph.constraints.nominal_value(examples.size)
    return not isinstance(size, int) and len(size.terms) > 1


def _is_used_for_pooling(graph: Graph, weights: Array) -> bool:
    """Return whether the softmax `weights` weight a sum of other rows, as attention pooling does."""
    forms = [
        weights,
        *(a for a in graph.iterate_descendants(weights, _REARRANGEMENTS) if a.op in _REARRANGEMENTS),
    ]
    users = [user for form in forms for user in graph.get_users(form)]
    if any(user.op in SUMS for user in users):
        return False  # the labels are subtracted from a classifier's output
    return any(
        user.op in ("matmul", "einsum", "tensordot", "average")
        or (
            user.op == "multiply"
            and any(_sums_rows(graph, total, weights) for total in graph.get_users(user))
        )
        for user in users
    )


def _sums_rows(graph: Graph, total: Array, weights: Array) -> bool:
    """Return whether `total` sums over an axis along which the softmax `weights` were normalized."""
    if total.op != "sum" or not graph.get_dims(total):
        return False
    denominator = graph.strip_scaling(weights.inputs[-1])
    dims, term_dims = graph.get_dims(weights) or (), graph.get_dims(total.inputs[0]) or ()
    return any(graph.are_equal(dims[a], term_dims[b]) for a in denominator.axes for b in total.axes)
