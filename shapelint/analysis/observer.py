"""The interface through which `verify` and the language server observe an analysis."""

from typing import Protocol

from shapelint.findings.model import Finding
lazy from shapelint.interp.interpreter import Interpreter, OperationObserver
lazy from shapelint.rules.diagnostic import Run


class RunObserver(Protocol):
    """Collects data from each run of an entry point. The analysis may discard a run and repeat it."""

    def watch(self, vm: Interpreter) -> OperationObserver:
        """Attach to the new interpreter `vm`, and return the callback for its array operations."""

    def keep(self, run: Run, counterexample: Finding | None = None) -> None:
        """Keep the data since the last `keep` or `discard`. The interpreter rolls `run` back afterwards.

        `counterexample` is given if `run` called a component on the arguments that this finding names.
        """

    def discard(self) -> None:
        """Drop what was collected since the last `keep` or `discard`."""
