"""Plans the edits of `--fix` in memory, then writes them."""

import errno
import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from shapelint.findings.model import Edit, Fix, Location
from shapelint.ir.loader import UnreadableError
from shapelint.project.disk import Disk, compute_digest, write_atomically
from shapelint.project.result import ProjectResult
from shapelint.syntax.text import EditError, apply_edits

MAX_FIX_ROUNDS = 100


class Change(NamedTuple):
    path: str
    before: bytes
    after: bytes
    fixes: tuple[Fix, ...]


class Plan(NamedTuple):
    changes: list[Change]
    refusals: dict[str, str]  # by path, why a fix could not be applied there


def plan_fixes(
    analyze: Callable[[Disk], ProjectResult],
    overlays: Mapping[str, bytes],
    is_selected: Callable[[Fix], bool],
) -> Plan:
    """Return the changes that result from applying each fix for which `is_selected` holds.

    A fix was validated on its own, so each program gets one per round and is then analyzed again. No line is
    edited twice, so no edit can undo or build on another.
    """
    changes: dict[str, Change] = {}
    refusals: dict[str, str] = {}
    attempted: list[Edit] = []
    for _ in range(MAX_FIX_ROUNDS):
        disk = Disk({**overlays, **{path: change.after for path, change in changes.items()}})
        result = analyze(disk)
        edited_entries: set[int] = set()
        fixes = [
            finding.fix for finding in result.report.findings if finding.fix and is_selected(finding.fix)
        ]
        for fix in sorted(fixes, key=lambda fix: not fix.is_safe):
            path = fix.edit.location.path
            readers = {index for index, digests in enumerate(result.reads) if path in digests}
            if readers & edited_entries or any(_share_line(fix.edit.location, e.location) for e in attempted):
                continue
            attempted.append(fix.edit)
            try:
                data = disk.read(path)
                if {result.reads[index][path] for index in readers} != {compute_digest(data)}:
                    raise _create_changed_error()
                after = apply_edits(path, data, [fix.edit])
            except (OSError, UnreadableError, EditError) as error:
                refusals[path] = str(error.strerror if isinstance(error, OSError) else error)
                continue
            earlier = changes.get(path, Change(path, data, data, ()))
            changes[path] = earlier._replace(after=after, fixes=(*earlier.fixes, fix))
            edited_entries |= readers
        if not edited_entries:
            break
    return Plan(sorted(changes.values()), refusals)


def _share_line(first: Location, second: Location) -> bool:
    is_same_cell = (first.path, first.cell) == (second.path, second.cell)
    return is_same_cell and first.line <= second.end_line and second.line <= first.end_line


def write_change(change: Change) -> None:
    """Write `change.after`. Raise OSError if the file is not writable or no longer holds `change.before`."""
    path = change.path
    if not os.access(path, os.W_OK) and os.path.exists(path):  # a rename would bypass the permission
        raise OSError(errno.EACCES, "it is read-only")
    if Disk().read(path) != change.before:
        raise _create_changed_error()
    write_atomically(path, change.after, like=os.stat(path))


def _create_changed_error() -> OSError:
    return OSError(errno.EAGAIN, "it changed since it was read")
