"""Decides whether a failure is the component's fault, or only that of the witness.

A failure is refuted by any plausible witness on which the same operation runs and nothing fails.
"""

from collections.abc import Iterator
from dataclasses import replace

from shapelint.entry_points.components.contract import Violation, drop_unit_axes
from shapelint.entry_points.components.inference import DEFAULT_TABLE, EVEN_TABLE, OTHER_TABLES
from shapelint.entry_points.components.solver import Solver, propose_other_ranks
from shapelint.entry_points.components.trial import Failure, SilentFault, Trial
from shapelint.entry_points.components.witness import ArrayArgument, Upstream, Witness
from shapelint.entry_points.summaries import get_last_name
from shapelint.interp.events import ShapeErrorEvent
from shapelint.ir import nodes

PERTURBATION = 60  # added to a size without changing its divisibility by a stride


def is_refuted(solver: Solver, trial: Trial, options: Witness) -> bool:
    """`options` holds the arguments of `trial` that were chosen instead of inferred."""
    failure = trial.failure
    assert failure is not None
    if trial.is_valid and _is_underdetermined(solver, trial, failure):
        return True
    if trial.is_valid and _is_product_for_elementwise(trial, failure):
        return False
    return any(passes(other, trial) for other in _run_alternatives(solver, trial, options))


def _is_product_for_elementwise(trial: Trial, failure: Failure) -> bool:
    """Return whether the gradient of an elementwise layer has a matrix product of two input-shaped arrays.

    That runs for vectors and for square inputs, but is wrong for them too.
    """
    is_product = isinstance(failure.cause, ShapeErrorEvent) and failure.cause.error.rule == "matmul-mismatch"
    shapes = {*failure.shapes, *trial.witness.shapes.values(), trial.output_shape}
    return is_product and len(shapes) == 1 and not trial.reduced_sizes


def passes(other: Trial | None, trial: Trial) -> bool:
    """Return whether `other` gets through the pass that `trial` fails in, by way of the failed operation."""
    failure = trial.failure
    assert failure is not None
    if other is None or not other.is_valid:
        return False
    if trial.is_valid and other.failure is not None:
        is_later = other.failure.site is not failure.site
        has_right_rank = failure.is_rank_error and not other.failure.is_rank_error
        if not (has_right_rank or (is_later and not other.failure.is_certain)):
            return False
    if isinstance(failure.cause, SilentFault) and not trial.executed <= other.executed:
        return False  # `trial` takes a branch that was written for its rank
    shapes, originals = other.witness.shapes, trial.witness.shapes
    for parameter, axis in trial.size_names:
        shape = shapes.get(parameter, ())
        if len(shape) == len(originals[parameter]) and shape[axis] == 1 != originals[parameter][axis]:
            return False  # code that reads a size is meant for other values than 1
    return isinstance(failure.cause, Violation) or other.has_executed(failure.site)


def _run_alternatives(solver: Solver, trial: Trial, options: Witness) -> Iterator[Trial | None]:
    witness, run = trial.witness, solver.runner.run
    yield from _with_unit_axes(solver, trial)
    yield from map(solver.repair, solver.propose_square_inputs(trial))
    yield from map(solver.repair, solver.propose_aligned_inputs(witness))
    yield from map(run, propose_other_ranks(witness))
    if trial.is_valid:
        others = (run(replace(witness, output_index=index)) for index in range(1, trial.result_count))
        yield from (other for other in others if other.output_shape is not None)
        if len(trial.output_shape or ()) == 2:
            yield run(replace(witness, upstream=Upstream.TRANSPOSED))
        if solver.component.backward is not None and not _returns_value(solver.component.backward.node):
            yield run(replace(witness, upstream=Upstream.INPUT_SHAPED))
    first = witness.arguments[solver.inputs[0]]
    assert isinstance(first, ArrayArgument)
    rank = None if first.is_declared else len(first.shape)
    for layout in solver.propose_layouts(options) if rank is not None else ():
        if layout != (options, rank):
            yield from _with_unit_axes(solver, solver.solve(layout[0], DEFAULT_TABLE, layout[1]))
    if trial.has_hard_coded_accumulator():
        return  # a literal size does not depend on the parity or divisibility of other sizes
    for table in (EVEN_TABLE, *OTHER_TABLES):
        other = solver.solve(options, table, rank)
        yield other
        if other is not None and other.failure is not None and other.is_valid:
            yield from map(solver.repair, solver.propose_square_inputs(other))


def _with_unit_axes(solver: Solver, trial: Trial | None) -> Iterator[Trial]:
    """Yield `trial`, and its variants with a size of 1 for an axis that the code does not use."""
    if trial is None:
        return
    yield trial
    witness = trial.witness
    if trial.failure is None or (trial.failure.is_rank_error and not trial.is_valid):
        return
    for parameter, shape in witness.shapes.items():
        for axis, size in enumerate(shape):
            is_used = size in trial.batch_sizes or trial.is_read(parameter, axis)
            if not is_used and size not in witness.parameter_sizes and len(drop_unit_axes(shape)) > 1:
                yield solver.repair(witness.substitute({size: 1}))


def _returns_value(function: nodes.FunctionDef) -> bool:
    """Return whether `function` returns anything but its receiver."""
    receiver = function.parameters[0].name if function.parameters else ""
    returns = (node.value for node in function.walk() if isinstance(node, nodes.Return))
    return any(value is not None and get_last_name(value) != receiver for value in returns)


def _is_underdetermined(solver: Solver, trial: Trial, failure: Failure) -> bool:
    """Return whether the backward pass needs a size that the forward pass does not tie to the input.

    An example is a `batch_size` in the constructor, which the caller has to keep equal to the input's.
    """
    witness = trial.witness
    for dim in failure.dims:
        is_given = isinstance(dim.site, (nodes.Const, nodes.Parameter))
        if is_given and isinstance(dim.size, int) and dim.size > 1 and dim.size not in trial.forward_sizes:
            return True
    ignored = [size for size in witness.parameter_sizes if size not in trial.forward_sizes]
    ignored += [size for size in witness.axis_sizes if size not in trial.reduced_sizes]
    for size in dict.fromkeys(ignored):
        if size in (trial.output_shape or ()) or (
            size in witness.parameter_sizes and size in trial.forward_sizes
        ):
            continue
        other = solver.runner.run(witness.substitute({size: size + PERTURBATION}))
        is_ignored = other.is_valid and other.output_shape == trial.output_shape
        if is_ignored and (other.failure is None or other.failure.differences != failure.differences):
            return True
    return False
