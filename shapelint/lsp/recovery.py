"""Replaces half-typed statements by placeholders, so that the rest of a document can be analyzed."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.interp.protocols import Keywords
from shapelint.interp.stdlib.register import variadic
from shapelint.syntax.grammar import call_on_large_stack
from shapelint.syntax.magics import mask_magics
from shapelint.syntax.tokens import TOKEN, read_logical_line
from shapelint.syntax.unparsed import find_bound_names, find_used_names
from shapelint.values.arrays import ERROR_VALUE, Unknown
from shapelint.values.heap import Value

MAX_REPAIRS = 5  # in one file or cell
MAX_CANDIDATES = 32  # replacements tried for one error, each of which parses the whole text

_UNKNOWN_FUNCTION = "NotImplemented"  # a builtin that no valid program calls
# By the first keyword of a block's header. A `def` or `class` is replaced together with its body.
_HEADER_TEMPLATES = {
    "if": "if {call}:",
    "elif": "elif {call}:",
    "while": "while {call}:",
    "for": "for [{bound}] in {call}:",
    "with": "with {call} as [{bound}]:",
    "except": "except {call}:",
}


class Repair(NamedTuple):
    lines: range  # the replaced line numbers, from 1
    error_line: int
    error_column: int
    message: str


class RepairedText(NamedTuple):
    text: str  # every line that was not replaced keeps its number and its content
    repairs: tuple[Repair, ...] = ()


@variadic(_UNKNOWN_FUNCTION)
def _call_placeholder(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    """Return a value that never gains a shape, so that no finding rests on a guess about it."""
    invalidate_reachable(vm, args)
    return Unknown(vm.site, "it comes from a statement with a syntax error", ERROR_VALUE)


@lru_cache(maxsize=1024)
def repair_syntax(text: str) -> RepairedText:
    """Return `text` with its invalid statements replaced, or unchanged if some error cannot be repaired."""
    lines, repairs = text.split("\n"), list[Repair]()
    error = _find_syntax_error(lines)
    while error and len(repairs) < MAX_REPAIRS:
        error_line = min(error.lineno or 1, len(lines))
        for start, replacement in islice(_iter_replacements(lines, error_line - 1), MAX_CANDIDATES):
            stop = start + len(replacement)
            candidate = [*lines[:start], *replacement, *lines[stop:]]
            remaining = _find_syntax_error(candidate)
            if remaining is None or _is_independent(remaining, error, max(stop, error_line)):
                repairs.append(Repair(range(start + 1, stop + 1), error_line, error.offset or 1, error.msg))
                lines, error = candidate, remaining
                break
        else:
            break
    return RepairedText(text) if error else RepairedText("\n".join(lines), tuple(repairs))


def _find_syntax_error(lines: list[str]) -> SyntaxError | None:
    """Return the first syntax error in `lines`, where IPython's magics are none."""
    text = "\n".join(lines) + "\n"
    error = _parse_python(text)
    if error and (masked := mask_magics(text).python) != text:
        return _parse_python(masked)
    return error


def _parse_python(text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            call_on_large_stack(ast.parse, text)
    except SyntaxError as error:
        return error
    except ValueError, RecursionError, MemoryError:
        pass  # the analysis reports these
    return None


def _is_independent(remaining: SyntaxError, repaired: SyntaxError, last_line: int) -> bool:
    """Whether `remaining` is another error, rather than a consequence of a repair up to `last_line`."""
    if isinstance(remaining, IndentationError) or (remaining.lineno or 0) == repaired.lineno:
        return False
    # The tokenizer reports its errors first, so an error of the parser may remain above the repair.
    return (remaining.lineno or 0) > last_line or repaired.msg.startswith(("unterminated", "unmatched"))


def _iter_replacements(lines: list[str], error_index: int) -> Iterator[tuple[int, list[str]]]:
    """Yield a start index and new lines for each statement that may hold the error, the nearest first."""
    for start in reversed(list(_iter_statement_starts(lines[: error_index + 1]))):
        code = lines[start].strip()
        if not code or code.startswith("#"):
            continue
        indent = lines[start][: _get_indent_width(lines[start])]
        stop = _find_statement_end(lines, start)
        for header in _iter_headers(code) if stop > start + 1 else ():
            yield start, [indent + header]
        for statement in _iter_statements("\n".join(lines[start:stop]).strip()):
            yield start, [indent + statement, *[""] * (stop - start - 1)]
        if previous := [line for line in lines[:start] if line.strip()][-1:]:  # the indentation may be wrong
            yield start, [previous[0][: _get_indent_width(previous[0])] + _create_placeholder(code)]


def _iter_statement_starts(lines: list[str]) -> Iterator[int]:
    """Yield the index of each line that is not a continuation of the one before it."""
    code = mask_magics("\n".join(lines) + "\n").python
    offset = index = 0
    while offset < len(code):
        yield index
        next_offset = read_logical_line(code, offset)[1]
        offset, index = next_offset, index + code.count("\n", offset, next_offset)


def _iter_headers(code: str) -> Iterator[str]:
    """Yield replacements for `code`, the first line of a compound statement."""
    yield f"{code}:"
    if template := _HEADER_TEMPLATES.get(TOKEN.findall(code)[0]):
        yield template.format(call=_create_unknown_call(code), bound=", ".join(find_bound_names(code)))


def _iter_statements(code: str) -> Iterator[str]:
    """Yield one-line replacements for the statement `code`."""
    targets, equals_sign, value = code.partition("=")
    assignment = f"{targets}= {_create_unknown_call(value)}"
    if equals_sign and "\n" not in targets and not _parse_python(assignment):
        yield assignment
    yield _create_placeholder(code)


def _create_placeholder(code: str) -> str:
    """Return a statement that makes unknown whatever `code` may assign, modify or return."""
    prefix = "return " if TOKEN.findall(code)[0] == "return" else ""
    return (prefix or "".join(f"{name} = " for name in find_bound_names(code))) + _create_unknown_call(code)


def _create_unknown_call(code: str) -> str:
    return f"{_UNKNOWN_FUNCTION}({', '.join(find_used_names(code))})"


def _find_statement_end(lines: list[str], start: int) -> int:
    """Return the index after the lines that are indented under `lines[start]` or close its brackets."""
    width, stop = _get_indent_width(lines[start]), start + 1
    for index in range(start + 1, len(lines)):
        code = lines[index].strip()
        if code and not code.startswith("#"):
            if _get_indent_width(lines[index]) <= width and not code.startswith((")", "]", "}")):
                break
            stop = index + 1
    return stop


def _get_indent_width(line: str) -> int:
    return len(line) - len(line.lstrip())
