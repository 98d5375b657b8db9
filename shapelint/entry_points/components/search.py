"""Searches for a counterexample: a witness that a component's interface allows and that makes it fail."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.entry_points.components.explanation import find_hidden_equality, is_fault_of_code
from shapelint.entry_points.components.inference import DEFAULT_TABLE, DIVISOR, EVEN_TABLE, PADDING
from shapelint.entry_points.components.interface import Component, get_parameters
from shapelint.entry_points.components.refutation import (
    is_refuted,
)
from shapelint.entry_points.components.solver import RANKS, Solver
from shapelint.entry_points.components.trial import SilentFault, Trial, TrialRunner
from shapelint.entry_points.components.witness import Argument, ArrayArgument, Witness
from shapelint.entry_points.conventions import is_initializer
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.heap import Value


class Counterexample(NamedTuple):
    runner: TrialRunner
    trial: Trial
    equal_sizes: tuple[int, int] | None = None  # the failure is hidden if these two sizes are equal


def find_counterexample(runner: TrialRunner) -> Counterexample | None:
    """Try each layout of the input until the component accepts one, and then vary its other arguments."""
    solver = Solver(runner)
    layouts: list[tuple[Witness, int | None]] = list(solver.propose_layouts(Witness()))
    if not any(runner.input_shape_slots):
        layouts.insert(0, (Witness(), None))  # the symbolic run infers the rank
    incomplete_count = 0
    rejected_ranks: set[int] = set()
    tried: set[tuple[int | None, int]] = set()
    with runner.suppress_step_limit():
        for layout, rank in layouts:
            if (layout.input_shape_start, rank) in tried or rank in rejected_ranks:
                continue
            options, trial = _solve_layout(solver, layout, rank)
            if trial is None:
                return None
            shape, failure = trial.witness.shapes[solver.inputs[0]], trial.failure
            tried.add((layout.input_shape_start, len(shape)))
            if failure is not None and failure.is_independent_of_sizes and shape in failure.shapes:
                rejected_ranks.add(len(shape))
            if found := _confirm_counterexample(solver, trial, options):
                return found
            if trial.is_valid and not (failure and failure.is_rank_error):
                if trial.is_complete:
                    return _check_variations(solver, trial, options)
                incomplete_count += 1
                if layout.input_shape_start is None or incomplete_count == LIMITS.max_incomplete_layouts:
                    return None
    return None


def _solve_layout(solver: Solver, options: Witness, rank: int | None) -> tuple[Witness, Trial | None]:
    """Return the best trial for one rank of the input, choosing further arguments while that helps."""
    trial = solver.solve(options, DEFAULT_TABLE, rank)
    if trial is None or _is_conclusive(trial) or (trial.failure is not None and not trial.failure.sizes):
        return options, trial
    for propose in (solver.propose_arguments_by_usage, solver.propose_optional_arguments):
        arguments = propose(trial.witness) if trial.failure is None and not _is_conclusive(trial) else {}
        other = solver.solve(options.with_arguments(arguments), DEFAULT_TABLE, rank) if arguments else None
        if other is not None and (other.failure is not None or other.is_valid >= trial.is_valid):
            options, trial = options.with_arguments(arguments), other
    if not trial.is_valid and trial.witness.parameter_sizes:
        other = solver.solve(options, EVEN_TABLE, rank)
        trial = other if other is not None and other.is_valid else trial
    return options, trial


def _is_conclusive(trial: Trial) -> bool:
    return trial.is_valid and trial.output_shape is not None


def _confirm_counterexample(solver: Solver, trial: Trial, options: Witness) -> Counterexample | None:
    """Return `trial` as a counterexample if it has a failure that is not the witness's fault."""
    if trial.failure is None or not trial.failure.is_certain:
        return None
    # A forward pass that fails may have been given the wrong input, so that failure needs an explanation.
    equal_sizes = None if trial.is_valid else find_hidden_equality(solver, trial)
    if not (trial.is_complete if trial.is_valid else equal_sizes or is_fault_of_code(solver, trial)):
        return None
    solver.runner.raise_step_limit()
    if is_refuted(solver, trial, options):
        return None
    return Counterexample(solver.runner, trial, equal_sizes or find_hidden_equality(solver, trial))


