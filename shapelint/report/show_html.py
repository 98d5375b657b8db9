"""One self-contained page: each network's diagram and table, and the source with shapes and findings."""

import re
from collections.abc import Iterator
from html import escape
from importlib.resources import files

from shapelint.findings.model import Finding, Location
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.results import NetworkTable, Report, ShapeRow
from shapelint.report import model_table, networks
from shapelint.report.diagram import draw_network
from shapelint.report.full import format_finding
from shapelint.report.listing import (
    Line,
    Listing,
    build_listings,
    find_best_declaration_site,
    split_shape_row,
)
from shapelint.report.model_diagram import draw_model
from shapelint.report.summary import format_summary
from shapelint.report.text import View, escape_unprintable, format_line_location, format_path

_HEAD = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""

_Anchors = dict[tuple[str, int | None, int], str]  # for each line on the page


def render(report: Report, view: View) -> str:
    view = View(view.sources)
    shown = list(build_listings(report, view.sources))
    anchors = {
        (listing.path, cell, line.number): f"f{index}-{cell or 0}-{line.number}"
        for index, listing in enumerate(shown)
        for cell, lines in listing.cells.items()
        for line in lines
    }
    title = "Shapes" + (f" in {escape(format_path(shown[0].path))}" if len(shown) == 1 else "")
    style = files("shapelint.report").joinpath("page.css").read_text(encoding="utf-8")
    parts = [_HEAD, f"<title>{title}</title>", f"<style>\n{style}</style>", f"<h1>{title}</h1>"]
    parts.append(f"<p>{escape(format_summary(report))}</p>")
    parts += (
        f"<div>{_render_link(found.location, anchors)} {_render_headline(found)}</div>"
        for found in report.findings
    )
    if unlock := find_best_declaration_site(report):
        parts.append(f"<p>{_render_inline_code(unlock[1])} {_render_link(unlock[0], anchors)}.</p>")
    if len(shown) > 1:
        names = (escape(format_path(listing.path)) for listing in shown)
        parts += ["<nav>", *(f'<a href="#f{index}">{name}</a>' for index, name in enumerate(names)), "</nav>"]
    for index, listing in enumerate(shown):
        if len(shown) > 1:
            parts.append(f'<h2 id="f{index}">{escape(format_path(listing.path))}</h2>')
        parts += _render_file(listing, anchors, view)
    return "\n".join([*parts, "</html>\n"])


def _render_file(listing: Listing, anchors: _Anchors, view: View) -> Iterator[str]:
    for network in listing.networks:
        yield from _render_network(network, anchors)
    for model in listing.models:
        yield from _render_model(model, anchors)
    for cell, lines in listing.cells.items():
        yield f"<h3>{f'Cell {cell}' if cell else 'Source'}</h3>"
        yield '<div class="panel"><table class="source">'
        for line in lines:
            yield from _render_line(line, anchors[listing.path, cell, line.number], view)
        yield "</table></div>"


def _render_network(network: NetworkTable, anchors: _Anchors) -> Iterator[str]:
    yield f"<h3>{_escape_text(networks.format_name(network))}</h3>"
    yield f"<p>{_render_link(network.location, anchors)}: {_escape_text(networks.format_facts(network))}</p>"
    yield f'<div class="panel">{draw_network(network)}</div><div class="panel"><table class="layers">'
    heading, *rows = networks.format_cells(network)
    yield "<tr>" + "".join(f"<th>{name}</th>" for name, _ in heading) + "</tr>"
    for row in rows:
        cells = "".join(
            f"<td>{_escape_text(law)}<span>{_escape_text(sizes)}</span></td>" for law, sizes in row
        )
        yield f"<tr>{cells}</tr>"
    yield "</table></div>"


def _render_model(model: ModelSummary, anchors: _Anchors) -> Iterator[str]:
    yield "<h3>Model</h3>"
    yield f"<p>{_render_link(model.location, anchors)}: {_escape_text(model_table.format_totals(model))}</p>"
    yield f'<div class="panel">{draw_model(model)}</div><div class="panel"><table class="layers">'
    yield "<tr>" + "".join(f"<th>{heading}</th>" for heading in model_table.HEADINGS) + "</tr>"
    for row in model_table.format_rows(model):
        yield "<tr>" + "".join(f"<td>{_escape_text(cell)}</td>" for cell in row) + "</tr>"
    yield "</table></div>"


def _render_line(line: Line, anchor: str, view: View) -> Iterator[str]:
    style = ' class="faulty"' if line.findings else ""
    shapes = "".join(map(_render_shape, line.shapes))
    cells = f"<td>{line.number}</td><td>{escape(line.text)}</td><td>{shapes}</td>"
    yield f'<tr id="{anchor}"{style}>{cells}</tr>'
    for finding in line.findings:
        body = escape(format_finding(finding, view).partition("\n")[2])
        block = f'<pre class="{finding.severity}">{_render_headline(finding)}\n{body}</pre>'
        yield f'<tr><td></td><td colspan="2">{block}</td></tr>'


def _render_shape(row: ShapeRow) -> str:
    words = (f"<span>{escape(word)}</span>" if " " in word else escape(word) for word in split_shape_row(row))
    return f'<div class="{"unknown" if row.reason else "known"}">{" ".join(words)}</div>'


def _render_headline(finding: Finding) -> str:
    message = _render_inline_code(finding.message)
    return f'<b class="{finding.severity}">{finding.severity}[{finding.rule}]</b>: {message}'


def _render_link(span: Location, anchors: _Anchors) -> str:
    anchor, text = anchors.get(span[:3]), escape(format_line_location(span))
    return f'<a href="#{anchor}">{text}</a>' if anchor else text


def _render_inline_code(content: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", _escape_text(content))


def _escape_text(content: str) -> str:
    return escape(escape_unprintable(content))
