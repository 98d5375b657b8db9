"""Fault localization: validates candidate edits by analyzing the program again with each one applied."""

from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from shapelint.fixes.axis_edits import create_keepdims_candidate, find_broadcast_reduction
from shapelint.fixes.callers import get_call_path
from shapelint.fixes.candidates import Candidate, EditKind, are_in_same_cell
from shapelint.fixes.edited_run import EditedRun, Justification
from shapelint.fixes.safety import justify_edit, may_be_fixed_safely
from shapelint.fixes.search import list_candidates
from shapelint.fixes.size_edits import generate_literal_edits
from shapelint.fixes.suspects import SuspectSizes
from shapelint.ir import nodes
from shapelint.ir.loader import UnreadableError
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.syntax.parse import parse_expression
from shapelint.values.arrays import Array

# Among fixes that resolve as much, one that corrects a shape at its source beats one that adapts a use.
_DEMERITS = {
    EditKind.TRANSPOSE_OPERAND: 1,
    EditKind.SWAP_OPERANDS: 1,
    EditKind.USE_ELEMENTWISE_PRODUCT: 1,
    EditKind.EXPAND_OPERAND: 2,
    EditKind.SWAP_LITERALS: 2,
}


class Trial(NamedTuple):
    """The run of an edited program."""

    run: Run
    faults: Sequence[RawDiagnostic]  # without conversion faults


class TrialRunner(Protocol):
    """Analyzes one entry point again."""

    @property
    def has_budget(self) -> bool: ...

    def run_trial(
        self, replacements: Mapping[nodes.Node, nodes.Node], tolerated_sites: Set[nodes.Node] | None
    ) -> AbstractContextManager[Trial | None]:
        """Give the trial, or None at the first crash outside `tolerated_sites`, unless those are None."""


class ValidatedFix(NamedTuple):
    """An edit that removes a fault and adds none."""

    candidate: Candidate
    resolved_sites: frozenset[nodes.Node]  # those at which no call fails any more
    newly_unchecked_count: int
    broadcast_count: int  # a wrong edit tends to pass only because its result is broadcast
    justification: Justification | None

    @property
    def rank(self) -> tuple[int, int]:
        return -len(self.resolved_sites), self.newly_unchecked_count

    def supersedes(self, other: Candidate) -> bool:
        """Return whether `other` is the same fix in another spelling, or cannot put this one in doubt."""
        if self.candidate.kind is EditKind.SWAP_DIMENSIONS and other.kind is EditKind.TRANSPOSE_SOURCE:
            return self.candidate.array is other.array
        return self.justification is not None and other.kind in self.justification.dismissed_rivals


class Localization(NamedTuple):
    fixes: Sequence[ValidatedFix] = ()  # the best first
    is_safe: bool = False  # `--fix` may apply the first


