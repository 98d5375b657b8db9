"""Interprets a component on one witness, and records what the search for a counterexample needs."""

from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.entry_points.components.calls import ComponentCaller, get_array, get_sizes
from shapelint.entry_points.components.contract import GradientContract, Violation
from shapelint.entry_points.components.input_shapes import InputShapeSlots, find_input_shape_slots
from shapelint.entry_points.components.interface import Component, Kind
from shapelint.entry_points.components.tensors import OperationCaller
from shapelint.entry_points.components.witness import Sizes, Witness
from shapelint.entry_points.session import Session
from shapelint.interp.budget import OutOfBudgetError
from shapelint.interp.events import ShapeErrorEvent
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.result import InterpretationResult
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.arrays import Array

STEPS_PER_TRIAL = 50  # charged for the work around the interpreter

# Older NumPy accepts what `array-to-scalar` reports, so it says nothing about a witness.
_ADVISORY_RULES = ("stale-shape", "contradicted-docstring", "loose-contract", "array-to-scalar")
_RANK_RULES = ("bad-axis", "unpack-mismatch")
_STATED_CONSTRAINTS = ("shape-assertion", "broken-contract")


class SearchLimitError(Exception):
    """A trial, or all trials of one component together, reached a step limit."""


class SilentFault(NamedTuple):
    """What a rule about intent reports in a run on which nothing raises."""

    site: nodes.Node


type FaultFinder = Callable[[InterpretationResult], Iterable[SilentFault]]


class Failure(NamedTuple):
    """A mismatch, a violation of the gradient contract, or a silent fault."""

    site: nodes.Node
    cause: ShapeErrorEvent | Violation | SilentFault
    shapes: tuple[Sizes | None, ...]  # of the operands
    sizes: Sizes  # those that had to be equal, if the failure is about two sizes
    dims: tuple[SymbolicInt, ...]  # those sizes and their factors, or else all of the operands' sizes
    is_certain: bool  # it rests on no guess, and is not a constraint that the code states

    @property
    def is_rank_error(self) -> bool:
        return not self.sizes and isinstance(self.cause, ShapeErrorEvent)

    @property
    def is_independent_of_sizes(self) -> bool:
        """Whether the operation fails for any arrays of these ranks."""
        return (
            self.is_rank_error
            and isinstance(self.cause, ShapeErrorEvent)
            and self.cause.error.rule in _RANK_RULES
        )

    @property
    def differences(self) -> frozenset[int]:
        """The sizes in which the operands disagree."""
        shapes = [set(shape) for shape in self.shapes if shape is not None]
        return frozenset(self.sizes or (shapes[0] ^ shapes[1] if len(shapes) == 2 else ()))


@dataclass(slots=True)
class Trial:
    witness: Witness
    is_valid: bool = False  # the forward pass ended without a failure, so the interface allows the witness
    failures: list[Failure] = field(default_factory=list)  # in the order in which they occurred
    executed: set[nodes.Node] = field(default_factory=set)  # statements
    is_complete: bool = False  # the forward pass was followed well enough to have rejected a wrong witness
    output_shape: Sizes | None = None
    result_count: int = 1  # of the forward pass
    has_gradients: bool = False  # an autograd operation gave each operand a gradient of known shape
    has_product: bool = False  # the forward pass has a matrix product
    forward_sizes: set[int] = field(default_factory=set)  # of every array in the forward pass
    reduced_sizes: set[int] = field(default_factory=set)  # of the operands of its reductions and products
    batch_sizes: set[int] = field(default_factory=set)  # of the axes that the code treats as a batch
    weight_shapes: set[Sizes] = field(default_factory=set)  # of the arrays that the component allocates
    size_names: dict[tuple[nodes.Parameter, int], str] = field(default_factory=dict)  # of the axes it reads

    @property
    def failure(self) -> Failure | None:
        return self.failures[0] if self.failures else None

    def has_executed(self, site: nodes.Node) -> bool:
        for statement in self.executed:
            body = getattr(statement, "body", None)
            end = body[0].start if isinstance(body, list) and body else statement.end
            if statement.source is site.source and statement.start <= site.start < end:
                return True
        return False

    def get_size_name(self, size: int) -> str:
        """Return the variable that the code reads `size` into, else a parameter or an axis that has it."""
        shapes = self.witness.shapes
        names = [
            name for (parameter, axis), name in self.size_names.items() if shapes[parameter][axis] == size
        ]
        names += [name for name, value in self.witness.iterate_named_sizes() if value == size]
        return max(names, key=str.isidentifier)

    def has_hard_coded_accumulator(self) -> bool:
        """Return whether the failure adds into `np.zeros` of a literal size that is a variable elsewhere."""
        failure = self.failure
        if failure is None or not isinstance(failure.cause, ShapeErrorEvent) or len(failure.sizes) != 2:
            return False
        error = failure.cause.error
        if error.rule != "store-mismatch" or not isinstance(failure.site, nodes.AugAssign):
            return False
        is_literal = error.operands[0].op == "zeros" and isinstance(error.sizes[0].site, nodes.Const)
        size, shapes = failure.sizes[1], self.witness.shapes
        is_read = any(shapes[parameter][axis] == size for parameter, axis in self.size_names)
        return is_literal and is_read and any(size in shape for shape in self.weight_shapes)

    def is_read(self, parameter: nodes.Parameter, axis: int) -> bool:
        return (parameter, axis) in self.size_names


