"""The list of array operations that were not verified."""

from shapelint.findings.coverage import Coverage
from shapelint.report.json_rows import encode_location, format_json_array
from shapelint.report.text import escape_unprintable, format_location


def render_text(coverage: Coverage) -> str:
    return "".join(
        f"{format_location(location)}: {status}: {escape_unprintable(reason)}\n"
        for location, status, reason in coverage.unverified
    )


def render_json(coverage: Coverage) -> str:
    return format_json_array(
        {**encode_location(location), "status": status, "reason": reason}
        for location, status, reason in coverage.unverified
    )
