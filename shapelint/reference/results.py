"""The results of a verification, as plain data."""

from collections.abc import Iterable
from enum import Enum
from typing import Literal, NamedTuple

from shapelint.analysis.merge import get_sort_key
from shapelint.findings.model import Edit, Location
from shapelint.findings.shape_text import format_tuple

type CheckKind = Literal["layer", "operation", "finding", "assignment"]
type Shape = tuple[int, ...]
type LineKey = tuple[str, int, int]  # path, cell or 0, line
type Position = tuple[str, int, int, int]  # the same, and a column


class Verdict(Enum):
    CONFIRMED = "confirmed"
    BREAKS_LAW = "breaks-law"  # a bug in the user's code
    INFERRED_WRONGLY = "inferred-wrongly"  # a bug in shapelint
    NOT_CHECKED = "not-checked"


class Check(NamedTuple):
    verdict: Verdict
    kind: CheckKind
    location: Location
    subject: str  # what was checked
    detail: str  # NumPy's result, or why it was not called
    sizes: tuple[tuple[str, int], ...] = ()  # the value of each symbol
    rule: str = ""  # of the finding that was checked


class Suggestion(NamedTuple):
    """A `# shape:` comment for an assignment."""

    location: Location  # of the target
    name: str
    edit: Edit

    @property
    def comment(self) -> str:
        return self.edit.new.strip()


class RunOutcome(NamedTuple):
    """How the run of a script or notebook ended."""

    status: Literal["finished", "failed", "timed-out", "interrupted"]
    detail: str = ""


class Verification(NamedTuple):
    checks: list[Check]
    network_count: int = 0
    suggestions: tuple[Suggestion, ...] = ()
    outcome: RunOutcome | None = None  # only if the user's code was run

    def select_checks(self, *verdicts: Verdict) -> list[Check]:
        return [check for check in self.checks if check.verdict in verdicts]

    @property
    def contradicted(self) -> list[Check]:
        return self.select_checks(Verdict.BREAKS_LAW, Verdict.INFERRED_WRONGLY)


def get_line_key(location: Location) -> LineKey:
    return location.path, location.cell or 0, location.line


def sort_checks(checks: Iterable[Check]) -> list[Check]:
    """Return `checks` in source order, without duplicates."""
    return sorted(dict.fromkeys(checks), key=lambda check: get_sort_key(check.location))


def format_shape(shape: Iterable[object]) -> str:
    """Format `shape` as a tuple, with `?` for an axis that is None."""
    return format_tuple("?" if axis is None else axis for axis in shape)
