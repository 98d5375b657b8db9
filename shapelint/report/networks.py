"""What the text and the page of `show` both say about a network."""

from collections.abc import Iterable

from shapelint.findings.results import LayerRow, LayerValue, NetworkTable
from shapelint.report.text import format_count, format_line_location

_ROLES = ("W", "b", "Z", "A", "dW", "db")
FORMULAS = {
    "columns": "Z = W @ A + b",
    "rows": "Z = A @ W + b",
    "columns-transposed": "Z = W.T @ A + b",
    "rows-transposed": "Z = A @ W.T + b",
}


def deduplicate_tables(networks: Iterable[NetworkTable]) -> list[NetworkTable]:
    """Return the first of each group of `networks` that print the same."""
    first: dict[object, NetworkTable] = {}
    for network in networks:
        first.setdefault((format_title(network), format_facts(network), repr(format_cells(network))), network)
    return list(first.values())


def format_name(network: NetworkTable) -> str:
    return f"Network {' → '.join(map(str, network.sizes))}"


def format_title(network: NetworkTable) -> str:
    return f"{format_name(network)} at {format_line_location(network.location)}"


def format_facts(network: NetworkTable) -> str:
    count = len(network.layers)
    parts = [
        f"any number of layers, shown with {count}" if network.any_depth else format_count(count, "layer")
    ]
    layouts = dict.fromkeys(layer.layout for layer in network.layers)
    parts += (f"examples in {layout.partition('-')[0]}, {FORMULAS[layout]}" for layout in layouts)
    if network.examples not in (None, "m"):
        parts.append(f"m = {network.examples}")
    counts = [layer.parameters for layer in network.layers if isinstance(layer.parameters, int)]
    if len(counts) == count:
        parts.append(format_count(sum(counts), "parameter"))
    return "; ".join(parts)


def format_cells(network: NetworkTable) -> list[list[tuple[str, str]]]:
    """Return the heading, then a row for each layer. A cell has two lines; the second may be empty."""
    roles = [role for role in _ROLES if any(find_value(layer, role) for layer in network.layers)]
    rows = [[(heading, "") for heading in ("layer", *roles, "parameters")]]
    for layer in network.layers:
        shapes = [split_value_text(find_value(layer, role)) for role in roles]
        count = f"{layer.parameters:,}" if isinstance(layer.parameters, int) else layer.parameters
        rows.append([(f"{layer.number} {format_activation(layer)}".rstrip(), ""), *shapes, (count, "")])
    return rows


def format_activation(layer: LayerRow) -> str:
    return "" if layer.activation == "other" else layer.activation


def find_value(layer: LayerRow, role: str) -> LayerValue | None:
    return next((value for value in layer.values if value.role == role), None)


def split_value_text(value: LayerValue | None) -> tuple[str, str]:
    law, _, sizes = (value.text if value else "-").partition(" = ")
    return law, sizes
