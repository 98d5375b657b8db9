"""A network as an SVG drawing: a column of units for each layer, with the shapes underneath."""

from collections.abc import Iterator
from html import escape
from itertools import product

from shapelint.findings.results import LayerValue, NetworkTable
from shapelint.report import networks
from shapelint.report.text import escape_unprintable

_COLUMN_SPACING = 190  # from one column to the next
_MARGIN = 85
_MIDDLE = 150
_SPACING = 28
_MAX_UNITS = 7  # a wider layer, or one of unknown width, is drawn with a gap
_CAPTIONS = 278
_HEIGHT = 372


def draw_network(network: NetworkTable) -> str:
    width = 2 * _MARGIN + _COLUMN_SPACING * (len(network.sizes) - 1)
    label = escape(escape_unprintable(networks.format_title(network)))
    parts = "".join([*_draw_weights(network), *_draw_columns(network)])
    size = f'width="{width}" style="min-width:{width * 2 // 3}px" viewBox="0 0 {width} {_HEIGHT}"'
    return f'<svg role="img" aria-label="{label}" {size}>{parts}</svg>'


def _draw_weights(network: NetworkTable) -> Iterator[str]:
    for index, (layer, inputs, outputs) in enumerate(
        zip(network.layers, network.sizes, network.sizes[1:], strict=False)
    ):
        x = _MARGIN + _COLUMN_SPACING * index
        strokes = "".join(
            f"M{x} {a}L{x + _COLUMN_SPACING} {b}"
            for a, b in product(_get_unit_positions(inputs), _get_unit_positions(outputs))
        )
        yield f'<path d="{strokes}"/>'
        for row, role in enumerate(("W", "b")):
            value, name = networks.find_value(layer, role), f"{role}[{index + 1}]"
            yield from _draw_caption(
                x + _COLUMN_SPACING // 2, _CAPTIONS + 44 + 36 * row, value, name, "weight"
            )


def _draw_columns(network: NetworkTable) -> Iterator[str]:
    for index, size in enumerate(network.sizes[: len(network.layers) + 1]):
        x, layer = _MARGIN + _COLUMN_SPACING * index, network.layers[max(index - 1, 0)]
        name = f"n[{index}]"
        yield draw_text(x, 18, name if size == name else f"{name} = {size}", "size")
        yield draw_text(x, 37, networks.format_activation(layer) if index else "input", "law")
        yield from (f'<circle cx="{x}" cy="{y}" r="9"/>' for y in _get_unit_positions(size))
        if _has_gap(size):
            yield draw_text(x, _MIDDLE + 5, "⋮", "size")
        for role in ("A", "Z") if index else ("X",):
            if value := networks.find_value(layer, role):
                yield from _draw_caption(
                    x, _CAPTIONS, value, f"{role}[{index}]" if index else role, "activation"
                )
                break


def _draw_caption(x: int, y: int, value: LayerValue | None, name: str, style: str) -> Iterator[str]:
    if value:
        law, sizes = networks.split_value_text(value)
        yield draw_text(x, y - 8, f"{name} {sizes or law}", style)
        if sizes:
            yield draw_text(x, y + 7, law, "law")


def draw_text(x: int, y: int, content: str, style: str) -> str:
    return f'<text x="{x}" y="{y}" class="{style}">{escape(escape_unprintable(content))}</text>'


def _has_gap(size: int | str) -> bool:
    return not isinstance(size, int) or size > _MAX_UNITS


def _get_unit_positions(size: int | str) -> list[int]:
    count = _MAX_UNITS if _has_gap(size) else int(size)
    heights = [_MIDDLE + _SPACING * (2 * unit - count + 1) // 2 for unit in range(count)]
    return [y for y in heights if y != _MIDDLE or not _has_gap(size)]
