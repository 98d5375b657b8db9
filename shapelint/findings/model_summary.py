"""The summary of a whole model, as plain data."""

from typing import Literal, NamedTuple

from shapelint.findings.model import Location

type LayerKind = Literal[
    "dense", "convolution", "pooling", "normalization", "embedding", "recurrent", "attention"
]


class SummaryLayer(NamedTuple):
    kind: LayerKind
    output_shape: str
    parameter_count: int | str | None  # symbolic text if a size is not a number; None if a rank is unknown
    location: Location


class SummaryBlock(NamedTuple):
    layers: tuple[SummaryLayer, ...]
    repeat_count: int


class ModelSummary(NamedTuple):
    location: Location  # of the first layer
    input_shape: str
    blocks: tuple[SummaryBlock, ...]
    is_complete: bool  # False if a loop over layers was summarized, so that some may be missing
