"""One line for each finding."""

from shapelint.findings.results import Report
from shapelint.report.text import View, format_headline, format_location


def render(report: Report, view: View) -> str:
    return "".join(
        f"{format_location(finding.location)}: {format_headline(finding, view)}\n"
        for finding in report.findings
    )
