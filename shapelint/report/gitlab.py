"""GitLab's code quality report."""

from shapelint.findings.model import Finding
from shapelint.findings.results import Report
from shapelint.report.fingerprints import add_fingerprints
from shapelint.report.json_rows import format_json_array
from shapelint.report.repository_paths import format_repository_path
from shapelint.report.text import View, escape_unprintable, format_cell_prefix, get_file_region

_SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def render(report: Report, view: View) -> str:
    return format_json_array(_create_issue(*pair) for pair in add_fingerprints(report.findings, view.sources))


def _create_issue(finding: Finding, fingerprint: str) -> object:
    region = get_file_region(finding.location)
    return {
        "check_name": finding.rule,
        "description": format_cell_prefix(finding.location) + escape_unprintable(finding.message),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": fingerprint,
        "location": {
            "path": format_repository_path(region.path),
            "lines": {"begin": region.line, "end": region.end_line},
        },
    }
