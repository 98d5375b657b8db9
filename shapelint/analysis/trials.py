"""Runs an entry point with candidate edits applied, for fault localization."""

from collections.abc import Generator, Mapping, Set
from contextlib import contextmanager

from shapelint.analysis.diagnostics import is_note, iterate_diagnostics
from shapelint.analysis.reanalysis import Assumptions, Outcome, Reanalyzer
from shapelint.entry_points.planning import SyntheticEntryPoint
from shapelint.fixes.callers import get_call_path
from shapelint.fixes.localization import Trial, is_conversion_fault
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.rules.diagnostic import RawDiagnostic


class EditTrialRunner:
    def __init__(
        self, reanalyzer: Reanalyzer, entry_point: SyntheticEntryPoint | None, assumptions: Assumptions
    ) -> None:
        self._reanalyzer, self._entry_point, self._assumptions = reanalyzer, entry_point, assumptions
        steps = LIMITS.max_script_trial_steps if entry_point is None else LIMITS.max_synthetic_trial_steps
        self._step_limit = reanalyzer.steps + steps

    @property
    def has_budget(self) -> bool:
        return self._reanalyzer.steps <= self._step_limit

    @contextmanager
    def run_trial(
        self, replacements: Mapping[Node, Node], tolerated_sites: Set[Node] | None
    ) -> Generator[Trial | None]:
        def refutes(site: Node) -> bool:
            return tolerated_sites is not None and site not in tolerated_sites

        with self._reanalyzer.attempt(self._entry_point, self._assumptions, refutes, replacements) as outcome:
            if outcome is None:
                yield None
            else:
                faults = list_faults(self._reanalyzer, outcome)
                yield Trial(outcome.run, [f for f in faults if not is_conversion_fault(outcome.run, f)])


def list_faults(reanalyzer: Reanalyzer, outcome: Outcome) -> list[RawDiagnostic]:
    """Return the faults of `outcome`, with one for each chain of calls that fails at the same site."""
    faults = {get_call_path(fault): fault for fault in outcome.faults}
    if any(fault.call is not None for fault in outcome.faults):
        rules = {fault.site: fault.rule for fault in outcome.faults}
        for fault in iterate_diagnostics(outcome.run, reanalyzer.optional_rules):
            if not is_note(fault) and (fault.error_event is not None or rules.get(fault.site) == fault.rule):
                faults.setdefault(get_call_path(fault), fault)
    return list(faults.values())