class TrialRunner:
    """Runs the trials of one component, each at most once."""

    def __init__(
        self, session: Session, component: Component, find_faults: FaultFinder | None = None
    ) -> None:
        self.session, self.component, self._find_faults = session, component, find_faults
        self._trials: dict[Witness, Trial] = {}
        self._steps, self._step_limit = 0, LIMITS.component_search_steps
        self.has_reached_limit = False
        is_operation = component.kind is Kind.OPERATION
        self.input_shape_slots = InputShapeSlots() if is_operation else find_input_shape_slots(component)

    def run(self, witness: Witness) -> Trial:
        if witness not in self._trials:
            with self.enter_search_step(witness) as caller:
                trial = self._trials[witness] = run_trial(caller)
                if self._find_faults and trial.is_valid and trial.is_complete and not trial.failures:
                    faults = self._find_faults(self.session.get_result())
                    trial.failures = [Failure(fault.site, fault, (), (), (), True) for fault in faults]
        return self._trials[witness]

    @contextmanager
    def suppress_step_limit(self) -> Generator[None]:
        """End the block, and set `has_reached_limit`, if the search reaches a step limit."""
        try:
            yield
        except SearchLimitError:
            self.has_reached_limit = True

    def raise_step_limit(self) -> None:
        self._step_limit = LIMITS.component_search_steps + LIMITS.refutation_steps

    def always_fail_together(self, first: nodes.Node, second: nodes.Node) -> bool:
        """Return whether every valid trial so far that failed at `first` also failed at `second`."""
        sites = (
            {failure.site for failure in trial.failures} for trial in self._trials.values() if trial.is_valid
        )
        return all(second in failed for failed in sites if first in failed)

    @contextmanager
    def enter_search_step(self, witness: Witness) -> Generator[ComponentCaller]:
        """Like `enter`, but charged to the component and hidden from the observer."""
        if self._steps > self._step_limit:
            raise SearchLimitError
        budget = self.session.vm.budget
        steps = budget.steps
        with self.session.vm.suspend_observer(), self.enter(witness) as caller:
            try:
                yield caller
            except OutOfBudgetError, RecursionError:
                self._step_limit = 0
        self._steps += budget.steps - steps + STEPS_PER_TRIAL
        if not self._step_limit:
            raise SearchLimitError  # only now, so that the entry point has been rolled back

    @contextmanager
    def enter(self, witness: Witness) -> Generator[ComponentCaller]:
        """Start an entry point, and roll it back after the block."""
        vm = self.session.vm
        vm.state.call_histories.clear()  # or a helper that every trial calls would stop being interpreted
        caller_type = OperationCaller if self.component.kind is Kind.OPERATION else ComponentCaller
        with (
            vm.isolate(),
            vm.events.isolate_calls(keep=False),
            vm.events.isolate_executed(),
            self.session.enter_entry_point(min(self._step_limit // 2, LIMITS.component_search_steps)),
            vm.budget.extend_cross_module_calls(LIMITS.component_cross_module_steps),
        ):
            yield caller_type(vm, self.component, witness, self.input_shape_slots)


def run_forward_pass(caller: ComponentCaller) -> tuple[bool, int]:
    """Return whether the forward pass returned, and the index in `vm.arrays` at which it began."""
    start = 0
    try:
        caller.run_setup()
        start = len(caller.vm.arrays)
        caller.run_forward()
    except PathEndedError:
        return False, start
    return True, start


def run_trial(caller: ComponentCaller) -> Trial:
    vm, trial = caller.vm, Trial(caller.witness)
    has_returned, start = run_forward_pass(caller)
    forward_arrays, end = vm.arrays[start:], len(vm.arrays)
    trial.failures = _find_mismatches(caller)
    trial.is_valid = has_returned and trial.failure is None
    trial.output_shape, trial.result_count = get_sizes(vm, caller.output), len(caller.results)
    trial.is_complete = trial.output_shape is not None or not vm.events.unchecked
    allocations = (array for array in vm.arrays if array.is_initial_value)
    trial.weight_shapes = {shape for array in allocations if (shape := get_sizes(vm, array))}
    trial.has_product = any(array.op == "matmul" for array in forward_arrays)
    trial.forward_sizes = _collect_sizes(vm, (a for array in forward_arrays for a in (array, *array.inputs)))
    reductions = (array for array in forward_arrays if _is_reduction(array) or array.op == "matmul")
    trial.reduced_sizes = _collect_sizes(vm, (operand for array in reductions for operand in array.inputs))
    if trial.is_valid and caller.component.backward is not None:
        _run_backward_pass(caller, trial)
    # A softmax along one axis does not show that the network around it takes a batch.
    batched = filter(_is_reduction, vm.arrays[end if trial.has_product else start :])
    trial.batch_sizes = _collect_sizes(vm, (array.inputs[0] for array in batched if array.shape))
    trial.executed = vm.events.executed
    _record_size_reads(caller, trial)
    return trial


def _run_backward_pass(caller: ComponentCaller, trial: Trial) -> None:
    contract = None if isinstance(caller, OperationCaller) else GradientContract(caller)
    violation = None
    with suppress(PathEndedError):
        result = caller.run_backward()
        if isinstance(caller, OperationCaller):
            violation, trial.has_gradients = caller.find_violation(), caller.has_known_gradients()
        elif contract is not None:
            violation = contract.find_violation(result)
    if isinstance(caller, OperationCaller) and not caller.has_valid_seed():
        trial.is_valid = False
        return
    trial.failures = _find_mismatches(caller)
    if trial.failure is None and violation is not None:
        arrays = violation.gradient, violation.value
        shapes = tuple(get_sizes(caller.vm, array) for array in arrays)
        trial.failures = [Failure(violation.site, violation, shapes, (), _get_dims(caller.vm, arrays), True)]


def _find_mismatches(caller: ComponentCaller) -> list[Failure]:
    """Return the first mismatch at each site."""
    events: dict[nodes.Node, ShapeErrorEvent] = {}
    for event in caller.vm.events.shape_errors:
        if event.error.rule not in _ADVISORY_RULES:
            events.setdefault(event.site, event)
    return [_create_failure(caller, event) for event in events.values()]


def _create_failure(caller: ComponentCaller, event: ShapeErrorEvent) -> Failure:
    vm, error = caller.vm, event.error
    sizes = tuple(size for size in event.sizes if isinstance(size, int))
    is_certain = len(sizes) == len(event.sizes) and not error.coincidence
    is_certain &= bool(error.operands)  # a negative or fractional size may be due to the chosen values
    is_certain &= all(vm.get_evidence(array) is not Evidence.ASSUMED for array in error.operands)
    if error.rule in _STATED_CONSTRAINTS:
        # In a backward pass, an assertion about a computed array is a postcondition.
        is_certain &= caller.upstream is not None and all(a.op != "argument" for a in error.operands)
    dims = tuple(part for dim in error.sizes for part in (dim, *dim.factors)) or _get_dims(vm, error.operands)
    shapes = tuple(get_sizes(vm, array) for array in error.operands)
    return Failure(event.site, event, shapes, sizes, dims, is_certain)


def _get_dims(vm: Interpreter, arrays: Iterable[Array]) -> tuple[SymbolicInt, ...]:
    return tuple(dim for shape in map(vm.shape, arrays) if isinstance(shape, tuple) for dim in shape)


def _collect_sizes(vm: Interpreter, arrays: Iterable[Array]) -> set[int]:
    return {size for dim in set(_get_dims(vm, arrays)) if (size := vm.value(dim)) is not None}


def _is_reduction(array: Array) -> bool:
    return bool(array.axes and array.inputs) and array.op != "transpose"


def _record_size_reads(caller: ComponentCaller, trial: Trial) -> None:
    """Record the axes of array arguments that the code reads from `.shape`, with the names it gives them."""
    for parameter in trial.witness.shapes:
        array = get_array(caller.values.get(parameter))
        for axis, dim in enumerate(_get_dims(caller.vm, [array] if array else [])):
            if dim.name.isidentifier() or dim in caller.vm.events.size_reads:
                name = dim.name if dim.name.isidentifier() else f"{parameter.name}.shape[{axis}]"
                trial.size_names[parameter, axis] = name
