from collections.abc import Iterator

from shapelint.network.graph import ELEMENTWISE, RESHAPES, TOTALS, TRANSPOSES, Graph, is_within
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array

TEXT = RuleText(
    "outer-broadcast",
    "warning",
    "a column against a row in a loss, an error or an accuracy",
    """
    `(m, 1)` against `(m,)` or `(1, m)` compares every example with every other, and the mean of that still
    looks like a loss. It is not reported if the axis is added in the same expression, if one side is an
    `arange`, or if both sides come from the same array.
    """,
    *create_examples(
        """
    X, y = np.ones((20, 3)), np.ones(20)
    predicted = X @ np.random.randn(???)
    loss = np.mean((predicted - y) ** 2)
    """,
        "3, 1",
        "3",
    ),
)
_REARRANGED = ELEMENTWISE | RESHAPES | TRANSPOSES


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(("subtract", "equal", "not_equal", "multiply", "divide")):
        dims = graph.get_dims(result)
        if not dims or len(dims) != 2 or len(result.inputs) != 2 or not graph.are_equal(*dims):
            continue
        a, b = result.inputs
        shapes = graph.get_dims(a), graph.get_dims(b)
        if not all(shape and len(graph.drop_unit_dims(shape)) == 1 for shape in shapes) or graph.is_one(
            dims[0]
        ):
            continue
        if not (graph.is_many(dims[0]) or graph.constraints.is_example(dims[0].size)):
            continue
        weights = [s for s in result.inputs if result.op == "multiply" and run.layers.get_layer_of_weight(s)]
        if len(weights) == 1 and all(s.depends_on_matmul for s in result.inputs if s is not weights[0]):
            message = "{x} is {shape} but {y} is {other}, so `*` pairs every unit with every weight"
            yield create_diagnostic(result, TEXT.name, message, (a, b), "apply a layer's weights with `@`")
        elif _is_comparison(graph, result) and not _is_intentional(graph, result):
            message = "{x} is {shape} but {y} is {other}, so every pair of entries is combined"
            yield create_diagnostic(
                result, TEXT.name, message, (a, b), "give both the same shape, with `reshape` or `ravel`"
            )


def _is_comparison(graph: Graph, result: Array) -> bool:
    """Return whether `result` compares predictions with targets."""
    if result.op in ("multiply", "divide"):
        logs = [
            s for s in result.inputs if any(a.op == "log" for a in graph.iterate_ancestors([s], ELEMENTWISE))
        ]
        return len(logs) == 1 and (logs[0].depends_on_matmul or _is_reduced_to_scalar(graph, result))
    return any(source.depends_on_matmul for source in result.inputs) or _is_reduced_to_scalar(graph, result)


def _is_reduced_to_scalar(graph: Graph, result: Array) -> bool:
    steps = frozenset(["power", "square", "abs", "absolute", "multiply", "add", "astype", "negative"])
    return any(user.op in TOTALS and user.shape == () for user in graph.iterate_descendants(result, steps))


def _is_intentional(graph: Graph, result: Array) -> bool:
    """Return whether the operands of `result` show that all pairs of entries are meant."""
    a, b = result.inputs
    for array in graph.iterate_ancestors((a, b), _REARRANGED):
        if array.op in ("arange", "unique"):
            return True
        if array.op in RESHAPES and is_within(array.site, result.site) and array.inputs:
            before, after = graph.get_dims(array.inputs[0]), graph.get_dims(array)
            if after and len(after) == 2 and (before is None or len(before) < 2):
                return True
    return graph.have_common_ancestor(a, b, _REARRANGED - {"getitem"}) or _are_reshaped_vectors(graph, a, b)


def _are_reshaped_vectors(graph: Graph, a: Array, b: Array) -> bool:
    """Return whether both `a` and `b` were reshaped from vectors, or one from the other."""

    def get_origin(array: Array) -> Array:
        return next(
            x
            for x in graph.iterate_ancestors([array], RESHAPES | TRANSPOSES)
            if x.op not in RESHAPES | TRANSPOSES or not x.inputs
        )

    reshaped = [
        x for x in (a, b) if x.op in RESHAPES and x.inputs and len(graph.get_dims(x.inputs[0]) or ()) == 1
    ]
    return len(reshaped) == 2 or (
        bool(reshaped) and get_origin(a).allocation_id == get_origin(b).allocation_id
    )
