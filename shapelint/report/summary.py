"""What a run found, and how much it could check."""

from collections import Counter

from shapelint.findings.coverage import Coverage
from shapelint.findings.results import Report
from shapelint.report.json_rows import format_json_array
from shapelint.report.text import View, format_count


def format_summary(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    found = ", ".join(
        format_count(counts[kind], kind) for kind in ("error", "warning", "note") if counts[kind]
    )
    text = f"{f'Found {found}' if found else 'No findings'} in {format_count(report.files, 'file')}. "
    text += _describe_coverage(report.coverage)
    if report.budget_exhaustion_count:
        text += f"; {format_count(report.budget_exhaustion_count, 'run')} stopped at the step limit"
    return text + "."


def _describe_coverage(coverage: Coverage) -> str:
    total = format_count(coverage.total_count, "array operation")
    if not coverage.unverified:
        return f"Verified {total}"
    counts = Counter(operation.status for operation in coverage.unverified)
    others = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    return f"Verified {coverage.verified_count:,} of {total} ({int(coverage.percentage)}%); {others}"


def render_statistics(report: Report, view: View) -> str:
    return "".join(
        f"{count:>5}  {view.apply_style(severity, f'{severity:<7}')}  {rule}\n"
        for (rule, severity), count in _count_by_rule(report)
    )


def render_statistics_json(report: Report, view: View) -> str:
    return format_json_array(
        {"rule": rule, "severity": kind, "count": count} for (rule, kind), count in _count_by_rule(report)
    )


def _count_by_rule(report: Report) -> list[tuple[tuple[str, str], int]]:
    pairs: list[tuple[str, str]] = sorted((finding.rule, finding.severity) for finding in report.findings)
    return Counter(pairs).most_common()
