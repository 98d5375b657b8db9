"""The analysis of an editor's open documents at one moment."""

import os
from collections.abc import Iterable

from pygls.workspace import Workspace

from shapelint.analysis.expression_shapes import ExpressionRecorder
from shapelint.findings.model import Finding
from shapelint.lsp.documents import OpenDocuments
from shapelint.lsp.shape_index import ShapeIndex
from shapelint.project.baseline import select_new_findings
from shapelint.project.cache import MemoryCache, NoCache
from shapelint.project.config import Configuration
from shapelint.project.discovery import Entry, discover_entries
from shapelint.project.disk import Disk
from shapelint.project.loader import TreeCache
from shapelint.project.result import ProjectResult, analyze_project
from shapelint.project.runner import Runner
from shapelint.project.sources import Sources


class AnalysisCache:
    """What is kept between snapshots, so that only the files that an edit affects are analyzed again."""

    def __init__(self) -> None:
        self.trees = TreeCache()
        self.recorders: dict[str, ExpressionRecorder] = {}  # by path, of the analysis that `runner` caches
        self.runner = self._create_runner()
        # By path, the rule and message of each finding at the last time that no document had a syntax error.
        self.valid_findings: dict[str, set[tuple[str, str]]] = {}

    def retain_entries(self, entries: Iterable[Entry]) -> None:
        """Clear the cache if it holds a document besides `entries`, since recorded runs are large."""
        paths = {entry.path for entry in entries}
        if not self.recorders.keys() <= paths:
            self.recorders, self.runner = {}, self._create_runner()

    def _create_runner(self) -> Runner:
        return Runner(MemoryCache(), jobs=1, trees=self.trees, create_observer=self._create_recorder)

    def _create_recorder(self, entry: Entry) -> ExpressionRecorder:
        self.recorders[entry.path] = ExpressionRecorder()
        return self.recorders[entry.path]


class Snapshot:
    """Raises UsageError for an invalid configuration."""

    def __init__(self, workspace: Workspace, cache: AnalysisCache) -> None:
        self.documents = documents = OpenDocuments(workspace)
        self._config, self._trees = Configuration(), cache.trees
        self._entries = list(
            map(
                self._apply_workspace_root,
                discover_entries(documents.overlays, self._config, force_exclude=True),
            )
        )
        result = analyze_project(self._entries, self._config, cache.runner, Disk(documents.overlays))
        self.failures = result.failures
        findings = [
            finding for finding in result.report.findings if not documents.is_repaired(finding.location)
        ]
        findings = self._drop_transient_warnings(findings, cache)
        self.findings = self._apply_baselines(findings, documents.sources) + self._list_syntax_errors()
        recorders = filter(None, (cache.recorders.get(entry.path) for entry in self._entries))
        self.shape_index = ShapeIndex(run for recorder in recorders for run in recorder.runs)
        cache.retain_entries(self._entries)

    def check_variant(self, disk: Disk) -> ProjectResult:
        """Check the open documents with the text that they have on `disk`. The cache is not changed."""
        result = analyze_project(
            self._entries, self._config, Runner(NoCache(), jobs=1, trees=self._trees), disk
        )
        findings = self._apply_baselines(result.report.findings, Sources(disk))
        return result._replace(report=result.report._replace(findings=findings))

    def _drop_transient_warnings(self, findings: list[Finding], cache: AnalysisCache) -> list[Finding]:
        """Drop each warning that first appears with a syntax error, as it may rest on the placeholder."""
        if not any(self.documents.repairs.values()):
            cache.valid_findings = {entry.path: set() for entry in self._entries}
            for finding in findings:
                cache.valid_findings.setdefault(finding.location.path, set()).add(
                    (finding.rule, finding.message)
                )
        return [
            finding
            for finding in findings
            if finding.severity == "error"
            or (known := cache.valid_findings.get(finding.location.path)) is None
            or (finding.rule, finding.message) in known
        ]

    def _apply_workspace_root(self, entry: Entry) -> Entry:
        """Use the workspace directory as the root of `entry`, unless a file such as `.git` marks one."""
        directory = self.documents.find_workspace_directory(entry.path)
        is_marked = self._config.get_file_settings(entry.path).root is not None
        return entry if is_marked or directory is None else entry._replace(root=directory)

    def _apply_baselines(self, findings: Iterable[Finding], sources: Sources) -> list[Finding]:
        remaining = list(findings)
        for baseline in {
            self._config.get_file_settings(finding.location.path).table.baseline for finding in remaining
        }:
            if baseline and os.path.exists(baseline):
                remaining = select_new_findings(baseline, remaining, sources)
        return remaining

    def _list_syntax_errors(self) -> list[Finding]:
        paths = {entry.path for entry in self._entries}
        return [
            error
            for error in self.documents.list_syntax_errors()
            if (path := error.location.path) in paths
            and error.rule in self._config.get_file_settings(path).get_enabled_rules(path)
        ]
