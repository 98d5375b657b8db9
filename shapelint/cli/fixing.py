"""`check --diff` and `check --fix`. Each method returns lines for the summary."""

import os
import sys
from collections.abc import Callable, Iterable

from shapelint.cli.invocation import Invocation
from shapelint.cli.terminal import print_error, write_output
from shapelint.findings.model import Finding, Fix
from shapelint.project.disk import Disk
from shapelint.project.result import ProjectResult
from shapelint.report.text import escape_unprintable, format_count, format_line_location, format_path
lazy from shapelint.project.fixes import Change, Plan, plan_fixes, write_change
lazy from shapelint.report import diff


class Fixer:
    def __init__(self, invocation: Invocation, allows_unsafe: bool) -> None:
        self._invocation, self._allows_unsafe = invocation, allows_unsafe
        self._checked_paths = {entry.path for entry in invocation.entries}

    def show_diff(self, analyze: Callable[[Disk], ProjectResult]) -> list[str]:
        changes, refusals = self._plan_edits(analyze)
        self._invocation.emit(diff.render(changes, self._invocation.view()).encode(errors="surrogateescape"))
        _print_refusals(refusals)
        return [f"The diff makes {_format_counts(changes)}."]

    def apply_fixes(self, analyze: Callable[[Disk], ProjectResult]) -> list[str]:
        planned, refusals = self._plan_edits(analyze)
        overlays, written = self._invocation.overlays, []
        for change in planned:
            try:
                if change.path in overlays:
                    overlays[change.path] = change.after
                else:
                    write_change(change)
                written.append(change)
            except OSError as error:
                refusals[change.path] = str(error.strerror)
        for source in overlays.values():  # standard input is written to stdout, fixed or not
            write_output(source)
            self._invocation.stream = sys.stderr
        _print_refusals(refusals)
        edits = [
            f"  {format_line_location(fix.edit.location)}: {escape_unprintable(fix.message)}"
            for change in written
            for fix in change.fixes
        ]
        return [f"Made {_format_counts(written)}{':' if edits else '.'}", *edits]

    def format_hints(self, findings: Iterable[Finding], *, is_fixing: bool) -> list[str]:
        """Return lines that count the distinct edits of `findings` which this run has not applied."""
        fixes = [finding.fix for finding in findings if finding.fix and self._is_writable(finding.fix)]
        selected = {fix.edit for fix in fixes if self._is_allowed(fix)}
        suggested = {fix.edit for fix in fixes} - selected
        hints = (
            [f"--fix would make {format_count(len(selected), 'edit')}."] if selected and not is_fixing else []
        )
        if suggested:
            hints.append(f"--diff --unsafe-fixes shows {format_count(len(suggested), 'suggested edit')}.")
        return hints

    def _plan_edits(self, analyze: Callable[[Disk], ProjectResult]) -> Plan:
        refusals = {}

        def is_selected(fix: Fix) -> bool:
            path = fix.edit.location.path
            if self._is_allowed(fix) and path in self._checked_paths and self._links_to_unchecked_file(path):
                refusals[path] = "it is a symbolic link to a file that was not checked"
            return self._is_allowed(fix) and self._is_writable(fix)

        plan = plan_fixes(analyze, self._invocation.overlays, is_selected)
        return plan._replace(refusals=plan.refusals | refusals)

    def _is_allowed(self, fix: Fix) -> bool:
        return fix.is_safe or self._allows_unsafe

    def _is_writable(self, fix: Fix) -> bool:
        """Return False for a file that was only imported, and for a link: its target is fixed if checked."""
        path = fix.edit.location.path
        return path in self._checked_paths and not self._is_link(path)

    def _is_link(self, path: str) -> bool:
        return path not in self._invocation.overlays and os.path.islink(path)

    def _links_to_unchecked_file(self, path: str) -> bool:
        targets = (os.path.realpath(other) for other in self._checked_paths if not os.path.islink(other))
        return self._is_link(path) and os.path.realpath(path) not in targets


def _print_refusals(refusals: dict[str, str]) -> None:
    for path, reason in sorted(refusals.items()):
        print_error(f"did not fix {format_path(path)}: {reason}")


def _format_counts(changes: list[Change]) -> str:
    count = sum(len(change.fixes) for change in changes)
    return f"{format_count(count, 'edit')} in {format_count(len(changes), 'file')}"
