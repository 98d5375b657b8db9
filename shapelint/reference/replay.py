"""Replays the operations and the counterexamples of a trace on real NumPy."""

import re
from collections.abc import Iterator

from shapelint.findings.trace import (
    ArrayArgument,
    Counterexample,
    Operation,
    SizeArgument,
    Trace,
)
from shapelint.reference.arguments import (
    iter_leaf_arguments,
    map_arguments,
)
from shapelint.reference.operation_replay import INDEXING_FUNCTIONS, check_operation
from shapelint.reference.results import Check, Verdict
from shapelint.reference.sizes import (
    Bounds,
)

_SYMBOL_SUFFIX = re.compile(r"#\d+")  # distinguishes the symbols that share a name
_VERDICTS_BY_SEVERITY = (Verdict.INFERRED_WRONGLY, Verdict.BREAKS_LAW, Verdict.NOT_CHECKED, Verdict.CONFIRMED)


def replay_trace(trace: Trace) -> Iterator[Check]:
    """Yield a check for each operation and each counterexample in `trace`."""
    yield from _replay_operations(trace.operations, trace.bounds)
    for counterexample in trace.counterexamples:
        yield _replay_counterexample(counterexample, trace.bounds)


def _replay_operations(operations: list[Operation], bounds: Bounds) -> Iterator[Check]:
    """Operations that differ only in their indices give one check, of the first and the last of them."""
    groups: dict[object, list[Operation]] = {}
    for operation in operations:
        leaves = iter_leaf_arguments((operation.args, operation.kwargs, operation.result))
        if operation.raises or any(isinstance(leaf, ArrayArgument) for leaf in leaves):
            key = operation.location, operation.raises, _get_group_key(operation)
            groups.setdefault(key, []).append(operation)
    for first, *others in groups.values():
        checks = (check_operation(operation, bounds) for operation in (first, *others[-1:]))
        yield min(checks, key=_get_severity_rank)


def _replay_counterexample(counterexample: Counterexample, bounds: Bounds) -> Check:
    """Confirm the finding if its operation raises, or else if NumPy gives every inferred shape before it."""
    finding = counterexample.finding
    checks = list(_replay_operations(counterexample.operations, bounds))
    verdict, detail = Verdict.NOT_CHECKED, "the call has no array operation"
    if checks:
        decisive = min(checks, key=_get_severity_rank)
        verdict, detail = decisive.verdict, decisive.detail
        if verdict is Verdict.CONFIRMED:
            verdict, detail = Verdict.BREAKS_LAW, "NumPy gives these shapes when each operation is replayed"
        elif verdict is not Verdict.NOT_CHECKED:
            detail = f"{decisive.subject}: {detail}"
    return Check(
        verdict, "finding", finding.operation, finding.message, detail, finding.counterexample, finding.rule
    )


def _get_severity_rank(check: Check) -> int:
    return _VERDICTS_BY_SEVERITY.index(check.verdict)


def _get_group_key(operation: Operation) -> str:
    """Return a key that ignores the indices of `operation` and the numbering of its symbols."""
    args = operation.args
    if operation.function in INDEXING_FUNCTIONS:
        args = (
            args[0],
            map_arguments(args[1], lambda p: 0 if type(p) in (int, SizeArgument) else p),
            *args[2:],
        )
    text = repr((operation.function, args, operation.kwargs, operation.result))
    numbers: dict[str, int] = {}
    return _SYMBOL_SUFFIX.sub(lambda suffix: f"#{numbers.setdefault(suffix[0], len(numbers))}", text)
