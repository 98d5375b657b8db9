"""Turns the diagnostics of each entry point into findings: one per fault and faulty caller, with its fix."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapelint.analysis.explain import explain_diagnostic
from shapelint.analysis.reanalysis import Outcome, Reanalyzer
from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import IntExpr
from shapelint.entry_points.planning import SyntheticEntryPoint
from shapelint.findings.model import Finding, Fix, get_location
from shapelint.ir.nodes import FunctionDef, Node
from shapelint.limits import LIMITS
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Call
from shapelint.values.objects import get_function_key
lazy from shapelint.analysis.trials import EditTrialRunner, list_faults
lazy from shapelint.fixes.callers import count_helper_calls, find_faulty_calls, iterate_calls
lazy from shapelint.fixes.candidates import OPERAND_EDITS, contains
lazy from shapelint.fixes.clues import find_clues
lazy from shapelint.fixes.localization import FaultLocalizer, Localization
lazy from shapelint.fixes.secondary import have_common_cause, reports_result_of
lazy from shapelint.fixes.suspects import SuspectSizes


class _Fault(NamedTuple):
    diagnostic: RawDiagnostic
    calls: Sequence[Call]  # from the innermost out to the faulty caller; empty if no caller is at fault

    @property
    def site(self) -> Node:
        return self.diagnostic.site

    @property
    def key(self) -> tuple[Node | None, ...]:
        return self.site, *(call.site for call in self.calls)

    @property
    def size_origins(self) -> list[tuple[Node | None, IntExpr]]:
        """Each mismatched size, with the expression that defined it."""
        error = self.diagnostic.error_event
        return [(dim.site, dim.size) for dim in error.error.sizes] if error else []


class FaultReporter:
    """Reports the faults of one file, each once over all of its entry points."""

    def __init__(self, reanalyzer: Reanalyzer) -> None:
        self._reanalyzer = reanalyzer
        self._seen_sites: set[Node] = set()
        self._seen_keys: set[tuple[Node | None, ...]] = set()
        self._closed_sites: set[Node] = set()  # at fault themselves, so no further caller is reported

    def create_findings(
        self, entry_point: SyntheticEntryPoint | None, outcome: Outcome
    ) -> Iterator[tuple[RawDiagnostic, Finding]]:
        """Yield a finding for each diagnostic of `outcome` that is neither reported nor secondary."""
        run = outcome.run
        if not outcome.faults:
            # After a fault, a shape that disagrees with its comment is more likely secondary than stale.
            yield from ((note, explain_diagnostic(run, note)) for note in outcome.diagnostics)
            return
        diagnostics = list_faults(self._reanalyzer, outcome)
        faults = [_Fault(diagnostic, find_faulty_calls(run, diagnostic)) for diagnostic in diagnostics]
        pending = self._select_new_faults(run, faults)
        runner = EditTrialRunner(self._reanalyzer, entry_point, outcome.assumptions)
        for _ in range(LIMITS.max_localized_faults):
            if not pending:
                break
            fault = pending.pop(0)
            others = [other.diagnostic for other in faults if other.key != fault.key]
            localization = FaultLocalizer(runner, run, fault.diagnostic, others).localize()
            if self._is_callee_at_fault(run, fault, localization):
                fault = fault._replace(calls=())
            secondary = _find_secondary(run, fault, localization, pending[: LIMITS.max_secondary_diagnostics])
            if not fault.calls:
                self._closed_sites.add(fault.site)
            secondary_keys = {other.key for other in secondary}
            pending = [f for f in pending if f.key not in secondary_keys and f.site not in self._closed_sites]
            finding = self._explain_localized(run, fault.diagnostic, localization, secondary)
            yield fault.diagnostic, _attach_calls(run, fault, finding)
        for fault in pending:
            yield fault.diagnostic, _attach_calls(run, fault, explain_diagnostic(run, fault.diagnostic))

    def _select_new_faults(self, run: Run, faults: Sequence[_Fault]) -> list[_Fault]:
        """Return the `faults` that no earlier entry point has reported, and mark them as seen."""
        known = [fault.diagnostic for fault in faults if fault.site in self._seen_sites][
            : LIMITS.max_localized_faults
        ]
        selected = []
        for fault in faults:
            if fault.site in self._seen_sites:
                is_new = self._is_further_caller(run, fault)
            else:
                is_new = not any(have_common_cause(run, fault.diagnostic, other) for other in known)
            if is_new:
                selected.append(fault)
            self._seen_sites.add(fault.site)
            self._seen_keys.add(fault.key)
        return selected

    def _is_further_caller(self, run: Run, fault: _Fault) -> bool:
        if not fault.calls or fault.key in self._seen_keys or fault.site in self._closed_sites:
            return False
        # Only the first diagnostic of a site is analyzed again under other assumptions.
        return all(
            run.result.get_rank_evidence(array) > Evidence.ASSUMED for array in fault.diagnostic.arrays
        )

    def _is_callee_at_fault(self, run: Run, fault: _Fault, localization: Localization) -> bool:
        """Return whether every fix resolves the site for all calls, and lies outside the caller's code."""
        if not fault.calls or not localization.fixes or (caller_site := fault.calls[-1].site) is None:
            return False
        # Whatever a helper could do to an operand, its caller could do to the argument.
        adapts_operand = any(fix.candidate.kind in OPERAND_EDITS for fix in localization.fixes)
        if adapts_operand and not localization.is_safe and count_helper_calls(run, fault.diagnostic):
            return False
        caller_functions = {None, *(call.function for call in iterate_calls(fault.calls[-1].caller))}
        return all(
            fault.site in fix.resolved_sites
            and self._find_enclosing_function(node := fix.candidate.node) not in caller_functions
            and (node.source is not caller_site.source or node.source is fault.site.source)
            for fix in localization.fixes
            if fix.rank == localization.fixes[0].rank or fault.site not in fix.resolved_sites
        )

    def _explain_localized(
        self, run: Run, diagnostic: RawDiagnostic, localization: Localization, secondary: Sequence[_Fault]
    ) -> Finding:
        candidates = [fix.candidate for fix in localization.fixes]
        suspects, tree = SuspectSizes(run, diagnostic), self._reanalyzer.loader.load(self._reanalyzer.path)
        clues = [] if localization.is_safe else find_clues(suspects, tree)
        finding = explain_diagnostic(
            run, diagnostic, candidates, [other.diagnostic for other in secondary], clues
        )
        if not candidates:
            return finding
        best = candidates[0]
        function = self._find_enclosing_function(best.node)
        key = get_function_key(function) if function else ""
        return finding._replace(fix=Fix(best.message, best.create_edit(), localization.is_safe, key))

    def _find_enclosing_function(self, node: Node) -> FunctionDef | None:
        function = None
        pending: list[Node] = [self._reanalyzer.loader.load(node.source.path)]
        for parent in pending:
            function = parent if isinstance(parent, FunctionDef) else function
            pending += [child for child in parent.children() if contains(child, node)]
        return function


def _attach_calls(run: Run, fault: _Fault, finding: Finding) -> Finding:
    """Return `finding` with its call chain, located at the innermost call that is outside any helper."""
    if not fault.calls:
        return finding
    chain = tuple(get_location(node) for node in fault.key if node is not None)
    return finding._replace(call_chain=chain).move_to_call(chain[count_helper_calls(run, fault.diagnostic)])


def _find_secondary(
    run: Run, fault: _Fault, localization: Localization, others: Sequence[_Fault]
) -> list[_Fault]:
    """Return those of `others` that have the same cause as `fault`."""

    def is_secondary(other: _Fault) -> bool:
        if reports_result_of(run, other.diagnostic, fault.diagnostic):
            return True
        # Calls of one model, whose own sizes conflict, are not separate faults.
        is_repeated = (
            other.site is fault.site and fault.size_origins and fault.size_origins == other.size_origins
        )
        if is_repeated and not count_helper_calls(run, fault.diagnostic):
            return True
        if localization.fixes and other.site is not fault.site:
            return other.site in localization.fixes[0].resolved_sites
        return have_common_cause(run, other.diagnostic, fault.diagnostic)

    return list(filter(is_secondary, others))
