"""Searches for counterexamples among the operations of a hand-written autograd engine."""

from collections.abc import Iterator

from shapelint.entry_points.components.contract import Violation
from shapelint.entry_points.components.interface import get_operands, get_parameters
from shapelint.entry_points.components.refutation import passes
from shapelint.entry_points.components.search import Counterexample
from shapelint.entry_points.components.trial import Trial, TrialRunner
from shapelint.entry_points.components.witness import ArrayArgument, Sizes, Upstream, Witness

_MATRIX = (3, 5)
_PRODUCT = (_MATRIX, (5, 7))
_OTHER_PRODUCTS = (((5,), (5, 7)), (_MATRIX, (5,)), ((5,), (5,)), ((2, 3, 5), (2, 5, 7)), ((2, 3, 5), (5, 7)))
_UPSTREAMS = (Upstream.ARRAY, Upstream.TENSOR, Upstream.OMITTED)


def find_operation_counterexamples(runners: list[TrialRunner]) -> Iterator[Counterexample]:
    """Yield at most one counterexample for each of `runners`, which are the operations of one engine."""
    upstream = _find_calling_convention(runners)
    if upstream is None:
        return
    for runner in runners:
        with runner.suppress_step_limit():
            if trial := _find_failure(runner, upstream):
                yield Counterexample(runner, trial)


def _run_trial(runner: TrialRunner, shapes: tuple[Sizes, ...], upstream: Upstream) -> Trial:
    arguments = zip(get_operands(runner.component.forward), map(ArrayArgument, shapes), strict=False)
    return runner.run(Witness(frozendict(arguments), upstream))


def _find_calling_convention(runners: list[TrialRunner]) -> Upstream | None:
    """Return the way to call `backward` with which some operation gives its operands their gradients."""
    for runner in runners[:3]:
        with runner.suppress_step_limit():
            for upstream in _UPSTREAMS:
                trial = _run_trial(runner, (_MATRIX, _MATRIX), upstream)
                if trial.is_valid and trial.has_gradients and trial.failure is None:
                    return upstream
    return None


def _find_failure(runner: TrialRunner, upstream: Upstream) -> Trial | None:
    base = _run_trial(runner, (_MATRIX, _MATRIX), upstream)
    others: list[Trial] = []
    if not base.is_valid and base.failure is not None and len(base.witness.shapes) == 2:
        base = _run_trial(runner, _PRODUCT, upstream)
        others = [_run_trial(runner, shapes, upstream) for shapes in _OTHER_PRODUCTS]
    if not base.is_valid:
        return None
    if _has_certain_failure(base):
        vectors = _run_trial(runner, ((5,), (5,)), upstream)  # a softmax may be written for one example
        return None if not others and passes(vectors, base) else base
    for parameter in get_parameters(runner.component.forward):
        if parameter.name == "axis":  # NumPy's own protocol for reductions
            for axis in (0, 1):
                trial = runner.run(base.witness.with_arguments({parameter: axis}))
                if _has_certain_failure(trial):
                    return trial
    # An engine need not support vectors or batches, unless it has a branch for them.
    for trial in filter(_has_certain_failure, others):
        assert trial.failure is not None
        if not isinstance(trial.failure.cause, Violation) and not any(
            passes(t, trial) for t in (base, *others)
        ):
            return trial
    return None


def _has_certain_failure(trial: Trial) -> bool:
    return trial.is_valid and trial.failure is not None and trial.failure.is_certain
