"""Runs an entry point again, under other assumptions or with an edit, to see which diagnostics remain."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import NamedTuple

from shapelint.analysis.diagnostics import find_diagnostics, is_note
from shapelint.dims.evidence import Evidence
from shapelint.entry_points.planning import SyntheticEntryPoint
from shapelint.entry_points.session import Session
from shapelint.interp.contracts import IGNORE_ADVISORY_SHAPES
from shapelint.interp.error_reporting import RefutedError
from shapelint.interp.interpreter import Interpreter, OperationObserver
from shapelint.ir.loader import Loader
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.ops.context import AssumptionKey
from shapelint.rules.diagnostic import RawDiagnostic, Run

Assumptions = Mapping[AssumptionKey, int]

_ANNOTATION_RULES = ("contradicted-docstring", "reshape-reorders", "normalisation-axes")
STEPS_PER_TRIAL = 100  # charged for the work around the interpreter


class Outcome(NamedTuple):
    """A run with its diagnostics, and the assumptions under which it ran."""

    run: Run
    diagnostics: list[RawDiagnostic]
    assumptions: Assumptions

    @property
    def faults(self) -> list[RawDiagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if not is_note(diagnostic)]

    @property
    def errors(self) -> int:
        return sum(
            fault.error_event is not None and not fault.error_event.error.coincidence for fault in self.faults
        )

    @property
    def sites(self) -> frozenset[Node]:
        return frozenset(fault.site for fault in self.faults)


class Reanalyzer:
    """Runs the trials of the file `path`. An `entry_point` of None is its script."""

    def __init__(self, loader: Loader, path: str, optional_rules: frozenset[str]) -> None:
        self.loader, self.path, self.optional_rules = loader, path, optional_rules
        self.steps = 0  # spent so far

    def outcome(self, session: Session) -> Outcome:
        """Apply the rules to the entry point that ran last in `session`."""
        run = Run(session.get_result())
        return Outcome(run, find_diagnostics(run, self.optional_rules), session.vm.assumptions)

    def analyze_in_new_session(
        self,
        entry_point: SyntheticEntryPoint | None,
        assumptions: Assumptions,
        create_observer: Callable[[Interpreter], OperationObserver] | None = None,
    ) -> Outcome:
        """Return an outcome that is never rolled back, and so stays readable."""
        session = Session(self.loader, self.path, assumptions, create_observer)
        if entry_point is not None:
            with session.vm.suspend_observer():
                session.run_script()
        self._run_trial(session, entry_point, None)
        return self.outcome(session)

    def analyze_with_layers_unrolled(
        self, entry_point: SyntheticEntryPoint | None, assumptions: Assumptions
    ) -> Run:
        """Run again in a new session, with every iteration of each loop over layers."""
        session = Session(self.loader, self.path, assumptions)
        with session.vm.unroll_layer_loops():
            if entry_point is not None:
                session.run_script()
            self._run_trial(session, entry_point, None)
        return Run(session.get_result())

    @contextmanager
    def attempt(
        self,
        entry_point: SyntheticEntryPoint | None,
        assumptions: Assumptions,
        refutes: Callable[[Node], bool],
        replacements: Mapping[Node, Node] | None = None,
    ) -> Generator[Outcome | None]:
        """Yield an outcome that is readable in the block, or None if a shape error satisfies `refutes`.

        The outcome of a script has a session of its own, so it stays readable after the block.
        """
        session = (
            Session(self.loader, self.path, assumptions)
            if entry_point is None
            else self._session_after_script
        )
        isolation = nullcontext() if entry_point is None else session.vm.isolate(assumptions)
        with isolation, session.vm.replace_expressions(replacements):
            try:
                self._run_trial(session, entry_point, refutes)
            except RefutedError:
                yield None
            else:
                yield self.outcome(session)

    @cached_property
    def _session_after_script(self) -> Session:
        session = Session(self.loader, self.path)
        session.run_script()
        return session

    def _run_trial(
        self,
        session: Session,
        entry_point: SyntheticEntryPoint | None,
        refutes: Callable[[Node], bool] | None,
    ) -> None:
        vm = session.vm
        steps = vm.budget.steps
        try:
            with vm.errors.abort_on_error(refutes):
                session.run_script() if entry_point is None else session.run_entry_point(entry_point)
        finally:
            self.steps += vm.budget.steps - steps + STEPS_PER_TRIAL

    def resolve_assumptions(self, entry_point: SyntheticEntryPoint | None, outcome: Outcome) -> Outcome:
        """Return the outcome under the assumptions that leave the fewest faults."""
        best, fault_count = outcome, len(outcome.sites)
        pending = _list_alternatives(outcome)
        limit = self.steps + LIMITS.max_assumption_steps
        for _ in range(LIMITS.max_assumption_trials):
            if not pending or not fault_count or self.steps > limit:
                break
            assumptions, site = pending.pop(0)
            with self.attempt(entry_point, assumptions, lambda at: at is site) as trial:  # noqa: B023
                if trial is None or site in trial.sites or _assumes_single_example(trial, outcome):
                    continue
                if len(trial.sites) < fault_count and trial.errors <= outcome.errors:
                    fault_count, pending = len(trial.sites), _list_alternatives(trial)
                    if trial.sites <= outcome.sites:  # else it is only a step towards a better one
                        best = trial
                else:
                    pending += _list_alternatives(trial)  # a second assumption may resolve the rest
        is_over_budget = self.steps > limit
        if best is not outcome and entry_point is not None:
            best = self.analyze_in_new_session(entry_point, best.assumptions)
        return _drop_assumed_faults(best, {site for _, site in pending}) if is_over_budget else best

    def iterate_equivalent_outcomes(
        self, entry_point: SyntheticEntryPoint | None, outcome: Outcome
    ) -> Iterator[Outcome]:
        """Yield the outcomes of other assumptions that add no fault to those of `outcome`."""
        others = [
            {**outcome.assumptions, key: 1}
            for key in outcome.run.result.assumption_points
            if key not in outcome.assumptions
        ]
        for assumptions in others[: LIMITS.max_assumption_trials // 3]:
            with self.attempt(entry_point, assumptions, lambda at: at not in outcome.sites) as trial:
                if trial is not None and trial.sites <= outcome.sites:
                    yield trial


def _assumes_single_example(trial: Outcome, outcome: Outcome) -> bool:
    """Return whether `trial`, unlike `outcome`, passes one example to uncalled code that averages a batch."""
    return (
        trial.run.result.is_synthetic
        and trial.run.result.constraints.has_unit_divisor()
        and not outcome.run.result.constraints.has_unit_divisor()
    )


def _drop_assumed_faults(outcome: Outcome, sites: set[Node]) -> Outcome:
    """Return `outcome` without the faults at `sites` that rest on an assumed rank, which become unchecked."""
    result = outcome.run.result
    dropped = {
        fault.site
        for fault in outcome.faults
        if fault.site in sites and Evidence.ASSUMED in map(result.get_rank_evidence, fault.arrays)
    }
    if not dropped:
        return outcome
    run = Run(result._replace(unchecked=result.unchecked | dropped))
    return Outcome(
        run,
        [diagnostic for diagnostic in outcome.diagnostics if diagnostic.site not in dropped],
        outcome.assumptions,
    )


def _list_alternatives(outcome: Outcome) -> list[tuple[Assumptions, Node]]:
    """Return other options for the assumptions behind each fault, nearest first, with the fault's site."""
    graph, option_counts = outcome.run.graph, outcome.run.result.assumption_points
    found: dict[tuple[tuple[AssumptionKey, ...], int], Node] = {}
    contradicted = {
        error_event.declaration.source
        for error_event in outcome.run.result.shape_errors
        if error_event.declaration
    }
    for fault in outcome.faults[: LIMITS.max_traced_faults]:
        ancestors = list(graph.iterate_ancestors(fault.arrays))
        # Outside a network, a mismatch between two docstring entries is likelier the docstring's fault.
        layers = outcome.run.layers
        is_product = fault.error_event is not None and fault.error_event.error.rule == "matmul-mismatch"
        is_network = is_product or any(
            layers.get_upstream(a) or layers.get_layer_of_weight(a) for a in ancestors
        )
        # Where a script's real shapes have shown some advisory annotations to be stale, the rest may be too.
        is_stale = fault.site.source in contradicted and not outcome.run.result.is_synthetic
        if (
            (is_stale or not is_network)
            and fault.rule not in _ANNOTATION_RULES
            and any(array.declaration for array in ancestors)
        ):
            found.setdefault(((IGNORE_ADVISORY_SHAPES,), 1), fault.site)
        distances: dict[Node | None, int] = {fault.site: 0}
        for distance, array in enumerate(ancestors, 1):
            distances.setdefault(array.site, distance)
            for dim in graph.get_dims(array) or ():
                distances.setdefault(dim.site, distance)
        keys = [key for key in option_counts if key[0] in distances or key[1] in distances]
        keys.sort(key=lambda key: min(distances.get(site, len(distances)) for site in key))
        for count, key in enumerate(keys, 1):
            # One line may run on several values, as for two models, and fail until all are read the same way.
            same_site_keys = tuple(other for other in option_counts if other[1] is key[1])
            for option in range(1, option_counts[key]):
                found.setdefault(((key,), option), fault.site)
                found.setdefault((same_site_keys, option), fault.site)
                # Each term of a sum may have its own assumption, and any one of them is enough to fail it.
                found.setdefault((tuple(keys[:count]), option), fault.site)
    return [
        ({**outcome.assumptions, **dict.fromkeys(keys, option)}, site)
        for (keys, option), site in found.items()
        if not all(key in outcome.assumptions for key in keys)
    ]
