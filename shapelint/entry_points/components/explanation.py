"""Explains a failure in terms of the interface, which is what shows that a forward pass is at fault."""

from itertools import combinations

from shapelint.entry_points.components.refutation import passes
from shapelint.entry_points.components.solver import Solver
from shapelint.entry_points.components.trial import Failure, Trial
from shapelint.entry_points.components.witness import ArrayArgument
from shapelint.entry_points.summaries import get_last_name
from shapelint.interp.events import ShapeErrorEvent
from shapelint.ir import nodes

LARGE_SIZE = 576  # a square, and a multiple of 64
MAX_SIZE_RATIO = 1.25


def find_hidden_equality(solver: Solver, trial: Trial) -> tuple[int, int] | None:
    """Return two independent sizes of the witness whose equality would hide the failure."""
    witness, failure = trial.witness, trial.failure
    assert failure is not None
    if failure.is_rank_error or not failure.shapes:
        return None
    pairs = [pair for shape in witness.shapes.values() for pair in reversed(list(combinations(shape, 2)))]
    sizes = {*witness.parameter_sizes, *witness.axis_sizes}
    is_about_arguments = len(failure.sizes) == 2 and sizes.issuperset(failure.sizes)
    if is_about_arguments and (trial.is_valid or _are_weight_axes(trial, failure)):
        pairs.insert(0, (failure.sizes[0], failure.sizes[1]))
    for first, second in dict.fromkeys(pairs):
        smaller, larger = sorted((first, second))
        if 1 < smaller < larger and passes(solver.runner.run(witness.substitute({larger: smaller})), trial):
            return first, second
    shape = witness.shapes[solver.inputs[0]][1:] if not trial.is_valid else ()
    if len(shape) > 2 and passes(
        solver.runner.run(witness.substitute(dict.fromkeys(shape, max(shape)))), trial
    ):
        return shape[0], shape[-1]  # a channel count has been taken for a height or a width
    return None


def _are_weight_axes(trial: Trial, failure: Failure) -> bool:
    """Return whether the two sizes are parameters for the axes of one weight, outside a residual sum."""
    assert isinstance(failure.cause, ShapeErrorEvent)
    error = failure.cause.error
    if error.rule == "broadcast-mismatch" and all(
        len(shape or ()) > 1 and 1 not in (shape or ()) for shape in failure.shapes
    ):
        return False
    sizes = set(failure.sizes)
    return sizes.issubset(trial.witness.parameter_sizes) and sizes in map(set, trial.weight_shapes)


def is_fault_of_code(solver: Solver, trial: Trial) -> bool:
    """Return whether no change of the input is a plausible remedy for the failure of the forward pass."""
    failure = trial.failure
    assert failure is not None
    if failure.is_rank_error:
        if any(isinstance(value, str) for value in solver.propose_arguments_by_usage(trial.witness).values()):
            return False  # an unknown string option may select a branch for each rank
        return not _may_swap_tensor_axes(failure.site) and _has_forced_rank(solver, trial, failure)
    return trial.has_hard_coded_accumulator() or _fails_at_every_scale(solver, trial, failure)


def _may_swap_tensor_axes(site: nodes.Node) -> bool:
    """Return whether `site` is `x.transpose(i, j)`, which tensor classes accept for any rank."""
    return isinstance(site, nodes.Call) and get_last_name(site.func) == "transpose" and len(site.args) == 2


def _has_forced_rank(solver: Solver, trial: Trial, failure: Failure) -> bool:
    """Return whether inputs with one axis more and one axis fewer both fail before they reach `failure`."""
    data = solver.inputs[0]
    shape = trial.witness.shapes[data]
    if len(shape) < 2 or len(trial.witness.shapes) > 1 or None in failure.shapes:
        return False
    for other_shape in ((*shape, shape[-1]), shape[1:]):
        other = solver.runner.run(trial.witness.with_arguments({data: ArrayArgument(other_shape)})).failure
        if other is None or other.site is failure.site or not other.is_rank_error:
            return False
    return True


def _fails_at_every_scale(solver: Solver, trial: Trial, failure: Failure) -> bool:
    """Return whether both sizes of `failure` grow with the input and stay close, as when off by one."""
    witness = trial.witness
    if len(failure.sizes) != 2 or len(witness.shapes) != 1:
        return False
    (shape,) = witness.shapes.values()
    spatial = [size for size in shape[len(shape) > 2 :] if size not in witness.arguments.values()]
    other = solver.runner.run(witness.substitute(dict.fromkeys(spatial, LARGE_SIZE))).failure
    if other is None or other.site is not failure.site or len(other.sizes) != 2:
        return False
    grows = all(large > small > 0 for large, small in zip(other.sizes, failure.sizes, strict=True))
    return grows and max(other.sizes) < MAX_SIZE_RATIO * min(other.sizes)
