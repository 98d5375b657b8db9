"""Lowers IPython source cell by cell: a notebook, or a script with `# %%` markers or magics."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress

from shapelint.ir import nodes as ir
from shapelint.ir.ipython_nodes import RaisingCell, UnknownCode
from shapelint.ir.loader import UnreadableError
from shapelint.ir.source import Source
from shapelint.syntax.lower import lower
from shapelint.syntax.magic_statements import MagicLowerer
from shapelint.syntax.magics import MaskedCell, blank_text, mask_magics
from shapelint.syntax.unparsed import find_bound_names, find_used_names

# VS Code's and Jupytext's marker, or nbconvert's. It starts no cell in the middle of a statement.
_CELL_MARKER = re.compile(
    r"(?m)^# ?(?:%%(?!\S)|In ?\[[\d ]*\]).*\n"
    r"(?=(?:[ \t]*(?:#.*)?\n)*+(?![ \t]|(?:elif|else|except|finally)\b))"
)
# What is kept of a cell that does not parse: its one-line imports and its `# shapelint:` comments.
_RECOVERABLE = re.compile(r"(?m)(^(?:from [\w.]+ )?import [\w.,* ]+(?=#|$)|# *shapelint:.*)|[^#\n]+|#")


def lower_notebook(source: Source, raising_cells: Container[int]) -> ir.Module:
    """`raising_cells` holds the numbers of the cells that are tagged `raises-exception`."""
    raising_starts = [start for start, number in source.cells if number in raising_cells]
    return _lower_cells(source, [start for start, _ in source.cells], raising_starts)


def lower_ipython_script(source: Source) -> ir.Module | None:
    """Return None if the script has no cell marker and no magic. Raises UnreadableError."""
    if starts := [marker.start() for marker in _CELL_MARKER.finditer(source.text)]:
        return _lower_cells(source, sorted({0, *starts}), ())
    masked = _mask_cell(source.text)
    if not any(magic.name and source.text[magic.start] in "%!" for magic in masked.magics):
        return None
    module = lower(source, masked.code, 0, len(source.text), masked.python)
    MagicLowerer(source).apply_magics(module, masked.magics)
    return module


def _mask_cell(text: str) -> MaskedCell:
    masked = mask_magics(text.removesuffix("\n") + "\n")
    return masked._replace(code=masked.code[: len(text)])


def _lower_cells(source: Source, starts: Sequence[int], raising_starts: Container[int]) -> ir.Module:
    spans = list(zip(starts, [*starts[1:], len(source.text)], strict=True))
    masked_cells = [_mask_cell(source.text[start:stop]) for start, stop in spans]
    code = "".join(masked.code for masked in masked_cells)
    module = ir.Module(source, 0, len(code), [], [])
    magic_lowerer = MagicLowerer(source)
    for (start, stop), masked in zip(spans, masked_cells, strict=True):
        try:
            cell = lower(source, code, start, stop, masked.python, is_cell=True)
        except UnreadableError as error:
            cell = _recover_cell(source, start, masked, error)
        else:
            magic_lowerer.apply_magics(cell, masked.magics)
        module.body += [RaisingCell(source, start, stop, cell.body)] if start in raising_starts else cell.body
        module.directives += cell.directives
    return module


def _recover_cell(source: Source, start: int, masked: MaskedCell, error: UnreadableError) -> ir.Module:
    """Return the cell at `start`, which failed with `error`, as unknown code followed by its imports."""
    stop = start + len(masked.code)
    cell = ir.Module(source, start, stop, [], [])
    imports = _RECOVERABLE.sub(lambda part: part[1] or blank_text(part[0]), masked.code)
    with suppress(UnreadableError):
        cell = lower(source, " " * start + imports, start, stop, imports)
    lines = masked.code.split("\n")
    line_index = error.line - source.locate(start)[1]
    offset = start + sum(len(line) + 1 for line in lines[:line_index])
    offset += min(error.column - 1, len(lines[line_index]))
    names = find_bound_names(masked.python), find_used_names(masked.python)
    cell.body.insert(0, UnknownCode(source, offset, offset, *names, str(error)))
    return cell
