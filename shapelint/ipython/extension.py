"""The IPython extension: checks each cell before it runs, and provides the `%shapes` magic."""

from contextlib import suppress
from typing import Any

from IPython.core.error import UsageError as MagicUsageError
from IPython.core.magic import no_var_expand

from shapelint.ipython.checker import LOGGER, CellResult, check_cell
from shapelint.ipython.rendering import create_display_bundle
from shapelint.ipython.sources import CellTrees
from shapelint.ir.loader import UnreadableError
from shapelint.project.errors import UsageError
from shapelint.report import full, show_text
from shapelint.report.text import escape_unprintable
from shapelint.syntax.parse import parse_expression

_MAGIC_NAME = "shapes"
_MAGIC_KINDS = ("line", "cell")
# Checked once at load time, so that no cell waits for the imports of the analysis.
_WARM_UP_CELL = "import numpy as np\nZ = np.ones((2, 3)) @ np.ones((2, 3))"


class ShapeExtension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._trees = CellTrees(self._get_cell_name)
        self._last_result: CellResult | None = None  # of the last cell that had an array or a finding
        self._shown_error = ""

    def warm_up(self) -> None:
        self._run_check("warm-up", _WARM_UP_CELL)

    def check_before_run(self, info: Any) -> None:
        """Display the findings of the cell that `info` describes. This is a `pre_run_cell` callback."""
        try:
            # IPython has already counted a cell that it stores in the history.
            result = self._run_check(f"In[{self._shell.execution_count - info.store_history}]", info.raw_cell)
            if result:
                self._remember_result(result)
                if result.report.findings:
                    self._shell.display_pub.publish(create_display_bundle(result, full.render))
        except Exception:
            LOGGER.debug("internal error", exc_info=True)

    @no_var_expand
    def show_shapes(self, line: str, cell: str = "") -> None:
        """Show inferred shapes beside the code, and a summary of the model. Nothing is executed.

        %shapes        the last cell that had arrays, as it was analyzed before it ran
        %shapes CODE   the given code, with the current variables
        %%shapes       the rest of this cell, likewise
        """
        code = f"{line}\n{cell}".strip("\n")
        with suppress(UnreadableError):
            parse_expression(code)
            code = f"result = {code}"  # only assignments are listed
        result = self._run_check("%shapes", code) if code.strip() else self._last_result
        if result is None or not _has_content(result):
            raise MagicUsageError(
                "found no array in the code" if code.strip() else "no cell has had an array yet"
            )
        self._shell.display_pub.publish(create_display_bundle(result, show_text.render))

    def _run_check(self, name: str, text: str) -> CellResult | None:
        """Return None if the cell does not parse, or if the configuration is invalid, which is shown once."""
        try:
            return check_cell(name, text, self._shell.user_global_ns, self._trees)
        except UnreadableError:
            return None
        except UsageError as error:
            if self._shown_error != str(error):
                self._shown_error = str(error)
                self._shell.display_pub.publish({"text/plain": escape_unprintable(f"shapelint: {error}")})
            return None

    def _remember_result(self, result: CellResult) -> None:
        """Keep `result` for `%shapes`, with the previous model summary if its cell runs no model."""
        if _has_content(result):
            report = result.report
            previous = self._last_result.report if self._last_result else report
            if not (report.networks or report.models):
                report = report._replace(networks=previous.networks, models=previous.models)
            self._last_result = result._replace(report=report)

    def _get_cell_name(self, filename: str) -> str | None:
        label = self._shell.compile.format_code_name(filename)
        return str(label[1]) if label else None


def _has_content(result: CellResult) -> bool:
    return bool(result.report.shapes or result.report.networks or result.report.findings)


def register_extension(shell: Any) -> None:
    extension = ShapeExtension(shell)
    extension.warm_up()
    shell.events.register("pre_run_cell", extension.check_before_run)
    shell.register_magic_function(extension.show_shapes, "line_cell", _MAGIC_NAME)


def unregister_extension(shell: Any) -> None:
    for callback in list(shell.events.callbacks["pre_run_cell"]):
        if isinstance(getattr(callback, "__self__", None), ShapeExtension):
            shell.events.unregister("pre_run_cell", callback)
    for kind in _MAGIC_KINDS:
        shell.magics_manager.magics[kind].pop(_MAGIC_NAME, None)
