"""The call stack, and the dynamic context in which the current node is interpreted."""

from collections.abc import Generator
from contextlib import contextmanager

from shapelint.ir.nodes import Node
from shapelint.values.containers import Consumer
from shapelint.values.heap import ABSENT, Changes, Checkpoint, Value
from shapelint.values.objects import Function, NamedSizes, Scope


class JumpTarget:
    """The target of a `return`, `break` or `continue`, at which the paths that jump to it are joined."""

    __slots__ = ("deferred_jumps", "incoming_states", "kind", "mark", "unknown_branch_depth", "value")

    def __init__(
        self, kind: str, unknown_branch_depth: int, deferred_jumps: dict[str, Value] | None = None
    ) -> None:
        # If given, every jump stops here for cleanup code to run, and its value is stored under its kind.
        self.deferred_jumps = deferred_jumps
        self.kind, self.unknown_branch_depth = kind, unknown_branch_depth
        self.mark: Checkpoint | None = None
        self.incoming_states: list[tuple[Changes, Value]] = []
        self.value: Value = ABSENT  # set when the only live path jumps directly here


class Frame:
    """One activation of a function, a class body or a module's top level."""

    __slots__ = (
        "consumer",
        "declared",
        "function",
        "jump_targets",
        "methods",
        "outer",
        "receiver",
        "scope",
        "unknown_branch_depth",
    )

    def __init__(self, scope: Scope, function: Function | None = None, unknown_branch_depth: int = 0) -> None:
        self.scope, self.function, self.unknown_branch_depth = scope, function, unknown_branch_depth
        self.receiver: Value = None
        self.jump_targets: list[JumpTarget] = []
        self.outer: dict[str, Scope] | None = None  # the scope of each `global` and `nonlocal` name
        self.consumer: Consumer | None = None  # in a generator: receives what it yields
        self.methods: list[Function] | None = None  # in a class body
        self.declared: NamedSizes = {}


class CallContext:
    """Each field changes only for the duration of one of the context managers below."""

    def __init__(self, scope: Scope) -> None:
        self.frame = Frame(scope)
        self.stack: list[Frame] = []  # the frames of the active function calls
        self.unknown_branch_depth = 0  # open branches whose condition is undecided
        self.compared_settings: frozenset[str] = frozenset()  # what those conditions compare with a string
        self.error_suppression_depth = 0  # open blocks in which a shape error is expected
        self.exception_handler_depth = 0  # open blocks that catch some exception
        self.in_synthetic_entry = False  # running a function that no analyzed code calls
        self.in_import_or_decorator = False
        self.affine_product: Node | None = None  # the product being evaluated, if a term is added to it

    @contextmanager
    def enter_function(self, frame: Frame) -> Generator[None]:
        saved = self.frame, self.error_suppression_depth
        self.frame = frame
        self.stack.append(frame)
        try:
            yield
        finally:
            self.stack.pop()
            self.frame, self.error_suppression_depth = saved

    @contextmanager
    def enter_frame(self, frame: Frame) -> Generator[None]:
        saved, self.frame = self.frame, frame
        try:
            yield
        finally:
            self.frame = saved

    @contextmanager
    def return_to_frame(self, frame: Frame, stack: list[Frame], suppression_depth: int) -> Generator[None]:
        """Continue in `frame`, with its call `stack`, while a generator that it iterates is suspended."""
        saved = self.frame, self.stack, self.error_suppression_depth
        self.frame, self.stack, self.error_suppression_depth = frame, stack, suppression_depth
        try:
            yield
        finally:
            self.frame, self.stack, self.error_suppression_depth = saved

    @contextmanager
    def enter_top_level(self, scope: Scope, *, is_synthetic: bool) -> Generator[None]:
        """Leave the current call for a synthetic entry point, or else for an imported module's top level."""
        saved = vars(self).copy()
        self.frame, self.unknown_branch_depth, self.error_suppression_depth = Frame(scope), 0, 0
        self.in_synthetic_entry, self.in_import_or_decorator = is_synthetic, not is_synthetic
        try:
            yield
        finally:
            vars(self).update(saved)

    @contextmanager
    def enter_decorator(self) -> Generator[None]:
        saved = self.in_import_or_decorator
        self.in_import_or_decorator = True
        try:
            yield
        finally:
            self.in_import_or_decorator = saved

    @contextmanager
    def enter_unknown_branch(self) -> Generator[None]:
        self.unknown_branch_depth += 1
        try:
            yield
        finally:
            self.unknown_branch_depth -= 1

    @contextmanager
    def enter_setting_test(self, settings: set[str]) -> Generator[None]:
        saved, self.compared_settings = self.compared_settings, self.compared_settings | settings
        try:
            yield
        finally:
            self.compared_settings = saved

    @contextmanager
    def enter_affine_product(self, product: Node | None) -> Generator[None]:
        saved, self.affine_product = self.affine_product, product
        try:
            yield
        finally:
            self.affine_product = saved

    @contextmanager
    def suppress_errors(self) -> Generator[None]:
        """Make a shape error end its path without a report."""
        self.error_suppression_depth += 1
        try:
            yield
        finally:
            self.error_suppression_depth -= 1

    @contextmanager
    def enter_exception_handler(self) -> Generator[None]:
        self.exception_handler_depth += 1
        try:
            yield
        finally:
            self.exception_handler_depth -= 1

    def suppress_errors_until_return(self) -> None:
        self.error_suppression_depth += 1
