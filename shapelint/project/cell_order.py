"""Tells whether a finding in a notebook depends on the order in which its cells run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shapelint.analysis.entry import analyze_file
from shapelint.findings.coverage import merge_coverage
from shapelint.findings.model import Finding, Location
from shapelint.findings.results import FileResult
from shapelint.ir import nodes
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.loader import ProjectLoader, TreeCache
from shapelint.syntax.notebook import read_code_cells

_DECLARATIONS = (nodes.Import, nodes.FunctionDef, nodes.ClassDef)


class _ReorderingLoader(ProjectLoader):
    """Serves the entry with only the cells numbered in `order`, in that order."""

    def __init__(self, entry: Entry, disk: Disk, trees: TreeCache, order: Sequence[int]) -> None:
        super().__init__(entry, disk, trees)
        tree = super().load(entry.path)
        cells: dict[int | None, list[nodes.Node]] = {number: [] for number in order}
        for statement in tree.body:
            cells.get(tree.source.locate(statement.start)[0], []).append(statement)
        body = [statement for statements in cells.values() for statement in statements]
        # A count records only a cell's last run, and a cell of imports or definitions is often run again.
        declarations = [statement for statement in body if isinstance(statement, _DECLARATIONS)]
        self._tree = replace(tree, body=declarations + body)

    def load(self, path: str) -> nodes.Module:
        return self._tree if path == self._tree.source.path else super().load(path)


def explain_cell_order(
    result: FileResult, entry: Entry, loader: ProjectLoader, disk: Disk, trees: TreeCache
) -> FileResult:
    """Add a remark to each finding that is absent in the cell order that the execution counts record."""
    cells = [cell for cell in read_code_cells(disk.read(entry.path)) if cell.text.strip()]
    executed = sorted((cell.execution_count, cell.number) for cell in cells if cell.execution_count)
    order = [number for _, number in executed]
    if not order or order == [cell.number for cell in cells]:
        return result
    reordering = _ReorderingLoader(entry, disk, trees, order)
    reordering.reads = loader.reads
    reordered = analyze_file(entry.path, reordering, optional_rules=frozenset(entry.optional_rules))
    undecided = set(_find_undecided_locations(reordered))
    remark = (
        f"this does not occur in the order of the execution counts (cells {', '.join(map(str, order))}), "
        "but it does when the notebook is run from top to bottom"
    )

    def add_remark(finding: Finding) -> Finding:
        location = finding.location
        was_skipped = location.path == entry.path and location.cell not in order
        if was_skipped or location in undecided or finding.severity == "note":
            return finding
        # An edit for one order would break the other.
        return finding._replace(help=remark, fix=None)

    entry_point_results = (
        entry_point_result._replace(findings=tuple(map(add_remark, entry_point_result.findings)))
        for entry_point_result in result.entry_points
    )
    return result._replace(entry_points=tuple(entry_point_results))


def _find_undecided_locations(result: FileResult) -> Iterator[Location]:
    """Yield each location that has a finding in `result`, or whose operation was not checked."""
    yield from (
        finding.location
        for entry_point_result in result.entry_points
        for finding in entry_point_result.findings
    )
    operations = merge_coverage(result.coverage).unverified
    yield from (operation.location for operation in operations if operation.status == "unchecked")
