"""Analyzes the entry files, and filters the merged findings by the configuration and ignore comments."""

from collections.abc import Sequence
from typing import NamedTuple

from shapelint.analysis.merge import merge_results, sort_findings
from shapelint.findings.results import Report
from shapelint.project.config import Configuration
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.runner import Failure, Runner
from shapelint.project.suppression import Suppressions


class ProjectResult(NamedTuple):
    report: Report
    failures: list[Failure]
    reads: list[dict[str, str]]  # for each entry, the digest of every file as its analysis read it


def analyze_project(
    entries: Sequence[Entry], config: Configuration, runner: Runner, disk: Disk, *, shapes: bool = False
) -> ProjectResult:
    records, failures = runner.run(entries, disk, shapes)
    report = merge_results(record.result for record in records)
    entry_paths = {entry.path for entry in entries}
    suppressions = Suppressions(comment for record in records for comment in record.directives)

    findings = []
    for finding in report.findings:
        path = finding.location.path
        is_included = path in entry_paths or not config.get_file_settings(path).is_excluded(path)
        paths = {span.path for span in finding.suppression_spans}
        is_enabled = all(
            finding.rule in config.get_file_settings(path).get_enabled_rules(path) for path in paths
        )
        if not suppressions.suppress_finding(finding) and is_included and is_enabled:
            findings.append(finding)
    # After an internal error, the finding that a comment suppresses may be missing.
    for record in () if failures else records:
        path = record.result.path
        if record.directives and "unused-ignore" in (
            rules := config.get_file_settings(path).get_enabled_rules(path)
        ):
            findings += suppressions.report_unused(path, rules)

    shape_rows = [row for row in report.shapes if row.location.path in entry_paths]
    reads = [record.reads.digests for record in records]
    return ProjectResult(
        report._replace(findings=sort_findings(findings), shapes=shape_rows), failures, reads
    )
