"""The state of one run, and the dispatch from a node to the function that interprets it."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from shapelint.interp.alias_writes import AliasWriter
from shapelint.interp.budget import Budget
from shapelint.interp.call_context import CallContext, Frame
from shapelint.interp.error_reporting import AFTER_FINDING as AFTER_FINDING
from shapelint.interp.error_reporting import ErrorReporter
from shapelint.interp.error_reporting import PathEndedError as PathEndedError
from shapelint.interp.event_log import EventLog
from shapelint.interp.events import AssignmentEvent
from shapelint.interp.state import State
from shapelint.ir.loader import Loader
from shapelint.ir.nodes import FunctionDef, Name, Node
from shapelint.limits import LIMITS
from shapelint.ops.context import AssumptionKey, ShapeContext
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, Call, Unknown
from shapelint.values.heap import ABSENT, Checkpoint, HeapObject, Value
from shapelint.values.objects import (
    Imported,
    Module,
    OptionalValue,
    Scope,
)

EXPRESSIONS: dict[type, Callable[[Interpreter, Any], Value]] = {}
# Each returns whether control falls through to the next statement.
STATEMENTS: dict[type, Callable[[Interpreter, Any], bool]] = {}

# Called after each shape function with its name, its arguments, and its result or error.
OperationObserver = Callable[[str, Sequence[Value], dict[str, Value], Value | MismatchError], None]


def register_handler[F: Callable[..., Any]](table: dict[type, Any], node_type: type) -> Callable[[F], F]:
    """Return a decorator that registers a function in `table` as the handler of `node_type`."""

    def register(function: F) -> F:
        table[node_type] = function
        return function

    return register


class Interpreter(ShapeContext):
    """Evaluates IR nodes over abstract values. `site`, the node being evaluated, is its program counter."""

    def __init__(
        self,
        loader: Loader,
        main: Module,
        assumptions: Mapping[AssumptionKey, int] | None = None,
        create_observer: Callable[[Interpreter], OperationObserver] | None = None,
    ) -> None:
        self.budget = Budget()
        super().__init__(assumptions, self.budget.charge)
        self.loader, self.main = loader, main
        self.state = State()
        self.context = CallContext(main.scope)
        self.events = EventLog()
        self.observer = create_observer(self) if create_observer else None
        self.unrolls_layer_loops = False
        self.errors = ErrorReporter(self, self.context, self.events)
        self.report = self.errors.report
        self.change = AliasWriter(self, self.state, self.budget).write
        self._replacements: Mapping[Node, Node] | None = None

    def start_budget(self, steps: int) -> None:
        self.budget.start(
            steps,
            LIMITS.synthetic_stall_steps if self.context.in_synthetic_entry else LIMITS.script_stall_steps,
        )

    @contextmanager
    def enter_function(self, frame: Frame, node: FunctionDef) -> Generator[None]:
        saved = self.call, self.site
        self.call = Call(node, self.site, self.call)
        try:
            with self.context.enter_function(frame):
                yield
        finally:
            self.call, self.site = saved

    @contextmanager
    def return_to_call(self, call: Call | None) -> Generator[None]:
        """Make `call` the current call, while a generator that it iterates is suspended."""
        saved, self.call = (self.call, self.site), call
        try:
            yield
        finally:
            self.call, self.site = saved

    @contextmanager
    def enter_import(self, scope: Scope) -> Generator[None]:
        """Leave the current call for the top level of the imported module that owns `scope`."""
        saved, self.call = (self.call, self.site), None
        try:
            with self.budget.suspend(), self.context.enter_top_level(scope, is_synthetic=False):
                yield
        finally:
            self.call, self.site = saved

    @contextmanager
    def enter_synthetic_entry(self) -> Generator[None]:
        self.start_entry_point()
        self.events.start_entry_point()
        self.state.start_entry_point()
        with self.context.enter_top_level(self.main.scope, is_synthetic=True):
            yield

    @contextmanager
    def unroll_layer_loops(self) -> Generator[None]:
        """Run every iteration of a loop that creates or visits layers, even if the layers are alike."""
        self.unrolls_layer_loops = True
        try:
            yield
        finally:
            self.unrolls_layer_loops = False

    @contextmanager
    def suspend_observer(self) -> Generator[None]:
        observer, self.observer = self.observer, None
        try:
            yield
        finally:
            self.observer = observer

    @contextmanager
    def replace_expressions(self, replacements: Mapping[Node, Node] | None) -> Generator[None]:
        """Evaluate each value of `replacements` in place of its key. The tree is not modified."""
        self._replacements = replacements
        try:
            yield
        finally:
            self._replacements = None

    def eval(self, node: Node) -> Value:
        if self._replacements is not None:
            node = self._replacements.get(node, node)
        if type(node) is Name:  # two nodes in five, and most are local
            value = self.context.frame.scope.get(node.id, ABSENT)
            if value is not ABSENT and type(value) is not Imported:
                return value
        return EXPRESSIONS[type(node)](self, node)

    def run(self, block: Sequence[Node]) -> bool:
        """Execute the statements of `block`. Return whether control reaches its end."""
        self.budget.spend(len(block))
        record_execution = self.events.executed.add
        for node in block:
            record_execution(node)
            execute = STATEMENTS.get(type(node))
            if execute is None:
                self.eval(node)
            elif not execute(self, node):
                return False
        return True

    @property
    def in_cross_module_call(self) -> bool:
        """Whether a synthetic entry point has called into another file, which is checked on its own."""
        return self.context.in_synthetic_entry and self.budget.cross_module_step_limit > 0

    def mark(self) -> Checkpoint:
        """Return a new checkpoint, and give it to each innermost jump target that has none."""
        mark = self.heap.mark()
        for jump_target in reversed(self.context.frame.jump_targets):
            if jump_target.mark is not None:
                break
            jump_target.mark = mark
        return mark

    def unknown(self, reason: str = "") -> Unknown:
        return Unknown(self.site, reason)

    def record_assignment(
        self, statement: Node | None, target: Node, owner: HeapObject, name: str, value: Value
    ) -> None:
        """Record an AssignmentEvent if `statement` is given and `value` may be an array."""
        if isinstance(value, OptionalValue):
            value = value.value
        if statement is not None and (type(value) is Array or type(value) is Unknown):
            self.events.assignments.append(
                AssignmentEvent(statement, target, owner, name, value, owner.get(name), self.call)
            )
