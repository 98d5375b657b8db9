"""`# shapelint: ignore[rule]` and `# shapelint: ignore-file[rule]` comments."""

import re
from collections.abc import Iterable, Iterator

from shapelint.findings.model import Finding, Label, Location
from shapelint.project.errors import describe_unknown_name
from shapelint.rules.catalogue import RULE_NAMES

_DIRECTIVE = r"#\s*shapelint:\s*(?:(ignore(?:-file)?)(?![\w-])\s*(?:\[([^\]]*)\]|(?!\s*[\[(:=])))?"
_EVERY_RULE = "*"


class _IgnoreComment:
    def __init__(self, location: Location, kind: str | None, names: str | None) -> None:
        self.location, self.kind = location, kind
        self.rules = [_EVERY_RULE] if names is None else names.replace(",", " ").split()
        self.used: set[str] = set()

    def covers_span(self, span: Location) -> bool:
        is_on_span = self.location.cell == span.cell and span.line <= self.location.line <= span.end_line
        return self.kind == "ignore-file" or (self.kind == "ignore" and is_on_span)

    def iterate_problems(self, enabled: frozenset[str]) -> Iterator[str]:
        if self.kind is None or not self.rules:
            yield "this comment has no effect: write `ignore[rule]` or `ignore-file[rule]` after `shapelint:`"
            return
        for rule in self.rules:
            if rule in self.used or rule == "unused-ignore":
                continue
            if rule == _EVERY_RULE:
                yield "there is no finding to ignore here"
            elif rule not in RULE_NAMES:
                yield describe_unknown_name("rule", rule, RULE_NAMES)
            elif rule in enabled:
                yield f"there is no `{rule}` finding to ignore here"


class Suppressions:
    def __init__(self, comments: Iterable[Label]) -> None:
        self._by_path: dict[str, list[_IgnoreComment]] = {}
        for location, text in dict.fromkeys(comments):
            for match in re.finditer(_DIRECTIVE, text):
                directive_location = location._replace(column=location.column + match.start())
                self._by_path.setdefault(location.path, []).append(
                    _IgnoreComment(directive_location, match[1], match[2])
                )

    def suppress_finding(self, finding: Finding) -> bool:
        """Return whether a comment suppresses `finding`, and mark each such comment as used."""
        # A bare `ignore` must not hide the note that says it is unused.
        names = {finding.rule} if finding.rule == "unused-ignore" else {finding.rule, _EVERY_RULE}
        is_suppressed = False
        for span in finding.suppression_spans:
            for ignore in self._by_path.get(span.path, ()):
                if ignore.covers_span(span) and not names.isdisjoint(ignore.rules):
                    ignore.used |= names
                    is_suppressed = True
        return is_suppressed

    def report_unused(self, path: str, enabled: frozenset[str]) -> list[Finding]:
        """Return a note for each comment in `path` that has suppressed no finding of an `enabled` rule."""
        notes = [
            Finding("unused-ignore", "note", problem, ignore.location)
            for ignore in self._by_path.get(path, ())
            for problem in ignore.iterate_problems(enabled)
        ]
        return [note for note in notes if not self.suppress_finding(note)]
