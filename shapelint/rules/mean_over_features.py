from collections.abc import Iterator

from shapelint.network.averages import find_averages
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples

TEXT = RuleText(
    "mean-over-features",
    "warning",
    "a sum over the examples that is divided by a number of features",
    """
    A gradient or a loss is summed over the examples, and then divided by the width of a layer instead of by
    `m`. This only rescales the learning rate, and a rate such as 0.1 can look like one over a width, so the
    rule is off unless it is selected. `wrong-axis-count` reports the cases in which the divisor is known to
    come from the shape of the input.
    """,
    *create_examples(
        """
    X, Y, W = np.ones((2, 7)), np.ones((3, 7)), np.random.randn(3, 2)
    dZ = W @ X - Y
    dW = dZ @ X.T / ???
    """,
        "2",
        "7",
    ),
)


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result, total, divisor, _, layer, _ in find_averages(run.gradients):
        if layer.examples is None or graph.is_one(layer.examples):
            continue
        is_width = graph.are_equal(divisor, layer.fan_in) or graph.are_equal(divisor, layer.fan_out)
        if is_width and graph.are_different(divisor, layer.examples):
            message = "{x} {shape} is summed over the examples but divided by a number of features"
            help = f"`m` is the size of axis {layer.example_axis}"
            yield create_diagnostic(result, TEXT.name, message, (total,), help)