def _check_variations(solver: Solver, base: Trial, options: Witness) -> Counterexample | None:
    """Check the code that default arguments, the likeliest rank or a batch of many examples leave out."""
    component = solver.component
    for arguments in _propose_options(solver, base.witness):
        trial = solver.runner.run(base.witness.with_arguments(arguments))
        is_rank_error = trial.failure is not None and trial.failure.is_rank_error
        if is_rank_error and any(isinstance(argument, str) for argument in arguments.values()):
            continue  # a string option may select a branch that expects another layout of the input
        if found := _confirm_counterexample(solver, trial, options.with_arguments(arguments)):
            return found
    inspected = _get_inspected_attributes(component)
    first = base.witness.arguments[solver.inputs[0]]
    assert isinstance(first, ArrayArgument)
    trials = [base]
    for rank in RANKS if "ndim" in inspected and not first.is_declared else ():
        other = None if rank == len(first.shape) else solver.solve(options, DEFAULT_TABLE, rank)
        if other is not None and other.is_valid:
            trials.append(other)
            if _fails_in_own_branch(other, base) and (
                found := _confirm_counterexample(solver, other, options)
            ):
                return found
    for trial in trials if "squeeze" in inspected else ():
        if found := _check_single_example(solver, trial):
            return found
    return None


def _fails_in_own_branch(trial: Trial, base: Trial) -> bool:
    """Return whether the failure of `trial` is due to code that the rank of `base` does not reach."""
    if trial.failure is None:
        return False
    if isinstance(trial.failure.cause, SilentFault):
        return not trial.executed <= base.executed
    return not base.has_executed(trial.failure.site)


def _propose_options(solver: Solver, witness: Witness) -> Iterator[dict[nodes.Parameter, Argument]]:
    """Yield other values for defaults: a padding for 0, a stride for 1, flags flipped, and other strings."""
    component = solver.component
    defaults = {
        parameter: function.defaults[parameter.name]
        for function in component.functions
        if function is not component.backward
        for parameter in get_parameters(function)
        if parameter.name in function.defaults and parameter not in witness.arguments
    }
    for old, new in ((0, PADDING), (1, DIVISOR)):
        raised = {
            p: argument for p, value in defaults.items() if (argument := _replace_size(value, old, new))
        }
        if raised:
            yield raised
    flags = [(parameter, value) for parameter, value in defaults.items() if isinstance(value, bool)]
    constructor = component.constructor
    for parameter, value in flags[: LIMITS.max_flags]:
        # Clearing a flag of the forward pass, such as `training`, may rule out the backward pass.
        if not value or (constructor and parameter in constructor.node.parameters):
            yield {parameter: not value}
    strings = {p: value for p, value in {**defaults, **witness.arguments}.items() if isinstance(value, str)}
    choices = [
        (parameter, choice)
        for parameter, value in strings.items()
        if not is_initializer(parameter.name)  # it selects the values of weights, not their shapes
        for choice in solver.get_usage(parameter).choices
        if choice != value
    ]
    for parameter, choice in choices[: LIMITS.max_string_choices]:
        yield {parameter: choice}


def _replace_size(default: Value, old: int, new: int) -> Argument | None:
    items = default if type(default) is tuple else (default,)
    if not items or not all(isinstance(item, SymbolicInt) and item.size == old for item in items):
        return None
    return (new,) * len(items) if type(default) is tuple else new


def _get_inspected_attributes(component: Component) -> set[str]:
    """Return the attribute names in the passes of `component`, with `len(x.shape)` counted as `ndim`."""
    names = set()
    for function in filter(None, (component.forward, component.backward)):
        # An assertion rules other ranks out; it does not select a branch for them.
        statements = (node for node in function.node.body if not isinstance(node, nodes.Assert))
        for node in (node for statement in statements for node in statement.walk()):
            if isinstance(node, nodes.Attribute):
                names.add(node.name)
            elif isinstance(node, nodes.Call) and isinstance(node.func, nodes.Name) and node.func.id == "len":
                names.update(
                    "ndim" for arg in node.args if isinstance(arg, nodes.Attribute) and arg.name == "shape"
                )
    return names


def _check_single_example(solver: Solver, trial: Trial) -> Counterexample | None:
    """Return a counterexample in which `squeeze` drops a batch axis of size 1."""
    shape = trial.witness.shapes[solver.inputs[0]]
    if len(shape) < 2 or shape[0] in trial.witness.parameter_sizes:
        return None
    free = [size for size in shape[1:] if size not in trial.witness.parameter_sizes]
    for witness in (trial.witness, *(trial.witness.substitute({size: 1}) for size in free)):
        batch, single = solver.runner.run(witness), solver.runner.run(witness.substitute({shape[0]: 1}))
        failure = single.failure
        is_batch_valid = batch.is_valid and batch.failure is None
        if is_batch_valid and failure is not None and failure.is_certain and batch.has_executed(failure.site):
            return Counterexample(solver.runner, single)
    return None
