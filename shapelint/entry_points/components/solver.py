"""Searches for a witness that the forward pass of a component accepts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from shapelint.entry_points.components.inference import (
    DEFAULT_TABLE,
    DIVISOR,
    PADDING,
    SizeTable,
    infer_arrays,
    infer_parameters,
)
from shapelint.entry_points.components.interface import (
    Component,
    Kind,
    find_upstream_parameter,
    get_parameters,
    get_required_parameters,
)
from shapelint.entry_points.components.trial import Trial, TrialRunner, run_forward_pass
from shapelint.entry_points.components.usage import Usage, find_usage
from shapelint.entry_points.components.witness import Argument, ArrayArgument, Placeholder, Witness
from shapelint.entry_points.conventions import is_output_shape
from shapelint.ir.nodes import Parameter
from shapelint.limits import LIMITS

SCALE = 0.5  # for a learning rate
RANKS = (2, 4, 3, 1)  # of the input, the likeliest first
# The rank of the input, and the first axis of the shape that the component is told: 1 omits the batch.
_LAYOUTS = ((4, 1), (4, 0), (2, 1), (3, 0), (3, 1), (2, 0), (1, 0))


class Solver:
    """Infers argument types by a symbolic run, and equates further sizes where the forward pass fails."""

    def __init__(self, runner: TrialRunner) -> None:
        self.runner, self.component = runner, runner.component
        self.inputs = self.component.inputs
        self._usages: dict[Parameter, Usage] = {}
        self._scale_candidates = _find_scale_candidates(self.component)

    def solve(self, options: Witness, table: SizeTable, rank: int | None = None) -> Trial | None:
        """Return a valid trial, or else the one that got furthest, or None if no input was inferred.

        `options` holds the arguments that are already chosen. `rank` is that of the first input.
        """
        if not self.inputs:
            return None
        witness = options.with_arguments({self.inputs[0]: Placeholder(rank)})
        with self.runner.enter_search_step(witness) as caller:
            run_forward_pass(caller)
            parameters, arrays = infer_parameters(caller, table), infer_arrays(caller, table, self.inputs[0])
        if self.inputs[0] in parameters:
            return None
        if rank is None and self.inputs[0] not in arrays:
            witness = witness.with_arguments({self.inputs[0]: Placeholder(RANKS[0])})
        if parameters or self.inputs[0] not in arrays:
            witness = witness.with_arguments(parameters)
            with self.runner.enter_search_step(witness) as caller:
                run_forward_pass(caller)
                arrays = infer_arrays(caller, table, self.inputs[0])
                witness = witness.with_arguments(infer_parameters(caller, table))
        arrays.setdefault(
            self.inputs[0], ArrayArgument(tuple(islice(table.iterate_axes(), rank or RANKS[0])))
        )
        witness = witness.with_arguments(arrays)
        scales = [
            p for p in self._scale_candidates if p not in witness.arguments and self.get_usage(p).is_scale
        ]
        witness = witness.with_arguments(dict.fromkeys(scales, SCALE))
        if self.component.kind is Kind.LOSS and self.inputs[1] not in witness.arguments:
            trial = self.repair(witness.with_arguments({self.inputs[1]: witness.arguments[self.inputs[0]]}))
            if trial.is_valid:
                return trial
        return self.repair(witness)

    def get_usage(self, parameter: Parameter) -> Usage:
        if parameter not in self._usages:
            self._usages[parameter] = find_usage(parameter.name, self.component.bodies)
        return self._usages[parameter]

    def propose_aligned_inputs(self, witness: Witness) -> Iterator[Witness]:
        """Yield the witnesses in which a tuple argument is the shape of one example, or of one image."""
        shape = witness.shapes[self.inputs[0]]
        for sizes in witness.arguments.values():
            if type(sizes) is tuple and 1 < len(sizes) == len(set(sizes)) <= len(shape):
                for end in (len(shape), 3) if (len(sizes), len(shape)) == (2, 4) else (len(shape),):
                    yield witness.substitute(dict(zip(sizes, shape[end - len(sizes) : end], strict=True)))

    def propose_layouts(self, options: Witness) -> Iterator[tuple[Witness, int]]:
        """Yield each rank of the input, with each way to tell the component its shape."""
        if any(self.runner.input_shape_slots):
            min_length = self.runner.input_shape_slots.min_length
            layouts = (layout for layout in _LAYOUTS if layout[0] - layout[1] >= min_length)
            yield from ((replace(options, input_shape_start=start), rank) for rank, start in layouts)
        else:
            yield from ((options, rank) for rank in RANKS)

    def repair(self, witness: Witness, depth: int = LIMITS.max_repairs) -> Trial:
        """Return the trial of `witness` after up to `depth` changes that the forward pass demands."""
        trial = self.runner.run(witness)
        if trial.is_valid or trial.failure is None or not depth or trial.has_hard_coded_accumulator():
            return trial
        for candidate in self._propose_repairs(trial):
            attempt = self.runner.run(candidate)
            if attempt.is_valid:
                return attempt
            if attempt.failure is not None and _has_progressed(trial, attempt):
                return self.repair(candidate, depth - 1)
        return trial

    def _propose_repairs(self, trial: Trial) -> Iterator[Witness]:
        witness, failure = trial.witness, trial.failure
        assert failure is not None
        free = [size for size in witness.axis_sizes if size not in witness.parameter_sizes]
        sizes = {*witness.axis_sizes, *witness.parameter_sizes}
        for actual, expected in (failure.sizes, failure.sizes[::-1]) if len(failure.sizes) == 2 else ():
            # `actual` is an axis of an argument, or a multiple of one.
            for size in reversed(free) if actual > 0 and expected > 0 else ():
                if actual % size == 0 and size * expected % actual == 0:
                    value = size * expected // actual
                    is_plausible = size == actual or value in sizes or len(witness.shapes) == 1
                    candidate = witness.substitute({size: value})
                    if is_plausible and self._has_independent_axes(candidate, trial):
                        yield candidate
        if not failure.is_independent_of_sizes:
            yield from self.propose_square_inputs(trial)
        if self.component.kind is Kind.LOSS:
            targets = witness.shapes.get(self.inputs[1], ())
            if len(targets) > 1:
                yield witness.with_arguments({self.inputs[1]: ArrayArgument(targets[:-1])})  # class indices

    def _has_independent_axes(self, candidate: Witness, trial: Trial) -> bool:
        """Return whether `candidate` keeps apart the axes of each argument that `trial` has apart."""
        before = trial.witness.shapes
        return all(
            len(set(shape)) == len(set(before[parameter]))
            and not any(
                size == 1 != before[parameter][i] and trial.is_read(parameter, i)
                for i, size in enumerate(shape)
            )
            for parameter, shape in candidate.shapes.items()
        )

    def propose_square_inputs(self, trial: Trial) -> Iterator[Witness]:
        """Yield the witnesses with two adjacent axes equal, where the code reads at most one of them."""
        shapes = trial.witness.shapes
        weight_sizes = {
            *trial.witness.parameter_sizes,
            *(n for p, shape in shapes.items() if p not in self.inputs[:1] for n in shape),
        } - {1}
        for parameter, shape in shapes.items():
            # A matrix beside a layer's own weights may be an adjacency matrix or a mask.
            has_extra_input = self.component.cls is not None and sum(p in shapes for p in self.inputs) > 1
            if len(shape) == 2 and (trial.has_product or trial.batch_sizes) and not has_extra_input:
                continue
            for first, second in pairwise(range(len(shape) > 3, len(shape))):
                if parameter is self.inputs[0] and len({shape[first], shape[second]} & weight_sizes) == 1:
                    continue  # a channel axis
                is_stated = trial.failure is not None and not trial.failure.is_certain
                if is_stated or not (trial.is_read(parameter, first) and trial.is_read(parameter, second)):
                    yield trial.witness.substitute({shape[second]: shape[first]})

    def propose_optional_arguments(self, witness: Witness) -> dict[Parameter, Argument]:
        """Return a placeholder for each argument of the constructor that defaults to None."""
        constructor = self.component.constructor
        if constructor is None:
            return {}
        return {
            p: Placeholder()
            for p in get_parameters(constructor)
            if constructor.defaults.get(p.name, 0) is None
        }

    def propose_arguments_by_usage(self, witness: Witness) -> dict[Parameter, Argument]:
        """Return small sizes for the required parameters that `witness` lacks and that are used as sizes."""
        component, slots = self.component, self.runner.input_shape_slots
        known = {*witness.arguments, *slots.parameters, *slots.previous_layers}
        sizes = (size for size in DEFAULT_TABLE.iterate_parameters() if size not in witness.parameter_sizes)
        arguments: dict[Parameter, Argument] = {}
        for function in component.functions:
            for parameter in get_required_parameters(function) if function is not component.backward else ():
                # Nothing shows which shape of the output fits the other arguments.
                if parameter in known or is_output_shape(parameter.name):
                    continue
                usage = self.get_usage(parameter)
                if usage.choices:
                    arguments[parameter] = usage.choices[0]
                elif usage.is_tested_as_int:
                    arguments[parameter] = DIVISOR if usage.is_divisor else next(sizes)
                elif 1 < usage.tuple_length <= LIMITS.max_spatial_rank and not usage.is_other:
                    arguments[parameter] = tuple(islice(sizes, usage.tuple_length))
                elif usage.is_number and not usage.is_other and usage.tuple_length <= 1:
                    arguments[parameter] = (
                        DIVISOR if usage.is_divisor else PADDING if usage.is_doubled else next(sizes)
                    )
        return arguments


def _find_scale_candidates(component: Component) -> list[Parameter]:
    """Return the required parameters that may be a learning rate, which only a backward pass uses."""
    if component.backward is None:
        return []
    functions = filter(None, (component.constructor, *component.setup))
    parameters = [parameter for function in functions for parameter in get_required_parameters(function)]
    upstream = find_upstream_parameter(component.forward, component.backward)
    return [p for p in (*get_required_parameters(component.backward)[1:], *parameters) if p is not upstream]


def _has_progressed(before: Trial, after: Trial) -> bool:
    """Return whether `after` fails later than `before`, or at the same operation on another pair of sizes."""
    assert before.failure is not None
    assert after.failure is not None
    if after.failure.site is not before.failure.site:
        return after.has_executed(before.failure.site) and len(after.executed) >= len(before.executed)
    return set(after.failure.sizes).isdisjoint(before.failure.sizes)


def propose_other_ranks(witness: Witness) -> Iterator[Witness]:
    """Yield `witness` with an axis dropped or a unit axis added, in one array or in all of one shape."""
    arrays = {
        p: a for p, a in witness.arguments.items() if isinstance(a, ArrayArgument) and not a.is_declared
    }
    for parameter, array in arrays.items():
        shape = array.shape
        shapes = [(*shape, 1), (1, *shape)]
        if len(shape) > 1:
            shapes += [shape[1:], shape[:-1], (*shape[1:], 1)]
        for other in shapes:
            changes: dict[Parameter, Argument] = {parameter: replace(array, shape=other)}
            yield witness.with_arguments(changes)
            yield witness.with_arguments({p: changes[parameter] for p, a in arrays.items() if a == array})
