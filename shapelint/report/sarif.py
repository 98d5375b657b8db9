"""SARIF 2.1.0, in the form that GitHub code scanning asks for."""

import json
import os
from urllib.parse import quote

from shapelint import __version__
from shapelint.findings.model import Finding, Fix, Location
from shapelint.findings.results import Report
from shapelint.report.fingerprints import add_fingerprints
from shapelint.report.repository_paths import format_repository_path
from shapelint.report.rule_text import render_markdown_body
from shapelint.report.text import View, escape_unprintable, format_cell_prefix, get_file_region
from shapelint.rules.catalogue import get_rule_text

# In a message, square brackets make a link and braces make a placeholder.
_BRACE_ESCAPES = {ord(c): c * 2 for c in "{}"}
_ESCAPES = {ord(c): f"\\{c}" for c in "\\[]"} | _BRACE_ESCAPES


def render(report: Report, view: View) -> str:
    rules = [_create_rule(name) for name in sorted({finding.rule for finding in report.findings})]
    run = {
        "tool": {"driver": {"name": "shapelint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_create_result(*pair) for pair in add_fingerprints(report.findings, view.sources)],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _create_rule(name: str) -> object:
    rule = get_rule_text(name)
    texts = rule.summary, rule.explanation, render_markdown_body(rule)
    summary, explanation, markdown = (text.translate(_BRACE_ESCAPES) for text in texts)
    return {
        "id": name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": explanation, "markdown": markdown},
        "defaultConfiguration": {"level": rule.severity},
    }


def _create_result(finding: Finding, fingerprint: str) -> object:
    related = list(enumerate(finding.related, 1))
    lines = [_format_message(finding.location, finding.message)]
    # GitHub shows a related location only where the message links to it.
    lines += (f"[{_format_message(label.location, label.message)}]({number})" for number, label in related)
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [_create_location(finding.location)],
        "relatedLocations": [
            {"id": number, "message": {"text": _format_message(*label)}, **_create_location(label.location)}
            for number, label in related
        ],
        # GitHub's default is a hash of the first line, which all the findings in a notebook share.
        "partialFingerprints": {"primaryLocationLineHash": f"{fingerprint}:1", "shapelint/v1": fingerprint},
    }
    if finding.fix and finding.fix.edit.location.cell is None:
        result["fixes"] = [_create_fix(finding.fix)]
    return result


def _format_message(location: Location, message: str) -> str:
    return format_cell_prefix(location) + escape_unprintable(message).translate(_ESCAPES)


def _create_fix(fix: Fix) -> object:
    span = fix.edit.location
    replacement = {"deletedRegion": _create_region(span), "insertedContent": {"text": fix.edit.new}}
    return {
        "description": {"text": _format_message(span, fix.message)},
        "artifactChanges": [{"artifactLocation": _create_artifact(span), "replacements": [replacement]}],
    }


def _create_location(span: Location) -> dict[str, object]:
    return {
        "physicalLocation": {
            "artifactLocation": _create_artifact(span),
            "region": _create_region(get_file_region(span)),
        }
    }


def _create_artifact(span: Location) -> object:
    return {"uri": quote(os.fsencode(format_repository_path(span.path)))}


def _create_region(span: Location) -> object:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
