"""Records the shape of every expression, parameter and return value, for hover and inlay hints."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from shapelint.analysis.shapes import build_shape_rows, create_shape_row
from shapelint.findings.model import Finding
from shapelint.findings.results import ShapeRow
from shapelint.interp.call_context import Frame
from shapelint.interp.interpreter import Interpreter, OperationObserver
from shapelint.ir.nodes import FunctionDef, Node, Return
from shapelint.limits import LIMITS
from shapelint.rules.diagnostic import Run
from shapelint.values.arrays import Array, Unknown
from shapelint.values.heap import HeapObject, Value
from shapelint.values.objects import Function, OptionalValue, Partial

_RECORDED_TYPES = frozenset([Array, Unknown, OptionalValue, tuple, Function, Partial])


class Signature(NamedTuple):
    """The shapes of a function's arguments and results. None stands for a value that is not an array."""

    parameters: list[ShapeRow | None]
    results: list[ShapeRow | None]  # several if the function returns a tuple


class RunShapes:
    """The values of the expressions in one run. They are formatted on first use, since most never are."""

    def __init__(
        self, run: Run, values: dict[Node, list[Value]], functions: set[FunctionDef], bindings: HeapObject
    ) -> None:
        """`bindings` holds what the interpreter has learned about sizes and ranks in `run`."""
        self._run, self._values, self._functions = run, values, functions
        self._bindings, self._saved_bindings = bindings, dict(bindings)
        self.is_synthetic = run.result.is_synthetic

    @cached_property
    def assignment_rows(self) -> list[ShapeRow]:
        self._restore_bindings()
        return [row for row, _ in build_shape_rows(self._run)]

    @cached_property
    def expression_rows(self) -> list[ShapeRow]:
        """The row of each expression that was an array."""
        self._restore_bindings()
        return [row for node, values in self._values.items() if (row := self._create_row(node, values))]

    @cached_property
    def signatures(self) -> dict[FunctionDef, Signature]:
        self._restore_bindings()
        return {function: self._create_signature(function) for function in self._functions}

    @cached_property
    def function_references(self) -> dict[Node, FunctionDef]:
        """The definition that each expression evaluated to, if that was a function or a method."""
        callees = (
            (node, values[0].function if isinstance(values[0], Partial) else values[0])
            for node, values in self._values.items()
        )
        return {node: callee.node for node, callee in callees if isinstance(callee, Function)}

    def _restore_bindings(self) -> None:
        """Undo the rollback that ended the run. The analysis is over, so nothing else reads the bindings."""
        self._bindings.clear()
        self._bindings.update(self._saved_bindings)

    def _create_row(self, node: Node, values: Sequence[Value]) -> ShapeRow | None:
        present = (value.value if isinstance(value, OptionalValue) else value for value in values)
        arrays = [value for value in present if isinstance(value, (Array, Unknown))]
        return create_shape_row(self._run, node, arrays)

    def _create_signature(self, function: FunctionDef) -> Signature:
        parameters = [self._create_row(node, self._values.get(node, ())) for node in function.parameters]
        returned = [value for node in _iter_returned(function) for value in self._values.get(node, ())]
        tuples = [value for value in returned if type(value) is tuple]
        is_tuple = len(tuples) == len(returned) and len(set(map(len, tuples))) == 1
        columns = zip(*tuples, strict=True) if is_tuple else [tuple(returned)]
        return Signature(parameters, [self._create_row(function, values) for values in columns])


class ExpressionRecorder:
    """A RunObserver that collects a RunShapes for each entry point of one file."""

    def __init__(self) -> None:
        self.runs: list[RunShapes] = []
        self.discard()

    def watch(self, vm: Interpreter) -> OperationObserver:
        # Only this interpreter's methods are wrapped, so that other runs pay nothing on their hottest path.
        evaluate, enter_function = vm.eval, vm.enter_function

        def evaluate_and_record(node: Node) -> Value:
            value = evaluate(node)
            if type(value) in _RECORDED_TYPES and vm.observer:
                self._record_value(vm, node, value)
            return value

        @contextmanager
        def enter_and_record(frame: Frame, node: FunctionDef) -> Generator[None]:
            if vm.observer:
                self._functions.add(node)
                for parameter in node.parameters:
                    self._record_value(vm, parameter, frame.scope.get(parameter.name))
            with enter_function(frame, node):
                yield

        vars(vm).update(eval=evaluate_and_record, enter_function=enter_and_record)
        return lambda function, args, kwargs, result: None

    def keep(self, run: Run, counterexample: Finding | None = None) -> None:
        if counterexample is None:  # its sizes are arbitrary
            self.runs.append(RunShapes(run, self._values, self._functions, self._bindings))
        self.discard()

    def discard(self) -> None:
        self._values: dict[Node, list[Value]] = {}
        self._functions: set[FunctionDef] = set()
        self._bindings = HeapObject()

    def _record_value(self, vm: Interpreter, node: Node, value: Value) -> None:
        self._bindings = vm.bindings
        values = self._values.setdefault(node, [])
        if len(values) < LIMITS.max_values_per_expression and not (values and values[-1] is value):
            values.append(value)


def _iter_returned(function: FunctionDef) -> Iterator[Node]:
    """Yield the expression of each `return` statement of `function`, but not of the functions in it."""
    pending = list(function.body)
    for node in pending:
        if isinstance(node, Return) and node.value:
            yield node.value
        elif not isinstance(node, FunctionDef):
            pending += node.children()
