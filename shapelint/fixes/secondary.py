"""Recognizes secondary diagnostics: those that have the same cause as another."""

from shapelint.network.graph import TRANSPOSES
from shapelint.rules.diagnostic import RawDiagnostic, Run


def reports_result_of(run: Run, later: RawDiagnostic, earlier: RawDiagnostic) -> bool:
    """Return whether an operand of `later` is the result of `earlier`, at most rescaled."""
    result = earlier.result and run.graph.strip_scaling(earlier.result)
    return result is not None and any(
        run.graph.strip_scaling(array).allocation_id == result.allocation_id for array in later.arrays
    )


def depends_on(run: Run, effect: RawDiagnostic, cause: RawDiagnostic) -> bool:
    """Return whether the arrays of `effect` were computed from the result of `cause`."""
    if cause.result is None:
        return False
    history = run.graph.iterate_ancestors((*effect.arrays, *filter(None, [effect.result])))
    return any(array.allocation_id == cause.result.allocation_id for array in history)


def have_common_cause(run: Run, first: RawDiagnostic, second: RawDiagnostic) -> bool:
    """Return whether one diagnostic depends on the other, or two sites have an operand in common."""
    if depends_on(run, first, second) or depends_on(run, second, first):
        return True
    return first.site is not second.site and bool(
        _get_operand_ids(run, first) & _get_operand_ids(run, second)
    )


def _get_operand_ids(run: Run, diagnostic: RawDiagnostic) -> set[int]:
    """Return the allocation IDs of the operands before any scaling or transpose."""
    graph = run.graph
    histories = (
        graph.iterate_ancestors([graph.strip_scaling(array)], TRANSPOSES)
        for array in diagnostic.arrays
        if array.site
    )
    return {list(history)[-1].allocation_id for history in histories}
