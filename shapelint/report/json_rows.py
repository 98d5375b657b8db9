"""The JSON of `check` and of `show`. Keys may be added, but none is renamed or dropped."""

import json
from collections.abc import Iterable

from shapelint.findings.model import Finding, Fix, Label, Location
from shapelint.findings.results import Report, ShapeRow
from shapelint.project.paths import get_relative_path
from shapelint.report.text import View


def render(report: Report, view: View) -> str:
    return format_json_array(map(_encode_finding, report.findings))


def render_shapes(report: Report, view: View) -> str:
    return format_json_array(map(_encode_shape_row, report.shapes))


def format_json_array(rows: Iterable[object]) -> str:
    """Return `rows` as a JSON array with one row per line."""
    return "[" + ",\n ".join(map(json.dumps, rows)) + "]\n"


def encode_location(location: Location) -> dict[str, object]:
    return {**location._asdict(), "path": get_relative_path(location.path)}


def _encode_labels(labels: Iterable[Label]) -> list[object]:
    return [{**encode_location(label.location), "message": label.message} for label in labels]


def _encode_fix(fix: Fix) -> object:
    edit = {**encode_location(fix.edit.location), "old": fix.edit.old, "new": fix.edit.new}
    return {"message": fix.message, "unrivalled": fix.is_safe, **edit}


def _encode_finding(finding: Finding) -> object:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        **encode_location(finding.location),
        "caller": finding.caller and encode_location(finding.caller),
        "related": _encode_labels(finding.related),
        "fix": finding.fix and _encode_fix(finding.fix),
        "operands": _encode_labels(finding.operands),
        "context": finding.context,
        "help": finding.help,
    }


def _encode_shape_row(row: ShapeRow) -> object:
    return {
        "path": get_relative_path(row.location.path),
        "cell": row.location.cell,
        "line": row.line,
        "name": row.name,
        "shapes": row.shapes,
        "text": row.text,
        "reason": row.reason or None,
        "unlock": row.unlock and encode_location(row.unlock),
    }
