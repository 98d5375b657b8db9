"""A model as an SVG drawing: a box for each layer, and a frame around each repeated block."""

from collections.abc import Iterator
from html import escape

from shapelint.findings.model_summary import ModelSummary, SummaryBlock, SummaryLayer
from shapelint.report.diagram import draw_text
from shapelint.report.model_table import format_parameter_count, format_title
from shapelint.report.text import escape_unprintable

_WIDTH = 620
_MARGIN = 70  # beside a box; the repeat count stands in it
_BOX_HEIGHT = 28
_GAP = 18


def draw_model(model: ModelSummary) -> str:
    parts: list[str] = []
    top = _GAP
    for block in model.blocks:
        parts += _draw_block(block, top)
        top += len(block.layers) * (_BOX_HEIGHT + _GAP)
    spine = f'<path class="flow" d="M{_WIDTH // 2} {_GAP}V{top - _GAP}"/>'
    label = escape(escape_unprintable(format_title(model)))
    size = f'width="{_WIDTH}" style="min-width:{_WIDTH * 3 // 4}px" viewBox="0 0 {_WIDTH} {top}"'
    return f'<svg class="model" role="img" aria-label="{label}" {size}>{spine}{"".join(parts)}</svg>'


def _draw_block(block: SummaryBlock, top: int) -> Iterator[str]:
    if block.repeat_count > 1:
        height = len(block.layers) * (_BOX_HEIGHT + _GAP) - _GAP + 12
        yield _draw_box("repeat", _MARGIN - 8, top - 6, height)
        yield draw_text(
            _WIDTH - _MARGIN // 2 + 4,
            top + height // 2 - 2,
            f"\N{MULTIPLICATION SIGN} {block.repeat_count}",
            "size",
        )
    for index, layer in enumerate(block.layers):
        yield from _draw_layer(layer, top + index * (_BOX_HEIGHT + _GAP))


def _draw_layer(layer: SummaryLayer, top: int) -> Iterator[str]:
    style = "layer" if layer.parameter_count == 0 else "layer trained"
    yield _draw_box(style, _MARGIN, top, _BOX_HEIGHT)
    yield draw_text(_MARGIN + 12, top + 18, layer.kind, "size start")
    yield draw_text(_WIDTH // 2, top + 18, layer.output_shape, "activation")
    if isinstance(layer.parameter_count, int) and layer.parameter_count:
        yield draw_text(_WIDTH - _MARGIN - 12, top + 18, format_parameter_count(layer), "weight end")


def _draw_box(style: str, left: int, top: int, height: int) -> str:
    return (
        f'<rect class="{style}" x="{left}" y="{top}" width="{_WIDTH - 2 * left}" height="{height}" rx="6"/>'
    )
