"""All that the analysis of one entry file yields, and what the results of many add up to."""

from typing import NamedTuple

from shapelint.findings.coverage import Coverage, CoverageGroup
from shapelint.findings.model import Finding, Location
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.shape_text import ShapeDescription

# As in `show --output-format json`: an int, symbolic text, None or "..." an axis; None if unknown.
ShownShape = tuple[int | str | None, ...] | None


class ShapeRow(NamedTuple):
    """One assignment of an array to a name."""

    location: Location  # of the target
    line: int  # the statement's first line
    name: str
    shapes: tuple[ShownShape, ...]
    text: str  # for people, such as "(n[l], m) = (3, 7), (5, 7)"
    reason: str = ""  # why a shape is unknown
    unlock: Location | None = None  # where a `# shape:` comment would make it known
    descriptions: tuple[ShapeDescription, ...] = ()  # what `text` was merged from


class LayerValue(NamedTuple):
    role: str  # "X", "W", "b", "Z", "A", "dZ", "dA", "dW" or "db"
    shape: tuple[int | str, ...]  # a size that is not known is its symbolic text
    text: str  # such as "(n[1], n[0]) = (3, 2)"
    location: Location


class LayerRow(NamedTuple):
    number: int  # from 1
    layout: str  # "columns" (W @ X) or "rows" (X @ W), and then "-transposed" if it is W.T
    activation: str  # "relu", "tanh", "sigmoid", "softmax", "other", or "" for none
    values: tuple[LayerValue, ...]  # the roles that were found
    parameters: int | str  # the count, or its symbolic text
    update: Location | None = None


class NetworkTable(NamedTuple):
    location: Location  # the first layer's product
    sizes: tuple[int | str, ...]  # n[0] ... n[L]
    examples: int | str | None  # m; None where an example is a flat vector
    layers: tuple[LayerRow, ...]
    any_depth: bool = False  # its sizes come from a list of unknown length
    is_part_of_model: bool = False  # a model summary shows its layers


class EntryPointResult(NamedTuple):
    """What one run found: a file's top level, or one function or class that nothing in it calls."""

    driver: str  # "" for the top level, else the key of the function that was called synthetically
    findings: tuple[Finding, ...]
    shapes: tuple[ShapeRow, ...] = ()  # only when shapes were asked for
    networks: tuple[NetworkTable, ...] = ()
    models: tuple[ModelSummary, ...] = ()


class FileResult(NamedTuple):
    path: str
    entry_points: tuple[EntryPointResult, ...]
    called: tuple[str, ...]  # keys of the functions that the top level really called
    coverage: tuple[CoverageGroup, ...]
    budget_exhaustions: tuple[Location, ...]  # where a step limit was reached


class Report(NamedTuple):
    findings: list[Finding]  # in source order, without duplicates
    shapes: list[ShapeRow]
    networks: list[NetworkTable]
    models: list[ModelSummary]
    files: int
    coverage: Coverage
    budget_exhaustion_count: int
