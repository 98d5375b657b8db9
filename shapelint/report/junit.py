"""JUnit XML: a suite for each file and a failed case for each finding. A note is a skipped case."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from shapelint.findings.model import Finding
from shapelint.findings.results import Report
from shapelint.report.full import format_finding
from shapelint.report.text import View, escape_unprintable, format_location, format_path


def render(report: Report, view: View) -> str:
    root = Element("testsuites", _count_cases(report.findings), name="shapelint")
    for path, group in groupby(report.findings, lambda finding: format_path(finding.location.path)):
        findings = list(group)
        suite = SubElement(root, "testsuite", _count_cases(findings), name=path)
        for finding in findings:
            name = f"{finding.rule} at {format_location(finding.location)}"
            case = SubElement(suite, "testcase", name=name, classname=path)
            kind = "skipped" if finding.severity == "note" else "failure"
            SubElement(case, kind, message=escape_unprintable(finding.message)).text = format_finding(
                finding, View(view.sources)
            )
    if not report.findings:  # CI systems take a report with no case for a broken one
        suite = SubElement(root, "testsuite", _count_cases([]), name="shapelint")
        SubElement(suite, "testcase", name="no findings", classname="shapelint")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _count_cases(findings: list[Finding]) -> dict[str, str]:
    failures = sum(finding.severity != "note" for finding in findings)
    return {"tests": str(len(findings) or 1), "failures": str(failures), "errors": "0"}
