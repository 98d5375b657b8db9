import re
from collections.abc import Iterable, Iterator

from shapelint.network.graph import ELEMENTWISE, PRODUCTS, QUOTIENTS, SPREADS, Graph
from shapelint.rules.diagnostic import RawDiagnostic, Run, create_diagnostic
from shapelint.rules.text import RuleText, create_examples
from shapelint.values.arrays import Array
from shapelint.values.objects import Instance

TEXT = RuleText(
    "normalisation-axes",
    "warning",
    "a normalisation layer whose mean and variance are over different axes",
    """
    Batch and layer normalisation take the mean and the variance over the same axes. Where they differ, the
    result still broadcasts but is not normalised. Preprocessing may well mix them, so this looks only at
    activations, and at values that are then scaled by a gain. A class or function that is named as a
    layer normalisation is also reported if it normalises over the time axis.
    """,
    *create_examples(
        """
    x, gain = np.random.randn(16, 5), np.ones(5)
    mean, variance = x.mean(axis=0), x.var(???)
    y = gain * ((x - mean) / np.sqrt(variance + 1e-5))
    """,
        "",
        "axis=0",
    ),
)
_LAYER_NORM = re.compile(r"layer_?norm", re.IGNORECASE)


def check(run: Run) -> Iterator[RawDiagnostic]:
    graph = run.graph
    for result in graph.get_results(QUOTIENTS | PRODUCTS) if "mean" in graph.by_op else ():
        if len(result.inputs) != 2:
            continue
        scaled = result.inputs[0]
        terms = [scaled, *scaled.inputs] if scaled.op == "multiply" else [scaled]
        centered = next((term for term in terms if term.op in ("subtract", "subtract=")), None)
        if (
            centered is None
            or len(centered.inputs) != 2
            or not (variance := _find_variance(graph, result.inputs[1]))
        ):
            continue
        data, mean = centered.inputs
        if mean.op != "mean" or not mean.inputs or mean.inputs[0].allocation_id != data.allocation_id:
            continue
        dims = graph.get_dims(data)
        if not dims or not graph.have_common_ancestor(variance.inputs[0], data, ELEMENTWISE):
            continue
        differing = [dims[axis] for axis in set(mean.axes) ^ set(variance.axes) if axis < len(dims)]
        is_layer = data.depends_on_matmul or centered is not scaled or _has_gain(graph, result)
        if (
            is_layer
            and graph.are_shapes_equal(dims, graph.get_dims(variance.inputs[0]))
            and graph.drop_unit_dims(tuple(differing))
        ):
            message = f"{{x}} is over {_format_axes(mean)} but {{y}} is over {_format_axes(variance)}"
            yield create_diagnostic(
                result, TEXT.name, message, (mean, variance), "take both over the same axes"
            )
        elif (
            len(dims) == 3
            and mean.axes == (1,)
            and (gains := _find_vector_gains(graph, (scaled, *graph.get_users(result))))
            and _is_named_as_layer_norm(run, mean, gains)
        ):
            message = "this layer normalisation is over axis 1, but its gain is on the last axis"
            yield create_diagnostic(
                mean, TEXT.name, message, (data,), "normalise over the features, with `axis=-1`"
            )


def _find_variance(graph: Graph, divisor: Array) -> Array | None:
    """Return the variance or standard deviation that `divisor` is computed from."""
    core = graph.strip_scaling(divisor)
    squares = core.op == "mean" and core.inputs and core.inputs[0].op in ("power", "square")
    return core if core.inputs and (core.op in SPREADS or squares) else None


def _has_gain(graph: Graph, result: Array) -> bool:
    scalings = [user for user in graph.get_users(result) if user.op == "multiply"]
    return any(source is not result and graph.get_dims(source) for user in scalings for source in user.inputs)


def _find_vector_gains(graph: Graph, steps: Iterable[Array]) -> list[Array]:
    factors = (source for step in steps if step.op == "multiply" for source in step.inputs)
    return [factor for factor in factors if len(graph.get_dims(factor) or ()) == 1]


def _is_named_as_layer_norm(run: Run, mean: Array, gains: list[Array]) -> bool:
    """Break the tie with an instance normalization, which computes the same, by a function or class name."""
    owners = (store.owner for gain in gains for store in run.get_assignments(gain))
    names = [owner.cls.name for owner in owners if isinstance(owner, Instance)]
    return any(map(_LAYER_NORM.search, [*names, mean.call.function.name] if mean.call else names))


def _format_axes(reduction: Array) -> str:
    return ("axis " if len(reduction.axes) == 1 else "axes ") + ", ".join(map(str, sorted(reduction.axes)))
