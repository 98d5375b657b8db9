"""Turns an IPython cell into Python without moving any character that remains."""

import re
from typing import NamedTuple

from shapelint.syntax.tokens import MAGIC_PLACEHOLDER, read_logical_line

_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "prun", "debug"})  # the rest of their line is code too
_OPTIONS = r"(?:[ \t]+(?:-[tcqo]*[nrplsTDvb][ \t]*[\w.:/-]+|-[tcqor]+|--[\w-]+)(?=[ \t\n]))*+"
_CELL_MAGIC = re.compile(
    rf"(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?P<magic>%%(?P<name>\w*+)(?!\?){_OPTIONS}[ \t]*)(?P<rest>.*\n)"
)
# Brackets are closed, or the `=` would be one inside `print("loss = %f" % loss)`.
_TARGETS = r"(?:[\w.,* \t]|[(\[][\w.,*'\" \t]*+[)\]])++=[ \t]*+"
_REST = r"(?:\\\n|.)*"
_AUTOMAGICS = "pip|conda|cd|ls|pwd|cat|mkdir|rm|cp|mv|run|matplotlib|load_ext|env|who|whos"
_TIMING_MAGIC = re.compile(
    rf"(?:{_TARGETS})?(?P<magic>%(?P<name>time|timeit|prun){_OPTIONS}[ \t]+(?=[^\s#]))"
)
_LINE_MAGIC = re.compile(
    rf"(?:{_TARGETS}(?=!|%[^\W\d]))?(?P<magic>[%!?,;/]{_REST}|[\w.*\[\]]++\?\??(?=[ \t]*(?:#.*)?\n)"
    rf"|(?:{_AUTOMAGICS})[ \t]++(?!(?:if|in|is|or|and|not)\b)(?:[\w~${{'\"]|\.[./]|/[\w.]|-[a-zA-Z-]){_REST})"
)
_NAME_AND_ARGUMENTS = re.compile(r"(?s)%? ?(!|\w*)(.*)")
_FIRST_PROMPT = re.compile(r"[ \t]*(?:>>>|In \[\d+\]: )")
_PROMPT = re.compile(r"(?m)^(?:[ \t]*(?:>>>|\.{3,}:|\.\.\.)[ \t]?|In \[\d+\]: )")
_INDENT = re.compile(r"[ \t\f]*")


class Magic(NamedTuple):
    name: str  # without its "%" signs; "!" for a shell command
    arguments: str
    start: int  # offsets in the cell, which include the code that the magic runs
    end: int
    foreign_body: str = ""  # the rest of the cell, if the magic does not run it as Python


class MaskedCell(NamedTuple):
    code: str  # as long as the cell, with each remaining token at its original offset
    python: str  # the same tokens on the same lines, indented so that they parse
    magics: list[Magic]  # an enclosing one first


def mask_magics(cell: str) -> MaskedCell:
    """Replace the prompts and magics of `cell`, which ends with a newline."""
    return _Masker(cell).mask_cell()


def blank_text(text: str) -> str:
    """Return `text` with a space for each character except a newline."""
    return re.sub(".", " ", text)


def _find_prompt_widths(cell: str) -> dict[int, int]:
    """Return the width of each prompt by the offset of its line. A prompt in a docstring does not count."""
    offset = 0 if _FIRST_PROMPT.search(cell) else len(cell)
    while offset < len(cell):
        if _FIRST_PROMPT.match(cell, offset):
            return {prompt.start(): len(prompt[0]) for prompt in _PROMPT.finditer(cell)}
        offset = read_logical_line(cell, offset)[1]
    return {}


class _Masker:
    def __init__(self, cell: str) -> None:
        self._prompt_widths = _find_prompt_widths(cell)
        self._cell = _PROMPT.sub(lambda prompt: blank_text(prompt[0]), cell) if self._prompt_widths else cell
        self._offset = 0
        self._code: list[str] = []
        self._python: list[str] = []
        self._magics: list[Magic] = []

    def mask_cell(self) -> MaskedCell:
        while header := _CELL_MAGIC.match(self._cell, self._offset):
            self._mask_cell_magic(header)
        while self._offset < len(self._cell):
            self._mask_logical_line()
        return MaskedCell("".join(self._code), "".join(self._python), self._magics)

    def _copy_until(self, end: int) -> None:
        self._append_text(self._cell[self._offset : end])

    def _append_text(self, text: str, *, is_in_python: bool = True) -> None:
        """Add `text` in place of as many characters of the cell."""
        self._code.append(text)
        self._python.append(text if is_in_python else "")
        self._offset += len(text)

    def _mask_cell_magic(self, header: re.Match[str]) -> None:
        name, start, end = header["name"], header.start("magic"), len(self._cell)
        self._copy_until(start)
        if name in _PYTHON_CELL_MAGICS:
            self._magics.append(Magic(name, header["magic"], start, end))
            self._append_text(blank_text(header["magic"]), is_in_python=False)
            return
        body = "" if name == "capture" else self._cell[header.end() :]
        self._magics.append(Magic(name, header["magic"] + header["rest"], start, header.end(), body))
        self._append_text(blank_text(self._cell[start : header.end()] + body))

    def _mask_logical_line(self) -> None:
        cell = self._cell
        self._append_text(" " * self._prompt_widths.get(self._offset, 0), is_in_python=False)
        if indent := _INDENT.match(cell, self._offset):
            self._copy_until(indent.end())
        while timing := _TIMING_MAGIC.match(cell, self._offset):
            self._copy_until(start := timing.start("magic"))
            self._append_text(blank_text(timing["magic"]), is_in_python=start > timing.start())
            self._magics.append(
                Magic(timing["name"], timing["magic"], start, read_logical_line(cell, self._offset)[1])
            )
        if magic := _LINE_MAGIC.match(cell, self._offset):
            self._copy_until(magic.start("magic"))
            first_line, newline, continuation = magic["magic"].partition("\n")
            self._append_text(MAGIC_PLACEHOLDER * len(first_line) + newline + blank_text(continuation))
            if parts := _NAME_AND_ARGUMENTS.match(magic["magic"].replace("\\\n", " ")):
                self._magics.append(Magic(parts[1], parts[2], *magic.span("magic")))
        self._copy_until(read_logical_line(cell, self._offset)[1])
