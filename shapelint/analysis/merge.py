"""Merges the results of many entry files into one report."""

from collections.abc import Iterable, Iterator

from shapelint.findings.coverage import merge_coverage
from shapelint.findings.model import Finding, Location
from shapelint.findings.results import EntryPointResult, FileResult, Report, ShapeRow
from shapelint.findings.shape_text import format_shapes


def merge_results(results: Iterable[FileResult]) -> Report:
    ordered = sorted(results, key=lambda result: result.path)
    # A real call of a function, in any file, supersedes the synthetic call of it.
    called = {key for result in ordered for key in result.called}
    entry_points = [
        entry_point
        for result in ordered
        for entry_point in result.entry_points
        if entry_point.driver not in called
    ]
    networks = dict.fromkeys(network for entry_point in entry_points for network in entry_point.networks)
    findings = _deduplicate_findings(_drop_explained_counterexamples(entry_points))
    return Report(
        findings=list(_restrict_fixes(findings, ordered)),
        shapes=_merge_shapes(entry_points),
        networks=sorted(networks, key=lambda network: get_sort_key(network.location)),
        models=list(dict.fromkeys(model for entry_point in entry_points for model in entry_point.models)),
        files=len(ordered),
        coverage=merge_coverage(group for result in ordered for group in result.coverage),
        budget_exhaustion_count=len(
            {location for result in ordered for location in result.budget_exhaustions}
        ),
    )


def get_sort_key(location: Location) -> tuple[str, int, int, int]:
    """Return the start of `location` as a sort key."""
    return location.path, location.cell or 0, location.line, location.column


def sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (get_sort_key(finding.location), finding.rule))


def _drop_explained_counterexamples(results: list[EntryPointResult]) -> list[EntryPointResult]:
    """Remove the counterexamples that share a line with another finding, which has the same cause."""

    def get_lines(finding: Finding) -> set[object]:
        spans = (finding.location, *(label.location for label in finding.related))
        return {(span.path, span.cell, span.line) for span in spans}

    others = (
        f for result in results for f in result.findings if not f.counterexample and f.severity != "note"
    )
    lines = {line for finding in others for line in get_lines(finding)}
    return [
        result._replace(
            findings=tuple(
                f for f in result.findings if not f.counterexample or lines.isdisjoint(get_lines(f))
            )
        )
        for result in results
    ]


def _restrict_fixes(findings: list[Finding], results: list[FileResult]) -> Iterator[Finding]:
    """Mark as unsafe each fix in a function that another script calls without needing the fix."""
    needed_edits = [
        {
            finding.fix.edit
            for entry_point in result.entry_points
            for finding in entry_point.findings
            if finding.fix
        }
        for result in results
    ]
    for finding in findings:
        if (fix := finding.fix) and fix.is_safe and fix.function:
            pairs = zip(results, needed_edits, strict=True)
            if any(fix.function in result.called and fix.edit not in edits for result, edits in pairs):
                finding = finding._replace(fix=fix._replace(is_safe=False))
        yield finding


def _deduplicate_findings(entry_points: list[EntryPointResult]) -> list[Finding]:
    """Return one finding for each span and faulty caller. Callers that share a span become the location."""
    groups: dict[object, dict[Location | None, Finding]] = {}
    for entry_point in entry_points:
        for finding in entry_point.findings:
            note_rule = finding.rule if finding.severity == "note" else None
            groups.setdefault((get_sort_key(finding.location), note_rule), {}).setdefault(
                finding.caller, finding
            )
    return sort_findings(
        finding.move_to_call(caller) if caller and len(group) > 1 else finding
        for group in groups.values()
        for caller, finding in group.items()
    )


def _merge_shapes(entry_points: list[EntryPointResult]) -> list[ShapeRow]:
    groups: dict[object, list[ShapeRow]] = {}
    for entry_point in entry_points:
        for row in entry_point.shapes:
            groups.setdefault((get_sort_key(row.location), row.name), []).append(row)
    return sorted(
        map(merge_shape_rows, groups.values()), key=lambda row: (get_sort_key(row.location), row.name)
    )


def merge_shape_rows(rows: list[ShapeRow]) -> ShapeRow:
    explained = next((row for row in rows if row.reason), rows[0])
    descriptions = tuple(dict.fromkeys(shape for row in rows for shape in row.descriptions))
    return explained._replace(
        shapes=tuple(dict.fromkeys(shape for row in rows for shape in row.shapes)),
        text=format_shapes(descriptions) or explained.text,
        descriptions=descriptions,
    )
