"""Step budgets. They count steps, never seconds, so results are reproducible."""

from collections.abc import Generator
from contextlib import contextmanager

from shapelint.ir.nodes import FunctionDef
from shapelint.limits import LIMITS


class OutOfBudgetError(Exception):
    """The run has passed `Budget.step_limit`, or has gone too long without an array operation."""


class Budget:
    """Counts the steps of one interpreter, and raises OutOfBudgetError past a limit."""

    def __init__(self) -> None:
        self.steps = 0
        self.step_limit = 0
        self._start_steps = 0
        self.cross_module_step_limit = 0  # 0 outside a call into another module
        self.min_cross_module_step_limit = 0
        self.over_budget_functions: set[FunctionDef] = set()
        self._over_extended_budget_functions: set[FunctionDef] = set()
        self._max_steps_without_array_op = 0
        self._next_limit = 0  # `step_limit`, or earlier if no array operation occurs before it

    def start(self, steps: int, max_steps_without_array_op: int) -> None:
        """Allow `steps` more steps."""
        self.step_limit, self.cross_module_step_limit = self.steps + steps, 0
        self._start_steps, self._max_steps_without_array_op = self.steps, max_steps_without_array_op
        self.record_progress()

    @property
    def is_long_run(self) -> bool:
        """Whether so many steps have passed since `start` that repeated code gets fewer iterations."""
        return self.steps - self._start_steps > LIMITS.long_run_steps

    def charge(self, steps: int) -> None:
        """Count `steps` in code that cannot be interrupted. The next `spend` checks the limit."""
        self.steps += steps

    def charge_skipped(self, steps: int) -> None:
        """Count the `steps` of a replayed call. They take no time, so every limit moves with them."""
        self.steps += steps
        self.step_limit += steps
        self._next_limit += steps

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._next_limit:
            raise OutOfBudgetError

    def record_progress(self) -> None:
        """Restart the count of steps since the last array operation."""
        limit = self.steps + (self.cross_module_step_limit or self._max_steps_without_array_op)
        self._next_limit = limit if limit < self.step_limit else self.step_limit

    @contextmanager
    def enter_cross_module_call(self, step_limit: int) -> Generator[None]:
        """Allow `step_limit` steps between array operations. The caller's own allowance is not used up."""
        remaining = self._next_limit - self.steps
        self.cross_module_step_limit = max(step_limit, self.min_cross_module_step_limit)
        self.record_progress()
        try:
            yield
        finally:
            self.cross_module_step_limit = 0
            self._next_limit = min(self.step_limit, self.steps + remaining)

    @contextmanager
    def extend_cross_module_calls(self, step_limit: int) -> Generator[None]:
        """Give calls into other modules at least `step_limit`, also those abandoned under a lower limit."""
        saved = self.min_cross_module_step_limit, self.over_budget_functions
        self.min_cross_module_step_limit = step_limit
        self.over_budget_functions = self._over_extended_budget_functions
        try:
            yield
        finally:
            self.min_cross_module_step_limit, self.over_budget_functions = saved

    @contextmanager
    def suspend(self) -> Generator[None]:
        """Restore every count and limit after the block, which has a budget of its own."""
        saved = vars(self).copy()
        try:
            yield
        finally:
            vars(self).update(saved)
