"""The baseline: accepted findings, identified by their source text and not by line number."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shapelint.findings.model import Finding, Location
from shapelint.project.disk import write_atomically
from shapelint.project.errors import UsageError
from shapelint.project.paths import get_relative_path
from shapelint.project.sources import Sources

_VERSION = 1


class Identity(NamedTuple):
    """A row of the baseline. `path` and `code` are those of the failing operation."""

    path: str
    rule: str
    code: str
    caller_path: str = ""  # "" if no caller is at fault
    caller_code: str = ""

    @property
    def without_caller(self) -> Identity:
        return Identity(self.path, self.rule, self.code)


def identify_finding(finding: Finding, sources: Sources, directory: str) -> Identity:
    """Return an identity that is unchanged when lines are moved, indented or given a comment."""
    operation, caller = finding.operation, finding.caller
    identity = Identity(
        get_relative_path(operation.path, directory), finding.rule, _read_code(operation, sources)
    )
    if caller is None:
        return identity
    return identity._replace(
        caller_path=get_relative_path(caller.path, directory), caller_code=_read_code(caller, sources)
    )


def _read_code(span: Location, sources: Sources) -> str:
    """Return the text of `span` without whitespace."""
    lines = sources.lines(span)
    if lines:
        lines[-1] = lines[-1][: span.end_column - 1]
        lines[0] = lines[0][span.column - 1 :]
    return "".join("".join(lines).split())


def select_new_findings(path: str, findings: Sequence[Finding], sources: Sources) -> list[Finding]:
    """Return the `findings` that the baseline at `path` does not accept. Each row accepts one finding."""
    rows = Counter(_read_rows(path))
    pending = [(finding, identify_finding(finding, sources, os.path.dirname(path))) for finding in findings]
    pending = [(finding, identity) for finding, identity in pending if not _take_row(rows, identity)]
    # A row that names no caller accepts any one caller of its operation.
    return [finding for finding, identity in pending if not _take_row(rows, identity.without_caller)]


def _take_row(rows: Counter[Identity], identity: Identity) -> bool:
    """Remove one `identity` from `rows`, and return whether there was one."""
    is_present = rows[identity] > 0
    rows[identity] -= is_present
    return is_present


def update_baseline(path: str, findings: list[Finding], checked: Iterable[str], sources: Sources) -> None:
    """Write `findings` to `path`. Rows for existing files that are not in `checked` are kept."""
    directory = os.path.dirname(path)
    current = Counter(identify_finding(finding, sources, directory) for finding in findings)
    replaced = {get_relative_path(file, directory) for file in checked}
    kept = Counter(
        row
        for row in (_read_rows(path) if os.path.exists(path) else ())
        if (owner := row.caller_path or row.path) not in replaced
        and os.path.exists(os.path.join(directory, owner))
    )
    kept -= Counter(row.without_caller for row in (current - kept).elements() if row.caller_path)
    rows = [
        {
            field: text
            for field, text in row._asdict().items()
            if text or field not in Identity._field_defaults
        }
        for row in sorted((current | kept).elements())
    ]
    text = json.dumps({"version": _VERSION, "findings": rows}, indent=2) + "\n"
    try:
        write_atomically(os.path.realpath(path), text.encode())
    except OSError as error:
        raise UsageError(f"cannot write the baseline {get_relative_path(path)}: {error.strerror}") from error


def _read_rows(path: str) -> list[Identity]:
    name = get_relative_path(path)
    try:
        with open(path, "rb") as file:
            content = json.load(file)
        if content["version"] != _VERSION:
            raise UsageError(
                f"{name} has format version {content['version']}; this shapelint reads {_VERSION}"
            )
        rows = (Identity._field_defaults | row for row in content["findings"])
        return [Identity(*(str(row[field]) for field in Identity._fields)) for row in rows]
    except FileNotFoundError as error:
        raise UsageError(f"there is no baseline {name}; create it with --update-baseline") from error
    except OSError as error:
        raise UsageError(f"cannot read the baseline {name}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{name} is not a shapelint baseline ({type(error).__name__}: {error})") from error
