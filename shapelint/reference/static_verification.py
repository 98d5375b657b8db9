"""Verifies files without running them: compares the analysis of each with NumPy."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.merge import get_sort_key, merge_results
from shapelint.analysis.trace import TraceRecorder
from shapelint.findings.model import Finding, Label
from shapelint.findings.results import FileResult, NetworkTable
from shapelint.ir.loader import UnreadableError
from shapelint.project.config import Configuration
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.file_analyzer import FileAnalyzer, collect_directives, run_guarded
from shapelint.project.loader import ProjectLoader, TreeCache
from shapelint.project.scheduling import map_entries
from shapelint.project.suppression import Suppressions
from shapelint.reference import tables
from shapelint.reference.replay import replay_trace
from shapelint.reference.results import Check, LineKey, Verdict, Verification, get_line_key, sort_checks


class FileError(NamedTuple):
    """Why a file was not verified."""

    path: str
    message: str
    detail: str = ""  # the traceback of an internal error


class _FileVerification(NamedTuple):
    result: FileResult
    checks: list[Check]
    directives: list[Label]


class _FileVerifier(FileAnalyzer):
    def verify(self, entry: Entry) -> bytes | str:
        """Return a pickled _FileVerification or FileError for the parent process, or a traceback."""
        return run_guarded(lambda: pickle.dumps(self._verify_file(entry)))

    def _verify_file(self, entry: Entry) -> _FileVerification | FileError:
        loader = ProjectLoader(entry, self._disk, self._trees)
        try:
            loader.load(entry.path)
        except UnreadableError as error:
            return FileError(entry.path, str(error))
        recorder = TraceRecorder()
        result = analyze_file(entry.path, loader, shapes=True, observer=recorder)
        return _FileVerification(
            result, list(dict.fromkeys(replay_trace(recorder.trace))), collect_directives(result, loader)
        )


def verify_files(
    entries: Sequence[Entry],
    config: Configuration,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done_count, total_count: None,
) -> tuple[Verification, list[FileError]]:
    """Return the verification of `entries`, and an error for each file that could not be verified."""
    disk = Disk()
    verifications, errors = [], []
    responses = map_entries(_FileVerifier(disk, TreeCache(), True).verify, entries, disk, jobs)
    for done_count, (entry, response) in enumerate(responses, 1):
        if isinstance(response, str):
            errors.append(FileError(entry.path, "internal error", response))
        elif isinstance(result := pickle.loads(response), FileError):
            errors.append(result)
        else:
            verifications.append(result)
        progress(done_count, len(entries))
    verifications.sort(key=lambda verification: verification.result.path)
    return _combine_results(verifications, config), sorted(errors)


def _combine_results(verifications: list[_FileVerification], config: Configuration) -> Verification:
    report = merge_results(verification.result for verification in verifications)
    suppressions = Suppressions(label for verification in verifications for label in verification.directives)
    reported, suppressed = list[Finding](), list[Finding]()
    for finding in report.findings:
        if finding.severity != "note":
            paths = (span.path for span in finding.suppression_spans)
            is_enabled = all(
                finding.rule in config.get_file_settings(path).get_enabled_rules(path) for path in paths
            )
            (reported if is_enabled and not suppressions.suppress_finding(finding) else suppressed).append(
                finding
            )
    replayed = [check for verification in verifications for check in verification.checks]
    checks = list(_match_findings(replayed, reported))
    suppressed_lines = {get_line_key(finding.operation) for finding in suppressed}
    checks += list(_check_networks(report.networks, checks, reported, suppressed_lines))
    return Verification(sort_checks(checks), len(report.networks))


def _match_findings(replayed: list[Check], findings: list[Finding]) -> Iterator[Check]:
    """Yield the checks in `replayed`, and one for each of `findings` that no replay covers."""
    by_position = {get_sort_key(finding.operation): finding for finding in findings}
    for check in replayed:
        # A failure that `check` does not report was inferred correctly, but is no contradiction.
        is_unreported = (
            check.verdict is Verdict.BREAKS_LAW and get_sort_key(check.location) not in by_position
        )
        yield check._replace(verdict=Verdict.CONFIRMED) if is_unreported else check
    replayed_positions = {get_sort_key(check.location) for check in replayed if check.rule}
    for position, finding in by_position.items():
        if position not in replayed_positions:
            detail = "it is not an operation that raises"
            yield Check(
                Verdict.NOT_CHECKED, "finding", finding.location, finding.message, detail, (), finding.rule
            )


def _check_networks(
    networks: Iterable[NetworkTable],
    replayed: list[Check],
    findings: list[Finding],
    suppressed_lines: set[LineKey],
) -> Iterator[Check]:
    """Yield the checks of each layer value. One that follows from a known failure is not a second one."""

    def select_lines(verdict: Verdict) -> set[LineKey]:
        return {get_line_key(check.location) for check in replayed if check.verdict is verdict}

    wrongly_inferred_lines = select_lines(Verdict.INFERRED_WRONGLY)
    failing_lines = select_lines(Verdict.BREAKS_LAW) | suppressed_lines
    faulty_paths = {span.path for finding in findings for span in finding.suppression_spans}
    for network in networks:
        for check in tables.check_network_table(network, wrongly_inferred_lines):
            if check.verdict is Verdict.BREAKS_LAW and get_line_key(check.location) in suppressed_lines:
                yield check._replace(verdict=Verdict.NOT_CHECKED, detail="the finding there is ignored")
            elif check.verdict is Verdict.BREAKS_LAW and get_line_key(network.location) in failing_lines:
                yield check._replace(verdict=Verdict.NOT_CHECKED, detail="it follows an operation that fails")
            elif check.verdict is Verdict.BREAKS_LAW and faulty_paths.isdisjoint(
                {check.location.path, network.location.path}
            ):
                # Without a finding to corroborate it, the likelier cause is code that only resembles a layer.
                yield check._replace(
                    verdict=Verdict.NOT_CHECKED, detail=f"its role is in doubt: {check.detail}"
                )
            else:
                yield check
