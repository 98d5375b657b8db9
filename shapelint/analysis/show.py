"""Collects what `show` prints about one entry point."""

from collections.abc import Iterator

from shapelint.analysis.reanalysis import Outcome, Reanalyzer
from shapelint.analysis.shapes import build_shape_rows
from shapelint.entry_points.planning import SyntheticEntryPoint
from shapelint.findings.model import get_location
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.results import NetworkTable, ShapeRow
from shapelint.network.model_summaries import summarize_models
from shapelint.network.models import find_models
from shapelint.network.tables import build_network_tables
from shapelint.values.arrays import Call


def describe_shapes(
    outcome: Outcome, alternatives: Iterator[Outcome]
) -> Iterator[tuple[ShapeRow, Call | None]]:
    """Yield the rows of `outcome`, then of `alternatives` under other assumptions, which are not printed."""
    yield from build_shape_rows(outcome.run)
    for alternative in alternatives:
        for row, call in build_shape_rows(alternative.run):
            yield row._replace(text="", descriptions=()), call


def describe_networks(
    reanalyzer: Reanalyzer, entry_point: SyntheticEntryPoint | None, outcome: Outcome
) -> tuple[list[tuple[NetworkTable, Call | None]], list[tuple[ModelSummary, Call | None]]]:
    """Return the tables of dense networks, and the summaries of the other models."""
    run = outcome.run
    models = [model for model in find_models(run.layers) if any(layer.kind != "dense" for layer in model)]
    covered = {get_location(site) for model in models for layer in model for site in layer.sites}
    any_depth = entry_point is not None and entry_point.depth > 0
    networks = [
        (table._replace(any_depth=any_depth, is_part_of_model=table.location in covered), call)
        for table, call in build_network_tables(run.gradients, run.names)
    ]
    if not models:
        return networks, []
    # `outcome` may have run one iteration for several equal blocks, which would understate the counts.
    unrolled = reanalyzer.analyze_with_layers_unrolled(entry_point, outcome.assumptions)
    return networks, list(summarize_models(unrolled.layers, unrolled.names))
