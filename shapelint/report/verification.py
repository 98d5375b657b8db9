"""The output of `shapelint verify`."""

import json
from collections import Counter
from collections.abc import Iterator

from shapelint.findings.model import Label, Location
from shapelint.reference.results import Check, CheckKind, Suggestion, Verdict, Verification
from shapelint.report.excerpt import Excerpt
from shapelint.report.json_rows import encode_location
from shapelint.report.text import (
    View,
    escape_unprintable,
    format_count,
    format_line_location,
    format_location,
)

_CONTRADICTION_TITLES = {
    Verdict.BREAKS_LAW: "your code breaks a law",
    Verdict.INFERRED_WRONGLY: "shapelint inferred wrongly",
}
_KIND_NOUNS: dict[CheckKind, str] = {
    "layer": "layer value",
    "operation": "operation",
    "finding": "finding",
    "assignment": "assigned shape",
}
_MAX_REASONS = 3
_MAX_CHECKS_PER_LOCATION = 4


def render(verification: Verification, view: View, verbose: bool) -> str:
    blocks = []
    if verbose:
        blocks.append(
            [
                _format_check(check)
                for check in verification.checks
                if check.verdict not in _CONTRADICTION_TITLES
            ]
        )
    for verdict in _CONTRADICTION_TITLES:
        by_location: dict[Location, list[Check]] = {}
        for check in verification.select_checks(verdict):
            by_location.setdefault(check.location, []).append(check)
        blocks += (list(_format_contradiction(checks, view)) for checks in by_location.values())
    if verification.suggestions:
        advice = (
            f"{view.apply_style('help', 'help')}: these comments would give `check` the shapes of loaded data"
        )
        blocks.append([advice, *map(_format_suggestion, verification.suggestions)])
    return "".join("\n".join(block) + "\n\n" for block in blocks if block)


def _format_check(check: Check) -> str:
    text = f"{check.verdict.value.replace('-', ' ')}: {check.subject}: {check.detail}{_format_sizes(check)}"
    return f"{format_line_location(check.location)}: {escape_unprintable(text)}"


def _format_sizes(check: Check) -> str:
    return f", with {', '.join(f'{name} = {value}' for name, value in check.sizes)}" if check.sizes else ""


def _format_contradiction(checks: list[Check], view: View) -> Iterator[str]:
    first = checks[0]
    style = "error" if first.verdict is Verdict.BREAKS_LAW else "warning"
    title = _CONTRADICTION_TITLES[first.verdict] + (f" [{first.rule}]" if first.rule else "")
    gutter = len(str(first.location.end_line))
    yield view.apply_style(style, title)
    yield f"{' ' * gutter}{view.apply_style('gutter', '-->')} {format_location(first.location)}"
    spans = [Label(first.location, "")] if first.location[2:4] != first.location[4:] else []
    yield from Excerpt(view, gutter, "^", style).draw(first.location, spans)
    prefix = view.apply_style("gutter", " " * gutter + " =")
    for check in checks[:_MAX_CHECKS_PER_LOCATION]:
        yield f"{prefix} {escape_unprintable(f'{check.subject}{_format_sizes(check)}: {check.detail}')}"
    if len(checks) > _MAX_CHECKS_PER_LOCATION:
        yield f"{prefix} and {len(checks) - _MAX_CHECKS_PER_LOCATION:,} more"


def _format_suggestion(suggestion: Suggestion) -> str:
    advice = f"end the assignment to {' '.join(suggestion.name.split())} with:  {suggestion.comment}"
    return f"{format_line_location(suggestion.location)}: {escape_unprintable(advice)}"


def render_summary(verification: Verification) -> str:
    lines = [f"The script {escape_unprintable(verification.outcome.detail)}."] if verification.outcome else []
    confirmed, skipped = (
        verification.select_checks(Verdict.CONFIRMED),
        verification.select_checks(Verdict.NOT_CHECKED),
    )
    if not verification.checks:
        missing = (
            "the run assigned no array" if verification.outcome else "found no network and no array operation"
        )
        lines.append(f"Nothing to verify: {missing}.")
        return "\n".join(lines) + "\n"
    if not confirmed and not verification.contradicted:
        lines.append("Nothing could be verified.")
    totals = {"confirmed": confirmed, "contradicted": verification.contradicted, "not checked": skipped}
    lines.append(", ".join(f"{len(checks):,} {name}" for name, checks in totals.items()) + ".")
    kinds = Counter(check.kind for check in confirmed)
    if counts := [format_count(kinds[kind], noun) for kind, noun in _KIND_NOUNS.items() if kinds[kind]]:
        counts[0] += f" in {format_count(verification.network_count, 'network')}" if kinds["layer"] else ""
        lines.append(f"  confirmed: {', '.join(counts)}")
    if verification.contradicted:
        faults = (
            f"{title} ({len(verification.select_checks(verdict)):,})"
            for verdict, title in _CONTRADICTION_TITLES.items()
        )
        lines.append(f"  contradicted: {', '.join(faults)}")
    if reasons := Counter(check.detail for check in skipped).most_common():
        shown = [f"{escape_unprintable(reason)} ({count:,})" for reason, count in reasons[:_MAX_REASONS]]
        rest = sum(count for _, count in reasons[_MAX_REASONS:])
        lines.append(f"  not checked: {'; '.join(shown)}{f'; other reasons ({rest:,})' if rest else ''}")
    return "\n".join(lines) + "\n"


def render_json(verification: Verification) -> str:
    content = {
        "confirmed": len(verification.select_checks(Verdict.CONFIRMED)),
        "contradicted": len(verification.contradicted),
        "breaks_law": len(verification.select_checks(Verdict.BREAKS_LAW)),
        "inferred_wrongly": len(verification.select_checks(Verdict.INFERRED_WRONGLY)),
        "not_checked": len(verification.select_checks(Verdict.NOT_CHECKED)),
        "networks": verification.network_count,
        "checks": [_create_check_row(check) for check in verification.checks],
        "suggestions": [
            {**encode_location(suggestion.location), "name": suggestion.name, "comment": suggestion.comment}
            for suggestion in verification.suggestions
        ],
        "run": verification.outcome
        and {"ending": verification.outcome.status, "detail": verification.outcome.detail},
    }
    return json.dumps(content) + "\n"


def _create_check_row(check: Check) -> object:
    return {
        "verdict": check.verdict.value,
        "kind": check.kind,
        **encode_location(check.location),
        "subject": check.subject,
        "detail": check.detail,
        "sizes": dict(check.sizes),
        "rule": check.rule or None,
    }
