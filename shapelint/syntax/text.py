"""Decodes a file's bytes to source text, and applies edits of that text to the bytes."""

import io
import re
import tokenize
from collections.abc import Sequence
from importlib.util import decode_source
from itertools import accumulate

from shapelint.findings.model import Edit
from shapelint.ir.loader import UnreadableError
from shapelint.ir.source import Source
from shapelint.limits import LIMITS
lazy from shapelint.syntax import notebook

_LINE_END = re.compile(r"\r\n?|\n")


class EditError(ValueError):
    """The edits cannot be applied to the file."""


def create_unreadable_error(source: Source, offset: int, message: str) -> UnreadableError:
    cell, line, column = source.locate(offset)
    return UnreadableError(message, line, column, cell)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_source(path: str, data: bytes) -> Source:
    """Return the code in the script or notebook `data`. Raises UnreadableError."""
    if is_notebook(path):
        return join_cells(path, notebook.read_code_cells(data))
    _check_size("the file has", len(data), "bytes")
    return Source(path, _decode_script(data))


def join_cells(path: str, cells: Sequence[notebook.CodeCell]) -> Source:
    """Return the text of `cells` as one source. Raises UnreadableError."""
    texts = [_LINE_END.sub("\n", cell.text) + "\n" for cell in cells]
    *starts, size = accumulate(map(len, texts), initial=0)
    _check_size("the code cells have", size, "characters")
    return Source(
        path, "".join(texts), [(start, cell.number) for start, cell in zip(starts, cells, strict=True)]
    )


def _check_size(subject: str, size: int, unit: str) -> None:
    if size > LIMITS.max_code_size:
        raise UnreadableError(f"{subject} {size:,} {unit}, and the limit is {LIMITS.max_code_size:,}")


def _normalize_newlines(data: bytes) -> bytes:
    """Translate line ends, as Python does before it looks for the coding line."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _decode_script(data: bytes) -> str:
    if b"\0" in data:
        raise UnreadableError("the file holds NUL bytes: it is binary or UTF-16, so save it as UTF-8")
    advice = "save the file as UTF-8, or name its encoding in a `# coding:` line"
    try:
        return decode_source(_normalize_newlines(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        message = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding}: {advice}"
        column = len(before.rpartition(b"\n")[2].decode(errors="replace")) + 1
        raise UnreadableError(message, before.count(b"\n") + 1, column) from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise UnreadableError(f"{error}: {advice}") from None


def apply_edits(path: str, data: bytes, edits: Sequence[Edit]) -> bytes:
    """Return `data` with `edits` applied and every other byte kept. Raises EditError or UnreadableError."""
    read_source(path, data)
    if is_notebook(path):
        cells = {cell.number: cell.text for cell in notebook.read_code_cells(data)}
        changes = {}
        for cell in {edit.location.cell for edit in edits}:
            if cell is None or cell not in cells:
                raise EditError(f"the notebook has no code cell {cell}")
            changes[cell] = _locate_edits(cells[cell], [e for e in edits if e.location.cell == cell])
        return notebook.replace_cell_text(data, changes)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(_normalize_newlines(data)).readline)
    text = data.decode(encoding)
    try:
        if text.encode(encoding) != data:
            raise EditError(f"writing the file as {encoding} would change other bytes")
        for start, end, new in _locate_edits(text, edits):
            text = text[:start] + new + text[end:]
        return text.encode(encoding)
    except UnicodeError:
        raise EditError(f"the new text cannot be written as {encoding}") from None


def _locate_edits(text: str, edits: Sequence[Edit]) -> list[notebook.Replacement]:
    """Return the offsets of `edits` in `text`, which has its original line ends, the last edit first."""
    line_ends = list(_LINE_END.finditer(text))
    starts = [0, *(found.end() for found in line_ends)]
    newline = line_ends[0][0] if line_ends else "\n"
    replacements: list[notebook.Replacement] = []
    for span, old, new in sorted(set(edits), reverse=True):
        if not 1 <= span.line <= span.end_line <= len(starts):
            raise EditError(f"there is no line {span.end_line}")
        start = starts[span.line - 1] + span.column - 1
        end = starts[span.end_line - 1] + span.end_column - 1
        if not 0 <= start <= end <= len(text) or _LINE_END.sub("\n", text[start:end]) != old:
            raise EditError(f"line {span.line} does not hold {old!r} at column {span.column}")
        if replacements and end > replacements[-1][0]:
            raise EditError(f"two edits overlap on line {span.end_line}")
        replacements.append((start, end, new.replace("\n", newline)))
    return replacements
