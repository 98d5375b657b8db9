"""An interpreter for one file, which runs it as a script and then runs its synthetic entry points."""

import os
from collections.abc import Callable, Generator, Mapping
from contextlib import contextmanager

import shapelint.interp.catalogue  # noqa: F401
from shapelint.entry_points.planning import SyntheticEntryPoint
from shapelint.entry_points.synthetic_calls import SyntheticCaller
from shapelint.interp.budget import OutOfBudgetError
from shapelint.interp.imports.modules import run_top_level
from shapelint.interp.interpreter import Interpreter, OperationObserver
from shapelint.interp.result import InterpretationResult, create_result
from shapelint.ir.loader import Loader
from shapelint.limits import LIMITS
from shapelint.network.role_tracker import RoleTracker
from shapelint.ops.context import AssumptionKey
from shapelint.values.arrays import Unknown
from shapelint.values.objects import Class, Function, Module


class Session:
    def __init__(
        self,
        loader: Loader,
        path: str,
        assumptions: Mapping[AssumptionKey, int] | None = None,
        create_observer: Callable[[Interpreter], OperationObserver] | None = None,
    ) -> None:
        self.tree = loader.load(path)
        main = Module(path, os.path.dirname(path), os.path.basename(path) == "__init__.py")
        main.started = True
        main.scope.update({"__name__": "__main__", "__file__": path})
        self.vm = Interpreter(loader, main, assumptions, create_observer)
        self.vm.install_role_hooks(RoleTracker(self.vm))
        self.vm.state.modules[path] = main
        self._is_synthetic = False

    def run_script(self) -> None:
        run_top_level(self.vm, self.tree.body, LIMITS.script_steps)

    def run_entry_point(self, entry_point: SyntheticEntryPoint) -> None:
        with self.enter_entry_point(LIMITS.entry_point_steps):
            try:
                SyntheticCaller(self.vm, entry_point).run()
            except OutOfBudgetError, RecursionError:
                self.vm.events.record_budget_exhaustion(entry_point.owner or entry_point.functions[0])

    @contextmanager
    def enter_entry_point(self, step_limit: int) -> Generator[None]:
        """Start a synthetic entry point, in which the globals that the script rebinds are unknown."""
        vm, self._is_synthetic = self.vm, True
        with vm.enter_synthetic_entry():
            vm.start_budget(step_limit)
            for name in vm.state.rebound_globals:
                if not isinstance(vm.main.scope.get(name), (Function, Class)):
                    vm.heap.write(vm.main.scope, name, Unknown(None, "the script rebinds it", name=name))
            yield

    def get_result(self) -> InterpretationResult:
        """Return the result of the entry point that ran last."""
        return create_result(self.vm, self._is_synthetic)
