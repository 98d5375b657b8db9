"""The summary of each model that is more than a stack of dense layers."""

from collections.abc import Iterator

from shapelint.dims.dim import compute_product
from shapelint.findings.model import get_location
from shapelint.findings.model_summary import ModelSummary, SummaryBlock, SummaryLayer
from shapelint.network.graph import Graph
from shapelint.network.layer_patterns import REARRANGEMENTS
from shapelint.network.layers import Layers
from shapelint.network.models import ModelLayer, find_models
from shapelint.network.naming import SizeNamer
from shapelint.values.arrays import Array, Call


def summarize_models(layers: Layers, names: SizeNamer) -> Iterator[tuple[ModelSummary, Call | None]]:
    """Yield each summary with the call in which its first layer ran."""
    for model in find_models(layers):
        if any(layer.kind != "dense" for layer in model):
            rows = [_describe_layer(layer, layers.graph, names) for layer in model]
            source = _find_input(layers.graph, model[0])
            is_complete = not any(layer.is_summarized for layer in model)
            summary = ModelSummary(
                rows[0].location, names.of(source) if source else "", tuple(fold_repeats(rows)), is_complete
            )
            yield summary, model[0].result.call


def fold_repeats(layers: list[SummaryLayer]) -> Iterator[SummaryBlock]:
    """Split `layers` into blocks, each a run that repeats or a single layer. The longest run wins."""
    keys = [layer[:3] for layer in layers]
    start = 0
    while start < len(keys):
        period, repeat_count = 1, 1
        for length in range(1, (len(keys) - start) // 2 + 1):
            count = 1
            while keys[start + count * length :][:length] == keys[start : start + length]:
                count += 1
            if count > 1 and count * length > repeat_count * period:
                period, repeat_count = length, count
        yield SummaryBlock(tuple(layers[start : start + period]), repeat_count)
        start += period * repeat_count


def _describe_layer(layer: ModelLayer, graph: Graph, names: SizeNamer) -> SummaryLayer:
    shapes = [dims for parameter in layer.parameters if (dims := graph.get_dims(parameter)) is not None]
    count = (
        names.size(sum(compute_product(dims).size for dims in shapes))
        if len(shapes) == len(layer.parameters)
        else None
    )
    assert layer.result.site is not None
    return SummaryLayer(layer.kind, names.of(layer.output), count, get_location(layer.result.site))


def _find_input(graph: Graph, layer: ModelLayer) -> Array | None:
    """Return the input of the first `layer`. That of a convolution or a recurrence is only seen in pieces."""
    if layer.kind in ("convolution", "recurrent"):
        return None
    return (
        list(graph.iterate_ancestors([layer.source], REARRANGEMENTS - {"getitem"}))[-1]
        if layer.kind == "dense"
        else layer.source
    )
