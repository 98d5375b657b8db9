"""The `full` output format: the source of each finding, the origins of its shapes, and its fix."""

from collections.abc import Iterator

from shapelint.findings.model import Finding, Label
from shapelint.findings.results import Report
from shapelint.report.excerpt import Excerpt
from shapelint.report.text import (
    View,
    escape_unprintable,
    format_headline,
    format_line_location,
    format_location,
)

MAX_SHOWN_RELATED = 3  # the most likely causes come first


def render(report: Report, view: View) -> str:
    return "".join(format_finding(finding, view) + "\n\n" for finding in report.findings)


def format_finding(finding: Finding, view: View) -> str:
    return "\n".join(_iterate_lines(finding, view))


def _iterate_lines(finding: Finding, view: View) -> Iterator[str]:
    related = finding.related[:MAX_SHOWN_RELATED]
    spans = [finding.location, *(label.location for label in related)]
    spans += [finding.fix.edit.location] if finding.fix else []
    gutter = max(2, *(len(str(span.end_line)) for span in spans))

    yield format_headline(finding, view)
    context = f", {escape_unprintable(finding.context)}" if finding.context else ""
    yield f"{' ' * gutter}{view.apply_style('gutter', '-->')} {format_location(finding.location)}{context}"
    excerpt = Excerpt(view, gutter, "-" if finding.operands else "^", finding.severity)
    yield from excerpt.draw(finding.location, finding.operands or [Label(finding.location, "")])

    for label in related:
        heading = f"{' ' * gutter}{view.apply_style('gutter', ':::')} {format_line_location(label.location)}"
        rows = list(Excerpt(view, gutter, "^", "shape").draw(label.location, [label]))
        yield heading if rows else f"{heading}: {escape_unprintable(label.message)}"
        yield from rows

    if finding.help:
        yield f"{view.apply_style('help', 'help')}: {escape_unprintable(finding.help)}"
    if fix := finding.fix:
        kind = view.apply_style("help", "fix" if fix.is_safe else "unsafe fix")
        yield f"{kind}: {escape_unprintable(fix.message)}, at {format_line_location(fix.edit.location)}"
        yield from excerpt.draw_edit(fix.edit)
