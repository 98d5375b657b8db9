"""Each file with its networks, shapes and findings, as the text and the page of `show` both lay it out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.findings.model import Finding, Location
from shapelint.findings.model_summary import ModelSummary
from shapelint.findings.results import NetworkTable, Report, ShapeRow
from shapelint.project.sources import Sources
from shapelint.report import networks
from shapelint.report.text import escape_unprintable, format_count, format_path, format_source_line


class Line(NamedTuple):
    number: int
    text: str
    shapes: list[ShapeRow]
    findings: list[Finding]


class Listing(NamedTuple):
    path: str
    cells: dict[int | None, list[Line]]  # those with a shape or a finding; a `.py` file is the cell None
    networks: list[NetworkTable]
    models: list[ModelSummary]

    def title(self, cell: int | None) -> str:
        return format_path(self.path) + (f":cell {cell}" if cell else "")


def build_listings(report: Report, sources: Sources) -> Iterator[Listing]:
    """Yield a listing for each file that has a shape, a finding or a network."""
    marked: defaultdict[str, defaultdict[int | None, dict[int, Line]]] = defaultdict(
        lambda: defaultdict(dict)
    )

    def line(span: Location, number: int) -> Line:
        text = format_source_line(sources.line(span.path, span.cell, number) or "")
        return marked[span.path][span.cell].setdefault(number, Line(number, text, [], []))

    for row in report.shapes:
        line(row.location, row.line).shapes.append(row)
    for finding in report.findings:
        line(finding.location, finding.location.line).findings.append(finding)
    tables_by_path: defaultdict[str, list[NetworkTable]] = defaultdict(list)
    for network in networks.deduplicate_tables(
        table for table in report.networks if not table.is_part_of_model
    ):
        tables_by_path[network.location.path].append(network)

    models: defaultdict[str, list[ModelSummary]] = defaultdict(list)
    for model in report.models:
        models[model.location.path].append(model)

    for path in sorted(marked.keys() | tables_by_path.keys() | models.keys()):
        cells = {}
        for cell in sorted(marked[path], key=lambda cell: cell or 0):
            texts = enumerate(sources.cells(path).get(cell, []), 1)
            lines = {number: Line(number, format_source_line(text), [], []) for number, text in texts}
            cells[cell] = sorted((lines | marked[path][cell]).values())
        yield Listing(path, cells, tables_by_path[path], models[path])


def format_shape_row(row: ShapeRow) -> str:
    return escape_unprintable(f"{row.name}: {row.text or '?'}" + (f" [{row.reason}]" if row.reason else ""))


def split_shape_row(row: ShapeRow) -> list[str]:
    """Return the pieces of `format_shape_row` between which a line may break. No shape is split."""
    return re.findall(r"(?:\([^()]*\)|\S)+", format_shape_row(row))


def find_best_declaration_site(report: Report) -> tuple[Location, str] | None:
    """Return where one shape annotation would help most, and a sentence that ends before that location."""
    for location, count in Counter(row.unlock for row in report.shapes if row.unlock).most_common(1):
        return location, f"{format_count(count, 'unknown shape')} would gain from a `# shape: (…)` comment at"
    return None
