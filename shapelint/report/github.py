"""Workflow commands, which GitHub Actions shows as annotations."""

from shapelint.findings.model import Finding
from shapelint.findings.results import Report
from shapelint.project.paths import get_relative_path
from shapelint.report.repository_paths import find_report_root
from shapelint.report.text import (
    View,
    escape_unprintable,
    format_location,
    format_plain_finding,
    get_file_region,
)

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = {ord(c): f"%{ord(c):02X}" for c in "%\r\n"}
_PROPERTY_ESCAPES = {ord(c): f"%{ord(c):02X}" for c in "%\r\n:,"}


def render(report: Report, view: View) -> str:
    return "".join(map(_format_command, report.findings))


def _format_command(finding: Finding) -> str:
    region = get_file_region(finding.location)
    root = find_report_root(region.path)
    properties = {
        "title": f"shapelint ({finding.rule})",
        "file": escape_unprintable(get_relative_path(region.path, root), keep="\r\n"),
        "line": region.line,
        "endLine": region.end_line,
    }
    if region.line == region.end_line:  # GitHub takes columns only within one line
        properties |= {"col": region.column, "endColumn": region.end_column}
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    # The log shows only the message, so it repeats the location.
    message = f"{format_location(finding.location, root)}: {format_plain_finding(finding, root)}".translate(
        _MESSAGE_ESCAPES
    )
    return f"::{_COMMANDS[finding.severity]} {listed}::{message}\n"
