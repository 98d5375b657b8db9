"""Compares the inferred shapes and the findings with the recording of a real run."""

from collections.abc import Collection, Iterable, Iterator

from shapelint.analysis.merge import get_sort_key
from shapelint.findings.model import Finding, Location
from shapelint.findings.results import FileResult, ShapeRow, ShownShape
from shapelint.reference.child_process import Crash, Recording, ShapeObservation
from shapelint.reference.numpy_errors import is_shape_crash
from shapelint.reference.results import Check, Position, Shape, Verdict, format_shape

_NO_SHAPE = "no shape was inferred"


def compare_with_run(result: FileResult, recording: Recording, declared: Collection[Position]) -> list[Check]:
    """`declared` has the assignment targets that have a `# shape:` comment."""
    findings = [finding for entry in result.entry_points if not entry.driver for finding in entry.findings]
    return [
        *_check_assignments(result, recording.observations, declared),
        *_check_findings(findings, recording.crash),
    ]


def matches_shape(inferred: tuple[int | str | None, ...], actual: Shape) -> bool:
    """Whether `actual` is an instance of `inferred`, where each symbol stands for one size."""
    if "..." in inferred:
        index = inferred.index("...")
        inferred = (*inferred[:index], *[None] * (len(actual) - len(inferred) + 1), *inferred[index + 1 :])
    if len(inferred) != len(actual):
        return False
    values: dict[str, int] = {}
    return all(
        axis is None or size == (values.setdefault(axis, size) if isinstance(axis, str) else axis)
        for axis, size in zip(inferred, actual, strict=True)
    )


def _check_assignments(
    result: FileResult, observations: list[ShapeObservation], declared: Collection[Position]
) -> Iterator[Check]:
    script_rows: dict[Position, list[ShapeRow]] = {}
    synthetic_rows: dict[Position, list[ShapeRow]] = {}
    for entry in result.entry_points:
        for row in entry.shapes:
            (synthetic_rows if entry.driver else script_rows).setdefault(
                get_sort_key(row.location), []
            ).append(row)
    rows = synthetic_rows | script_rows

    unreliable_reason = "the analysis ran out of budget" if result.budget_exhaustions else ""
    for observation in observations:
        position = get_sort_key(observation.location)
        if position not in rows:
            # Scalars and array elements are assigned too, and have no row.
            if observation.shape and observation.name.isidentifier():
                yield _create_check(observation, Verdict.NOT_CHECKED, _NO_SHAPE)
            continue
        inferred = [shape for row in rows[position] for shape in row.shapes]
        check = _compare_shape(observation, inferred, position in declared)
        if check.verdict in (Verdict.INFERRED_WRONGLY, Verdict.BREAKS_LAW):
            if position not in script_rows:
                check = _create_check(observation, Verdict.NOT_CHECKED, "the inference assumed the arguments")
            elif unreliable_reason:
                check = _create_check(observation, Verdict.NOT_CHECKED, unreliable_reason)
            elif check.verdict is Verdict.BREAKS_LAW:
                unreliable_reason = "it follows a violated shape annotation"
        yield check

    observed = {get_sort_key(observation.location) for observation in observations}
    for position, (row, *_) in script_rows.items():
        if position not in observed and any(row.shapes):
            yield Check(
                Verdict.NOT_CHECKED, "assignment", row.location, row.name, "the run recorded no array there"
            )


def _create_check(observation: ShapeObservation, verdict: Verdict, detail: str) -> Check:
    return Check(verdict, "assignment", observation.location, observation.name, detail)


def _compare_shape(observation: ShapeObservation, inferred: list[ShownShape], is_declared: bool) -> Check:
    known = [shape for shape in dict.fromkeys(inferred) if shape is not None and shape != ("...",)]
    actual = format_shape(observation.shape)
    if any(matches_shape(shape, observation.shape) for shape in known):
        return _create_check(observation, Verdict.CONFIRMED, actual)
    if not known or None in inferred or ("...",) in inferred:
        return _create_check(observation, Verdict.NOT_CHECKED, _NO_SHAPE)
    verdict, origin = (
        (Verdict.BREAKS_LAW, "declared") if is_declared else (Verdict.INFERRED_WRONGLY, "inferred")
    )
    detail = f"{origin} {' or '.join(map(format_shape, known))}, but the run gives {actual}"
    return _create_check(observation, verdict, detail)


def _check_findings(findings: Iterable[Finding], crash: Crash | None) -> Iterator[Check]:
    """Match `findings` with the lines of `crash`, and report a shape crash that none of them predicts."""
    frames = crash.frames if crash else []
    is_shape_related = crash and is_shape_crash(crash.exception_type, crash.message, crash.cause_message)
    crash_detail = f"the run raises {crash.exception_type}: {crash.message}" if crash else ""
    is_predicted = False
    for finding in findings:
        # A shape finding may be reported at the call of the function that raises.
        is_at_crash = any(
            _contains_line(finding.location, frame) for frame in frames[0 if is_shape_related else -1 :]
        )
        if is_at_crash and (
            finding.severity == "error" or (is_shape_related and finding.severity == "warning")
        ):
            is_predicted, verdict, detail = True, Verdict.BREAKS_LAW, crash_detail
        elif finding.severity == "error":
            verdict, detail = Verdict.NOT_CHECKED, "the run did not fail there"
        else:
            continue
        yield Check(verdict, "finding", finding.location, finding.message, detail, (), finding.rule)
    if is_shape_related and frames and not is_predicted:
        yield Check(
            Verdict.BREAKS_LAW,
            "operation",
            frames[-1],
            "a failure that `check` does not report",
            crash_detail,
        )


def _contains_line(span: Location, line: Location) -> bool:
    return (span.path, span.cell) == (line.path, line.cell) and span.line <= line.line <= span.end_line
