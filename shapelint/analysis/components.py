"""Checks the components that a file defines, and turns each counterexample into findings."""

from collections.abc import Iterator

from shapelint.analysis.coverage import CoverageCollector
from shapelint.analysis.explain import explain_diagnostic
from shapelint.entry_points.components.interface import Kind, find_components, find_operations
from shapelint.entry_points.session import Session
from shapelint.entry_points.summaries import Summarizer
from shapelint.findings.model import Finding
from shapelint.interp.budget import OutOfBudgetError
from shapelint.interp.events import ShapeErrorEvent
from shapelint.interp.result import InterpretationResult
from shapelint.limits import LIMITS
from shapelint.ops.errors import escape_template
from shapelint.rules.catalogue import import_rule_module
from shapelint.rules.diagnostic import RawDiagnostic, Run
lazy from shapelint.entry_points.components.autograd import find_operation_counterexamples
lazy from shapelint.entry_points.components.search import Counterexample, find_counterexample
lazy from shapelint.entry_points.components.trial import SilentFault, Trial, TrialRunner, run_trial
lazy from shapelint.rules.axis_mixup import check_independent_of_sizes

# The rules about intent whose evidence lies within one component.
_SILENT_RULES = ("reshape-reorders", "wrong-axis-index", "normalisation-axes")
_LIMIT_REASON = "the search for a counterexample reached a step limit"
_MISMATCH_HELP = "if these arguments are not meant to be accepted, assert that in the forward pass"
_GRADIENT_HELP = "a gradient has the shape of the value that it differentiates"


def check_components(
    session: Session, summaries: Summarizer, coverage: CoverageCollector
) -> Iterator[tuple[Run, Finding]]:
    """Yield the findings of each component that fails, with a run that is readable until the next one."""
    for counterexample in _find_counterexamples(session, summaries, coverage):
        runner, witness = counterexample.runner, counterexample.trial.witness
        with runner.enter(witness) as caller:
            try:
                trial = run_trial(caller)  # again, since the search has rolled its run back
            except OutOfBudgetError, RecursionError:
                continue
            run, sizes = Run(session.get_result()), tuple(witness.iterate_named_sizes())
            for diagnostic in _create_diagnostics(counterexample, trial, run):
                yield run, explain_diagnostic(run, diagnostic)._replace(counterexample=sizes)


def _find_counterexamples(
    session: Session, summaries: Summarizer, coverage: CoverageCollector
) -> Iterator[Counterexample]:
    if session.vm.main.uses_tensors:
        return
    definitions, budget = list(session.vm.state.definitions.values()), session.vm.budget
    step_limit = budget.steps + LIMITS.component_steps_per_file
    for component in find_components(definitions, summaries):
        runner = TrialRunner(session, component, _find_silent_faults if component.backward else None)
        is_skipped = budget.steps >= step_limit
        if not is_skipped and (counterexample := find_counterexample(runner)):
            yield counterexample
        if is_skipped or runner.has_reached_limit:
            coverage.add_unchecked(
                (component.cls and component.cls.node) or component.forward.node, _LIMIT_REASON
            )
    for operations in filter(None, find_operations(session.vm, definitions, summaries)):
        runners = [TrialRunner(session, operation) for operation in operations]
        yield from find_operation_counterexamples(runners)
        for runner in runners:
            if runner.has_reached_limit:
                coverage.add_unchecked(runner.component.forward.node, _LIMIT_REASON)


def _iterate_intent_diagnostics(run: Run) -> Iterator[RawDiagnostic]:
    # Independent sizes differ in a trial, so two axes are equal only where the forward pass requires it.
    yield from check_independent_of_sizes(run)
    for rule in _SILENT_RULES:
        yield from import_rule_module(rule).check(run)


def _find_silent_faults(result: InterpretationResult) -> Iterator[SilentFault]:
    return (SilentFault(found.site) for found in _iterate_intent_diagnostics(Run(result)))


def _create_diagnostics(counterexample: Counterexample, trial: Trial, run: Run) -> Iterator[RawDiagnostic]:
    """Yield the confirmed failure of `counterexample`, and those of `trial` that always accompany it."""
    confirmed = counterexample.trial.failures[0]
    suffix = escape_template(_describe_counterexample(counterexample))
    if isinstance(confirmed.cause, SilentFault):
        matches = [found for found in _iterate_intent_diagnostics(run) if found.site is confirmed.site]
        yield from (found._replace(message=found.message + suffix) for found in matches[:1])
    for failure in trial.failures[: LIMITS.max_findings_per_component if trial.is_valid else 1]:
        site, cause = failure.site, failure.cause
        if not (failure.is_certain and counterexample.runner.always_fail_together(confirmed.site, site)):
            continue
        if isinstance(cause, ShapeErrorEvent):
            message, operands = cause.error.message + suffix, cause.error.operands
            yield RawDiagnostic(
                "component-mismatch", site, cause.call, message, operands, _MISMATCH_HELP, error_event=cause
            )
        elif not isinstance(cause, SilentFault):
            message = "{x} is {shape} but is the gradient of {y}, which is {other}" + suffix
            operands = cause.gradient, cause.value
            yield RawDiagnostic(
                "gradient-shape", site, cause.gradient.call, message, operands, _GRADIENT_HELP
            )


def _describe_counterexample(counterexample: Counterexample) -> str:
    """Return text such as `; Pool fails for H ≠ W, such as x of shape (18, 24, 30)`."""
    component, trial = counterexample.runner.component, counterexample.trial
    subject = component.forward.node.name
    if component.cls is not None:
        subject = component.cls.name + (f".{subject}" if component.kind is Kind.OPERATION else "")
    condition = ""
    if counterexample.equal_sizes is not None:
        condition = " ≠ ".join(map(trial.get_size_name, counterexample.equal_sizes)) + ", such as "
    return f"; {subject} fails for {condition}{trial.witness.describe()}"
