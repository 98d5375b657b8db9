from collections.abc import Iterator

from shapelint.dims.dim import SymbolicInt
from shapelint.ir.nodes import Attribute, BinOp, Const, Subscript
from shapelint.network.averages import Average, find_averages
from shapelint.network.graph import ELEMENTWISE, QUOTIENTS, TOTALS, is_within
from shapelint.network.layers import Layer
from shapelint.ops.data_flow import RANDOM_ALLOCATIONS
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array

TEXT = RuleText(
    "wrong-axis-count",
    "warning",
    "a number of examples that is read from the feature axis",
    """
    A gradient is summed over the examples and divided by a size that was read from the feature axis of the
    layer's input, as by `m = X.shape[0]` with examples in columns. The step then grows with the batch. The
    same slip is reported in an accuracy, and in the noise that a layer's output is sampled against.
    """,
    *create_examples(
        """
    X, Y = np.ones((2, 7)), np.ones((3, 7))
    W, b = np.random.randn(3, 2), np.zeros((3, 1))
    dZ = W @ X + b - Y
    dW = dZ @ X.T / X.shape[???]
    """,
        "0",
        "1",
    ),
)
_COMPARISONS = ("greater", "greater_equal", "less", "less_equal")


def check(run: Run) -> Iterator[RawDiagnostic]:
    yield from _check_match_rates(run)
    if run.result.size_reads:
        yield from _check_gradients(run)
        yield from _check_allocations(run)


def _check_match_rates(run: Run) -> Iterator[RawDiagnostic]:
    """Report a count of matches along one axis that is divided by the size of another."""
    graph = run.graph
    for result in graph.get_results(QUOTIENTS) if "equal" in graph.by_op else ():
        total = result.inputs[0] if len(result.inputs) == len(result.arguments) == 2 else result
        if total.op != "sum" or not total.inputs or total.inputs[0].op != "equal" or len(total.axes) != 1:
            continue
        divisor, dims = result.arguments[1], graph.get_dims(total.inputs[0]) or ()
        if not isinstance(divisor, SymbolicInt) or len(dims) != 2 or graph.is_one(dims[total.axes[0]]):
            continue
        counted, kept = dims[total.axes[0]], dims[1 - total.axes[0]]
        is_summed_again = any(user.op in TOTALS and user.op != "mean" for user in graph.get_users(result))
        if graph.are_equal(divisor, kept) and graph.are_different(divisor, counted) and not is_summed_again:
            message = f"{{x}} {{shape}} is counted along axis {total.axes[0]} but divided by the other size"
            yield create_diagnostic(
                result, TEXT.name, message, (total.inputs[0],), "divide by the counted size"
            )


def _check_allocations(run: Run) -> Iterator[RawDiagnostic]:
    """Report the output for one example that is broadcast over a row for each feature of the input."""
    graph = run.graph
    for layer in run.layers.all:
        if layer.product is None or layer.examples is None or not graph.is_one(layer.examples):
            continue
        for result in graph.iterate_descendants(layer.product, ELEMENTWISE) if layer.is_certain else ():
            for operand in result.inputs if result.op in _COMPARISONS else ():
                if operand.op in RANDOM_ALLOCATIONS and _has_feature_count(run, operand, layer):
                    message = "{x} {shape} takes its number of examples from the feature axis of the input"
                    help = f"the number of examples is the size of axis {layer.example_axis}"
                    yield create_diagnostic(result, TEXT.name, message, (operand,), help)


def _has_feature_count(run: Run, sample: Array, layer: Layer) -> bool:
    """Return whether the example axis of `sample` was read from the feature axis of the layer's input."""
    graph, axis = run.graph, layer.example_axis
    dims = graph.get_dims(sample) or ()
    if len(dims) != 2 or graph.is_one(dims[axis]) or dims[axis] not in run.result.size_reads:
        return False
    inputs = (graph.get_dims(one) or () for one in graph.iterate_ancestors([layer.source]))
    return any(len(own) == 2 and own[1 - axis] is dims[axis] and graph.is_one(own[axis]) for own in inputs)


def _check_gradients(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    averages = list(find_averages(run.gradients))
    for average in averages:
        layer = average.layer
        if average.role == "loss" or average.total.op == "mean" or not layer.is_certain:
            continue
        if layer.examples is None or graph.is_one(layer.examples) or not _reads_feature_axis(run, average):
            continue
        # A second divisor, after the number of examples, scales the step on purpose.
        if not any(
            graph.are_equal(other.divisor, layer.examples) for other in averages if other.role != "loss"
        ):
            message = "{x} {shape} is summed over the examples but divided by the size of a feature axis"
            help = f"the number of examples is the size of axis {layer.example_axis}"
            yield create_diagnostic(average.result, TEXT.name, message, (average.total,), help)


def _reads_feature_axis(run: Run, average: Average) -> bool:
    """Return whether the divisor of `average` was read from the feature axis of a layer's input."""
    graph, site = run.graph, average.result.site
    if site is None or not _is_computed(average):
        return False
    for layer in (one for stack in run.layers.stacks if average.layer in stack for one in stack):
        dims = graph.get_dims(layer.source) or ()
        if len(dims) != 2 or not graph.are_equal(features := dims[1 - layer.example_axis], average.divisor):
            continue
        # A reciprocal has lost the identity of its size, so the read has to be in the same function.
        scope = average.result.call.function if average.result.call else None
        for read in run.result.size_reads.get(features, ()):
            is_shape = isinstance(read, Subscript) and isinstance(read.value, Attribute)
            if is_shape and (features is average.divisor or scope is None or is_within(read, scope)):
                return graph.are_different(features, dims[layer.example_axis])
    return False


def _is_computed(average: Average) -> bool:
    """Return whether `average` divides by a variable. A rate such as 0.1 only looks like a reciprocal."""
    site = average.result.site
    if not isinstance(site, BinOp):
        return False
    operand = site.right if average.divisor_position else site.left
    if site.op == "/":
        return not isinstance(operand, Const)
    return isinstance(operand, BinOp) and operand.op == "/" and not isinstance(operand.right, Const)
