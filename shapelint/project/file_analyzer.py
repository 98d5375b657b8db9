"""Analyzes an entry that is not in the cache. Importing this module loads the whole engine."""

import gc
from collections.abc import Callable
lazy import traceback

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.observer import RunObserver
from shapelint.analysis.stack import run_on_deep_stack
from shapelint.findings.model import Finding, Label, Location, get_location
from shapelint.findings.results import EntryPointResult, FileResult
from shapelint.ir.ipython_nodes import UnknownCode
from shapelint.ir.loader import UnreadableError
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.loader import ProjectLoader, TreeCache
from shapelint.project.record import Record, encode_record
lazy from shapelint.project.cell_order import explain_cell_order

_MIN_OBJECTS_TO_COLLECT = 400_000


class FileAnalyzer:
    def __init__(
        self,
        disk: Disk,
        trees: TreeCache,
        shapes: bool,
        create_observer: Callable[[Entry], RunObserver] | None = None,
    ) -> None:
        self._create_observer = create_observer
        self._disk, self._trees, self._shapes = disk, trees, shapes

    def analyze_entry(self, entry: Entry) -> bytes | str:
        """Return the encoded record of `entry`, or the traceback of an internal error."""
        return run_guarded(lambda: encode_record(self._create_record(entry)))

    def _create_record(self, entry: Entry) -> Record:
        loader = ProjectLoader(entry, self._disk, self._trees)
        try:
            tree = loader.load(entry.path)
        except UnreadableError as error:
            entry_point_result = _report_unreadable(
                entry.path, (error.cell, error.line, error.column), str(error)
            )
            return Record(FileResult(entry.path, (entry_point_result,), (), (), ()), loader.reads, [])
        optional_rules = frozenset(entry.optional_rules)
        observer = self._create_observer(entry) if self._create_observer else None
        result = analyze_file(
            entry.path, loader, shapes=self._shapes, optional_rules=optional_rules, observer=observer
        )
        if tree.source.cells and any(
            entry_point_result.findings for entry_point_result in result.entry_points
        ):
            result = explain_cell_order(result, entry, loader, self._disk, self._trees)
        unparsed = (
            _report_unreadable(entry.path, tree.source.locate(cell.start), message)
            for cell in tree.body
            if type(cell) is UnknownCode and (message := cell.syntax_error)
        )
        result = result._replace(entry_points=(*result.entry_points, *unparsed))
        return Record(result, loader.reads, collect_directives(result, loader))


def run_guarded(work: Callable[[], bytes]) -> bytes | str:
    """Return `work()`, or the traceback of an internal error, and then collect the garbage of its run."""
    try:
        return run_on_deep_stack(work)
    except Exception:
        return traceback.format_exc(limit=-12)
    finally:
        # Between runs, almost every young object is garbage, so a collection traverses little that is live.
        if gc.get_count()[0] > _MIN_OBJECTS_TO_COLLECT:
            gc.collect(0)


def collect_directives(result: FileResult, loader: ProjectLoader) -> list[Label]:
    """Return the `# shapelint:` comments of an entry and of each file with a finding."""
    findings = (
        finding for entry_point_result in result.entry_points for finding in entry_point_result.findings
    )
    paths = {result.path} | {span.path for finding in findings for span in finding.suppression_spans}
    return [
        Label(get_location(comment), comment.text)
        for path in sorted(paths)
        for comment in loader.load(path).directives
        if "shapelint:" in comment.text
    ]


def _report_unreadable(path: str, position: tuple[int | None, int, int], message: str) -> EntryPointResult:
    """Return an `unreadable-file` finding at `position`: a cell, line and column."""
    cell, line, column = position
    finding = Finding(
        "unreadable-file", "error", message, Location(path, cell, line, column, line, column + 1)
    )
    return EntryPointResult("", (finding,))
