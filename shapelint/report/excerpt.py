"""Source lines with labelled spans underlined."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shapelint.findings.model import Edit, Label, Location
from shapelint.report.text import View, escape_unprintable, format_source_line, measure_width, pad_to_width

MAX_SPAN_LINES = 6  # lines that are shown of a longer span
MAX_LINE_LENGTH = 200
LEADING_CONTEXT = 40  # characters kept before the first mark in a long line


class _Mark(NamedTuple):
    start: int  # in terminal columns
    end: int
    message: str


class Excerpt(NamedTuple):
    view: View
    gutter: int
    stroke: str
    style: str

    def draw(self, span: Location, labels: Sequence[Label]) -> Iterator[str]:
        numbers = {label.location.line for label in labels}
        numbers.update(range(span.line, min(span.end_line, span.line + MAX_SPAN_LINES - 1) + 1))
        for number in sorted(numbers):
            line = self.view.sources.line(span.path, span.cell, number)
            if line is None:
                continue
            text, marks = _layout_line(line, [label for label in labels if label.location.line == number])
            yield self._format_row(str(number), text)
            overlapping = any(left.end > right.start for left, right in pairwise(marks))
            for group in [[mark] for mark in marks] if overlapping or not marks else [marks]:
                yield from (
                    self._format_row("", self.view.apply_style(self.style, row))
                    for row in self._draw_underline(group)
                )

    def draw_edit(self, edit: Edit) -> Iterator[str]:
        """Yield the lines that `edit` changes, with the edit applied."""
        span = edit.location
        if lines := self.view.sources.lines(span):
            text = lines[0][: span.column - 1] + edit.new + lines[-1][span.end_column - 1 :]
            for number, line in enumerate(text.split("\n"), span.line):
                if line not in lines:
                    visible_text, _ = _layout_line(line, [Label(span, "")] if number == span.line else [])
                    yield self._format_row(str(number), self.view.apply_style("added", visible_text), "+")

    def _format_row(self, number: str, text: str, bar: str = "|") -> str:
        return f"{self.view.apply_style('gutter', f'{number:>{self.gutter}} {bar}')} {text}".rstrip()

    def _draw_underline(self, marks: list[_Mark]) -> Iterator[str]:
        """Yield the underline with the last label after it, then each other label, from right to left."""
        underline = ""
        for mark in marks:
            underline = pad_to_width(underline, mark.start) + self.stroke * (mark.end - mark.start)
        yield f"{underline} {marks[-1].message}".rstrip()
        pending = [mark for mark in marks[:-1] if mark.message]
        while pending:
            last, row = pending.pop(), ""
            for mark in pending:
                row = pad_to_width(row, mark.start) + "|"
            yield pad_to_width(row, last.start) + last.message


def _layout_line(line: str, labels: list[Label]) -> tuple[str, list[_Mark]]:
    first, last = 0, len(line)
    if last > MAX_LINE_LENGTH:
        first = max(0, min((label.location.column for label in labels), default=0) - LEADING_CONTEXT)
        last = min(last, first + MAX_LINE_LENGTH)
    ellipsis = "..." if first else ""

    def get_column(offset: int) -> int:
        return len(ellipsis) + measure_width(format_source_line(line[first : min(offset, last)]))

    marks = []
    for span, message in labels:
        start = get_column(span.column - 1)
        end = get_column(span.end_column - 1 if span.end_line == span.line else len(line.rstrip()))
        marks.append(_Mark(start, max(end, start + 1), escape_unprintable(message)))
    return ellipsis + format_source_line(line[first:last]) + ("..." if last < len(line) else ""), sorted(
        marks
    )
