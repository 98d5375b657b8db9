"""The source with inferred shapes beside it, and a layer table for each network."""

from collections.abc import Iterable, Iterator

from shapelint.findings.model import Label
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.results import NetworkTable, Report, ShapeRow
from shapelint.report import model_table, networks
from shapelint.report.excerpt import Excerpt
from shapelint.report.listing import Line, build_listings, find_best_declaration_site, split_shape_row
from shapelint.report.text import (
    View,
    escape_unprintable,
    format_headline,
    format_line_location,
    measure_width,
    pad_to_width,
)

_SHAPE_COLUMN = 72  # at the furthest; a longer line has its shapes on the next
_MIN_SHAPE_WIDTH = 36  # for the shapes, in a narrow terminal
_SEPARATOR = "  │ "


def render(report: Report, view: View) -> str:
    blocks: list[Iterable[str]] = []
    for listing in build_listings(report, view.sources):
        blocks += (_render_source(listing.title(cell), lines, view) for cell, lines in listing.cells.items())
        blocks += (_render_network(network, view) for network in listing.networks)
        blocks += (_render_model(model, view) for model in listing.models)
    if unlock := find_best_declaration_site(report):
        span, advice = unlock
        excerpt = Excerpt(view, len(str(span.end_line)), "^", "shape").draw(span, [Label(span, "")])
        blocks.append(
            [f"{view.apply_style('help', 'help')}: {advice} {format_line_location(span)}", *excerpt]
        )
    return "".join("\n".join(block) + "\n\n" for block in blocks)


def _render_source(title: str, lines: list[Line], view: View) -> Iterator[str]:
    yield view.apply_style("strong", title)
    gutter = len(str(lines[-1].number))
    usable = view.columns and view.columns - gutter - len(" | ") - len(_SEPARATOR)
    max_column = min(_SHAPE_COLUMN, max(usable - _MIN_SHAPE_WIDTH, 0)) if usable else _SHAPE_COLUMN
    widths = [measure_width(line.text) for line in lines if line.shapes]
    column = min(max_column, max(widths, default=0))
    for line in lines:
        shapes = [
            _SEPARATOR + view.apply_style("unknown" if row.reason else "shape", piece)
            for row in line.shapes
            for piece in _wrap_shape_text(row, usable and usable - column)
        ]
        beside = shapes and measure_width(line.text) <= column
        text = pad_to_width(line.text, column) + shapes.pop(0) if beside else line.text
        yield f"{view.apply_style('gutter', f'{line.number:>{gutter}} |')} {text}".rstrip()
        yield from (
            f"{view.apply_style('gutter', ' ' * gutter + ' |')} {' ' * column}{shape}" for shape in shapes
        )
        for finding in line.findings:
            yield f"{view.apply_style('gutter', ' ' * gutter + ' =')} {format_headline(finding, view)}"


def _wrap_shape_text(row: ShapeRow, max_width: int | None) -> Iterator[str]:
    text, *words = split_shape_row(row)
    for word in words:
        if max_width and measure_width(f"{text} {word}") > max_width:
            yield text
            text = " "
        text += f" {word}"
    yield text


def _render_network(network: NetworkTable, view: View) -> Iterator[str]:
    yield view.apply_style("strong", escape_unprintable(networks.format_title(network)))
    yield escape_unprintable(networks.format_facts(network))
    rows = [
        [escape_unprintable(cell[half]) for cell in row]
        for row in networks.format_cells(network)
        for half in (0, 1)
    ]
    for number, part in enumerate(_split_columns(_pad_columns(rows), view.columns)):
        if number:
            yield ""
        for index, row in enumerate(zip(*part, strict=True)):
            if text := "  ".join(row).rstrip():
                style = "strong" if index == 0 else "shape" if index % 2 else None
                yield view.apply_style(style, text) if style else text


def _render_model(model: ModelSummary, view: View) -> Iterator[str]:
    yield view.apply_style("strong", escape_unprintable(model_table.format_title(model)))
    yield escape_unprintable(model_table.format_totals(model))
    rows = [model_table.HEADINGS, *model_table.format_rows(model)]
    for part in _split_columns(
        _pad_columns([list(map(escape_unprintable, row)) for row in rows]), view.columns
    ):
        heading, *lines = ("  ".join(row).rstrip() for row in zip(*part, strict=True))
        yield view.apply_style("strong", heading)
        yield from lines


def _pad_columns(rows: list[list[str]]) -> list[list[str]]:
    """Return the columns of `rows`, each padded to one width."""
    return [
        [pad_to_width(cell, max(map(measure_width, column))) for cell in column]
        for column in zip(*rows, strict=True)
    ]


def _split_columns(columns: list[list[str]], max_width: int | None) -> Iterator[list[list[str]]]:
    """Split a table into parts of at most `max_width`, each of which repeats the first column."""
    part = columns[:2]
    for column in columns[2:]:
        if max_width and measure_width("  ".join(cells[0] for cells in (*part, column))) > max_width:
            yield part
            part = columns[:1]
        part.append(column)
    yield part
