"""What the text and the page of `show` both say about a model."""

from shapelint.findings.model_summary import ModelSummary, SummaryLayer
from shapelint.report.text import format_count, format_line_location

HEADINGS = ("layer", "output shape", "parameters", "at")


def format_title(model: ModelSummary) -> str:
    return f"Model at {format_line_location(model.location)}"


def format_totals(model: ModelSummary) -> str:
    layers = [layer for block in model.blocks for layer in block.layers * block.repeat_count]
    counts = [layer.parameter_count for layer in layers if isinstance(layer.parameter_count, int)]
    prefix = "" if model.is_complete else "at least "
    parts = [f"input {model.input_shape}"] if model.input_shape else []
    parts.append(prefix + format_count(len(layers), "layer"))
    if len(counts) == len(layers):
        parts.append(prefix + format_count(sum(counts), "parameter"))
    return "; ".join(parts)


def format_parameter_count(layer: SummaryLayer) -> str:
    count = layer.parameter_count
    return f"{count:,}" if isinstance(count, int) else count or "?"


def format_rows(model: ModelSummary) -> list[tuple[str, str, str, str]]:
    """Return a row for each layer. The layers of a repeated block are indented under a row with its count."""
    rows = []
    for block in model.blocks:
        indent = "  " * (block.repeat_count > 1)
        if indent:
            rows.append((f"repeated {block.repeat_count} times:", "", "", ""))
        rows += (
            (
                indent + layer.kind,
                layer.output_shape,
                format_parameter_count(layer),
                format_line_location(layer.location),
            )
            for layer in block.layers
        )
    return rows
