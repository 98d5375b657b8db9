"""Which array operations were verified, as plain data."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, NamedTuple

from shapelint.findings.model import Location

type Status = Literal["assumed", "unchecked"]


class Origin(IntEnum):
    """What gave an operation its status. The highest origin of an operation decides that status."""

    NOT_REACHED = 0
    SYNTHETIC_CALL = 1
    REAL_CALL = 2


class UnverifiedOperation(NamedTuple):
    location: Location
    status: Status
    reason: str


class CoverageGroup(NamedTuple):
    """The operations of one file that have one origin. Each is keyed by its packed span."""

    path: str
    origin: Origin
    verified: list[int]
    scalar: list[int]  # arithmetic on plain numbers, which is not counted
    unverified: list[tuple[int, UnverifiedOperation]]


class Coverage(NamedTuple):
    verified_count: int
    unverified: list[UnverifiedOperation]  # in source order

    @property
    def total_count(self) -> int:
        return self.verified_count + len(self.unverified)

    @property
    def percentage(self) -> float:
        """The share of verified operations; 0 if there is no operation."""
        return 100 * self.verified_count / (self.total_count or 1)


def merge_coverage(groups: Iterable[CoverageGroup]) -> Coverage:
    """Give each operation one status.

    An operation has to be verified in every real call. Without a real call, one synthetic call suffices.
    """
    by_path: dict[str, list[CoverageGroup]] = {}
    for group in groups:
        by_path.setdefault(group.path, []).append(group)
    verified_count = 0
    unverified: list[UnverifiedOperation] = []
    for file_groups in by_path.values():
        verified, others = _merge_file(file_groups)
        verified_count += len(verified)
        unverified += others.values()
    return Coverage(verified_count, sorted(unverified, key=_get_sort_key))


def _merge_file(groups: list[CoverageGroup]) -> tuple[set[int], dict[int, UnverifiedOperation]]:
    """Return the keys of one file's verified operations, and its other operations by key."""
    verified: set[int] = set()
    unverified: dict[int, UnverifiedOperation] = {}
    scalar = {key for group in groups for key in group.scalar}
    for origin in reversed(Origin):
        selected = [group for group in groups if group.origin == origin]
        passed = {key for group in selected for key in group.verified} - unverified.keys()
        decided = verified | unverified.keys() | (set() if origin is Origin.REAL_CALL else passed)
        decided |= scalar if origin is Origin.NOT_REACHED else set()
        # The last item of a key wins, so "unchecked" outranks "assumed".
        pending = sorted((item for group in selected for item in group.unverified), key=_get_precedence)
        unverified.update(item for item in pending if item[0] not in decided)
        verified |= passed - unverified.keys()
    return verified, unverified


def _get_precedence(item: tuple[int, UnverifiedOperation]) -> tuple[Status, str]:
    return item[1].status, item[1].reason


def _get_sort_key(operation: UnverifiedOperation) -> tuple[str, int, tuple[int, ...]]:
    return operation.location.path, operation.location.cell or 0, operation.location[2:]
