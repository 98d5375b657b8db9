"""Hashes by which a CI system matches a finding between runs."""

from collections import Counter
from collections.abc import Iterable, Iterator

from shapelint.findings.model import Finding
from shapelint.project.baseline import Identity, identify_finding
from shapelint.project.disk import compute_digest
from shapelint.project.sources import Sources
from shapelint.report.repository_paths import find_report_root


def add_fingerprints(findings: Iterable[Finding], sources: Sources) -> Iterator[tuple[Finding, str]]:
    """Pair each finding with a unique hash. CI systems merge equal hashes, so duplicates are numbered."""
    seen: Counter[Identity] = Counter()
    for finding in findings:
        identity = identify_finding(finding, sources, find_report_root(finding.location.path))
        seen[identity] += 1
        yield finding, compute_digest(ascii((identity, seen[identity])).encode())[:32]
