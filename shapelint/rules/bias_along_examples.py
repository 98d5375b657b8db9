from collections.abc import Iterator

from shapelint.network.layers import Layer
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples

TEXT = RuleText(
    "bias-along-examples",
    "warning",
    "a bias that adds along the example axis",
    """
    A bias holds one value for each unit, and is the same for every example. One that varies along the example
    axis turns a single example into many, or gives each example its own offset if the batch happens to be
    as large as the layer.
    """,
    *create_examples(
        """
    x = np.ones((2, 1))
    W, b = np.random.randn(3, 2), np.zeros(???)
    z = W @ x + b
    """,
        "3",
        "(3, 1)",
    ),
)
_HELP = {
    0: "with examples in rows, a bias is (n[l],) or (1, n[l])",
    1: "with examples in columns, a bias is (n[l], 1)",
}


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for layer in run.layers.all:
        yield from _check_weights_as_bias(run, layer)
        if layer.bias is None or layer.sums is None or layer.product is None:
            continue
        bias, product = graph.get_dims(layer.bias), graph.get_dims(layer.product)
        if (
            not bias
            or not product
            or len(bias) > 2
            or len(product) > 2
            or len(graph.drop_unit_dims(bias)) != 1
        ):
            continue
        units = graph.drop_unit_dims(bias)[0]
        # Broadcasting treats a 1-D product as a row, whichever side the weights are on.
        example_axis = layer.example_axis if len(product) == 2 else 0
        bias_axis = 0 if len(bias) == 2 and bias[0] is units else 1
        if bias_axis != example_axis or not graph.are_equal(units, layer.fan_out) or graph.is_one(units):
            continue
        if layer.examples is None or graph.is_one(layer.examples):
            message = "the bias {y} is {other}, so it turns one example into many"
        elif layer.is_certain and (units is layer.fan_out or units is not layer.examples):
            message = "the bias {y} is {other}, so it adds along the examples instead of the units"
        else:
            continue
        help = (
            _HELP[example_axis]
            if len(product) == 2
            else "use a 1-D bias with a 1-D example, or make the example a column"
        )
        yield create_diagnostic(layer.sums, TEXT.name, message, (layer.product, layer.bias), help)


def _check_weights_as_bias(run: Run, layer: Layer) -> Iterator[RawDiagnostic]:
    """Report a sum of the layer's product and its own weights, whose input axis then counts as examples."""
    graph, product = run.graph, layer.product
    if product is None or not layer.is_certain:
        return
    for total in graph.get_users(product):
        terms = [term.allocation_id for term in total.inputs]
        grows = len(graph.drop_unit_dims(graph.get_dims(total) or ())) > len(
            graph.drop_unit_dims(graph.get_dims(product) or ())
        )
        if total.op == "add" and layer.weight.allocation_id in terms and grows:
            message = "the weights {y} {other} are added as the bias, which turns one example into many"
            yield create_diagnostic(
                total, TEXT.name, message, (product, layer.weight), _HELP[layer.example_axis]
            )