class FaultLocalizer:
    """Searches for the fixes of `diagnostic`. `other_faults` are those that a fix need not resolve."""

    def __init__(
        self, runner: TrialRunner, run: Run, diagnostic: RawDiagnostic, other_faults: Sequence[RawDiagnostic]
    ) -> None:
        self._runner, self._run, self._diagnostic = runner, run, diagnostic
        self._other_faults = [fault for fault in other_faults if not is_conversion_fault(run, fault)]
        self._tolerated_sites = frozenset(fault.site for fault in self._other_faults)
        self._tolerated_paths = frozenset(map(get_call_path, other_faults))
        self._may_be_safe = may_be_fixed_safely(run, diagnostic)
        self._is_exhaustive = True  # every candidate was either refuted or validated

    def localize(self) -> Localization:
        if is_conversion_fault(self._run, self._diagnostic):
            return Localization()
        suspects = SuspectSizes(self._run, self._diagnostic)
        fixes = self._validate_all(list_candidates(suspects))
        fixes = fixes or self._validate_all(list(generate_literal_edits(suspects)))
        fixes.sort(key=_get_preference)
        for fix in fixes:
            if self._is_safe(fix, fixes):
                return Localization([fix], is_safe=True)
        return Localization(fixes)

    def _validate_all(self, candidates: Sequence[Candidate]) -> list[ValidatedFix]:
        fixes: list[ValidatedFix] = []
        trial_count = 0
        for candidate in candidates:
            if any(fix.supersedes(candidate) for fix in fixes):
                continue
            if (
                trial_count == LIMITS.max_fix_trials
                or len(fixes) == LIMITS.max_validated_fixes
                or not self._runner.has_budget
            ):
                self._is_exhaustive = False
                break
            if fix := self._validate(self._add_further_reductions(candidate)):
                fixes.append(fix)
            trial_count += 1
        return fixes

    def _validate(self, candidate: Candidate) -> ValidatedFix | None:
        if (replaced := _parse_replacements(candidate)) is None:
            return None
        with self._runner.run_trial(replaced, self._tolerated_sites) as trial:
            if trial is None or not all(map(self._is_tolerated, trial.faults)):
                return None
            if not trial.run.result.failed_lookup_nodes <= self._run.result.failed_lookup_nodes:
                return None  # the edit refers to a name, key or index that does not exist
            if _hides_fault(self._run, trial.run, self._diagnostic):
                self._is_exhaustive &= candidate.kind in (EditKind.SHIFT_INDEX, EditKind.SUBSTITUTE_VARIABLE)
                return None
            sites = self._tolerated_sites | {self._diagnostic.site}
            remaining_sites = {fault.site for fault in trial.faults}
            justification = None
            if self._may_be_safe and not self._has_related_fault(remaining_sites):
                justification = justify_edit(
                    EditedRun(self._run, self._diagnostic, candidate, trial.run, replaced)
                )
            unchecked_count = len(trial.run.result.unchecked - self._run.result.unchecked)
            broadcast_count = _count_broadcasts(trial.run)
            return ValidatedFix(
                candidate, sites - remaining_sites, unchecked_count, broadcast_count, justification
            )

    def _is_tolerated(self, fault: RawDiagnostic) -> bool:
        if fault.site is self._diagnostic.site:
            return get_call_path(fault) in self._tolerated_paths
        return fault.site in self._tolerated_sites

    def _has_related_fault(self, sites: Set[nodes.Node]) -> bool:
        """Return whether a fault at one of `sites` shares an array with this one, and so may cause it."""
        graph = self._run.graph
        history = {
            array.allocation_id for array in graph.iterate_ancestors(self._diagnostic.arrays) if array.shape
        }
        others = [array for fault in self._other_faults if fault.site in sites for array in fault.arrays]
        return self._diagnostic.site in sites or any(
            array.allocation_id in history for array in graph.iterate_ancestors(others)
        )

    def _add_further_reductions(self, candidate: Candidate) -> Candidate:
        """Extend a `keepdims` edit to the reductions along the same axes that fail once it is applied."""
        first = find_broadcast_reduction(self._run.graph, self._diagnostic)
        if first is None or candidate.kind is not EditKind.KEEP_DIMS or candidate.array is not first:
            return candidate
        reductions = [first]
        while len(reductions) < LIMITS.max_joint_reductions and (replaced := _parse_replacements(candidate)):
            with self._runner.run_trial(replaced, None) as trial:
                found = [find_broadcast_reduction(trial.run.graph, f) for f in trial.faults] if trial else []
            sites = {reduction.site for reduction in reductions}
            further = [r for r in found if r and r.site not in sites and _are_siblings(first, r)]
            if not further:
                break
            reductions.append(further[0])
            candidate = create_keepdims_candidate(reductions)
        return candidate

    def _is_safe(self, fix: ValidatedFix, fixes: Sequence[ValidatedFix]) -> bool:
        if fix.justification is None:
            return False
        counterfactual = fix.justification.counterfactual
        rivals = [other for other in fixes if other is not fix and not fix.supersedes(other.candidate)]
        if rivals or not self._is_exhaustive:
            return False
        if counterfactual is None:
            return True
        if (replaced := _parse_replacements(counterfactual)) is None:
            return False
        tolerated_sites = self._tolerated_sites - fix.resolved_sites
        with self._runner.run_trial(replaced, tolerated_sites) as trial:
            return trial is None or any(fault.site not in tolerated_sites for fault in trial.faults)


def _get_preference(fix: ValidatedFix) -> tuple[int, ...]:
    kind = fix.candidate.kind
    return *fix.rank, kind is EditKind.SUBSTITUTE_VARIABLE, fix.broadcast_count, _DEMERITS.get(kind, 0)


def _are_siblings(first: Array, second: Array) -> bool:
    """Return whether two reductions remove the same axes in the same function or top-level cell."""
    functions = [array.call and array.call.function for array in (first, second)]
    if first.site is None or second.site is None:
        return False
    return (
        first.axes == second.axes
        and functions[0] is functions[1]
        and are_in_same_cell(first.site, second.site)
    )


def _parse_replacements(candidate: Candidate) -> dict[nodes.Node, nodes.Node] | None:
    try:
        return {node: parse_expression(f"({text})") for node, text, _ in candidate.replacements}
    except UnreadableError:
        return None


def _hides_fault(run: Run, trial: Run, diagnostic: RawDiagnostic) -> bool:
    """Return whether the fault is absent from `trial` only because less of the program is checked."""
    before, after = run.result, trial.result
    if diagnostic.error_event is None and len(_get_gradient_sites(trial)) < len(_get_gradient_sites(run)):
        return True  # a warning also disappears if its network is no longer recognized
    lost = (after.unchecked - after.checked) & (before.checked - before.unchecked)
    # A dropped transpose is itself one operation fewer.
    is_shorter = len(after.checked) + 1 < len(before.checked)
    return bool(lost) or is_shorter


def _get_gradient_sites(run: Run) -> set[nodes.Node | None]:
    roles = run.gradients.roles
    return {
        array.site
        for array in run.result.arrays
        if array.allocation_id in roles and roles[array.allocation_id][1] in ("dW", "db")
    }


def _count_broadcasts(run: Run) -> int:
    """Return the number of sites that combine arrays of different shapes elementwise."""
    graph = run.graph
    return len(
        {
            array.site
            for array in run.result.arrays
            if len(array.inputs) == 2
            and array.op in ELEMENTWISE
            and all(shapes := [graph.get_dims(operand) for operand in array.inputs])
            and not graph.are_shapes_equal(*shapes)
        }
    )


def is_conversion_fault(run: Run, fault: RawDiagnostic) -> bool:
    """Return whether `fault` converts one element to a scalar, which says nothing about any other shape."""
    shapes = (run.graph.get_dims(array) for array in fault.arrays[-1:])
    return fault.rule == "array-to-scalar" and all(
        dims and not run.graph.drop_unit_dims(dims) for dims in shapes
    )
