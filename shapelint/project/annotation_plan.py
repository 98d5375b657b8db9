"""Plans the `# shape:` comments with which an analysis needs no data files to infer the same shapes."""

import os
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import override

from shapelint.analysis.entry import analyze_file
from shapelint.datafiles.catalogue import FORMATS
from shapelint.findings.model import Fix, Location
from shapelint.findings.results import FileResult, ShapeRow
from shapelint.ir.data import Content, DataRequest, Unreadable
from shapelint.ir.loader import UnreadableError
from shapelint.project import git
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk, compute_digest
from shapelint.project.fixes import Change, Plan
from shapelint.project.loader import ProjectLoader, TreeCache
from shapelint.project.result import ProjectResult
from shapelint.project.shape_comments import create_comment_edits
from shapelint.syntax.text import EditError, apply_edits

MAX_ATTEMPTS_PER_ENTRY = 200  # each attempt analyzes the entry once

type _Shape = tuple[int | str | None, ...]


class _LoaderWithoutData(ProjectLoader):
    """Sees what a CI job is expected to: no data file, and only the config files in `tracked_paths`."""

    def __init__(self, entry: Entry, disk: Disk, trees: TreeCache, tracked_paths: Container[str]) -> None:
        super().__init__(entry, disk, trees)
        self._tracked_paths = tracked_paths

    @override
    def read_data(self, path: str, request: DataRequest) -> Content:
        if FORMATS[request.format].is_config and path in self._tracked_paths:
            return super().read_data(path, request)
        return Unreadable("is missing", is_missing=True)


def plan_annotations(
    entries: Sequence[Entry], with_data: ProjectResult, overlays: Mapping[str, bytes]
) -> Plan:
    """`with_data` is the analysis of `entries`, with shapes. Its rows cover only files that may be edited."""
    planner = _Planner(with_data, overlays)
    for entry in entries:
        with suppress(UnreadableError):  # `with_data` reports it
            planner.annotate_entry(entry)
    return Plan(sorted(planner.changes.values()), planner.refusals)


class _Planner:
    def __init__(self, with_data: ProjectResult, overlays: Mapping[str, bytes]) -> None:
        self.changes: dict[str, Change] = {}
        self.refusals: dict[str, str] = {}
        self._overlays, self._trees = overlays, TreeCache()
        self._list_tracked_files = cache(
            lambda root: frozenset(git.list_files(root, tracked_only=True) or ())
        )
        self._digests = {path: value for digests in with_data.reads for path, value in digests.items()}
        self._known_findings = {(finding.location, finding.rule) for finding in with_data.report.findings}
        # A comment is a contract, so only a target that has one shape in every run gets one.
        self._shapes: dict[Location, _Shape] = {
            row.location: shape
            for row in with_data.report.shapes
            if len(row.shapes) == 1 and (shape := row.shapes[0]) and all(type(size) is int for size in shape)
        }

    def annotate_entry(self, entry: Entry) -> None:
        """Comment the first assignment whose shape depends on the data, and repeat until there is none."""
        loader = ProjectLoader(entry, self._create_disk(self.changes), self._trees)
        all_rows = _get_rows(analyze_file(entry.path, loader, shapes=True))
        if not loader.reads.data_versions:
            return
        result = self._analyze_without_data(entry, self.changes)
        attempted: set[Location] = set()
        for _ in range(MAX_ATTEMPTS_PER_ENTRY):
            rows = [
                row for row in self._find_differing_rows(all_rows, result) if row.location not in attempted
            ]
            if not rows:
                break
            # The targets of one statement share a comment.
            targets = {row.location for row in rows if _get_statement(row) == _get_statement(rows[0])}
            attempted |= targets
            if (change := self._add_comment(entry, targets)) is None:
                continue
            changes = self.changes | {change.path: change}
            annotated = self._analyze_without_data(entry, changes)
            is_effective = targets.isdisjoint(
                row.location for row in self._find_differing_rows(rows, annotated)
            )
            if is_effective and _get_findings(annotated) <= _get_findings(result) | self._known_findings:
                self.changes, result = changes, annotated

    def _create_disk(self, changes: Mapping[str, Change]) -> Disk:
        return Disk({**self._overlays, **{path: change.after for path, change in changes.items()}})

    def _analyze_without_data(self, entry: Entry, changes: Mapping[str, Change]) -> FileResult:
        tracked_paths = self._list_tracked_files(entry.root)
        loader = _LoaderWithoutData(entry, self._create_disk(changes), self._trees, tracked_paths)
        return analyze_file(entry.path, loader, shapes=True)

    def _find_differing_rows(self, rows: Sequence[ShapeRow], without_data: FileResult) -> list[ShapeRow]:
        """Return those of `rows` that may get a comment and that have other shapes in `without_data`."""
        inferred = {(row.location, row.shapes) for row in _get_rows(without_data)}
        return [
            row for row in rows if row.location in self._shapes and (row.location, row.shapes) not in inferred
        ]

    def _add_comment(self, entry: Entry, targets: set[Location]) -> Change | None:
        path, disk = next(iter(targets)).path, self._create_disk(self.changes)
        try:
            data = disk.read(path)
            earlier = self.changes.get(path, Change(path, data, data, ()))
            if path not in self._overlays and os.path.islink(path):
                raise EditError("it is a symbolic link")
            if compute_digest(earlier.before) != self._digests[path]:
                raise EditError("it changed since it was read")
            module = ProjectLoader(entry, disk, self._trees).load(path)
            edits = create_comment_edits(module, {target: self._shapes[target] for target in targets})
            if not edits:
                return None
            fixes = (*earlier.fixes, *(Fix(edit.new.strip(), edit, True) for edit in edits))
            return earlier._replace(after=apply_edits(path, data, edits), fixes=fixes)
        except (OSError, UnreadableError, EditError) as error:
            self.refusals[path] = str(error.strerror if isinstance(error, OSError) else error)
            return None


def _get_statement(row: ShapeRow) -> tuple[str, int | None, int]:
    return row.location.path, row.location.cell, row.line


def _get_findings(result: FileResult) -> set[tuple[Location, str]]:
    return {
        (finding.location, finding.rule)
        for entry_point in result.entry_points
        for finding in entry_point.findings
    }


def _get_rows(result: FileResult) -> list[ShapeRow]:
    """Return the rows of each entry point in `result`, in order of execution."""
    return [row for entry_point in result.entry_points for row in entry_point.shapes]
