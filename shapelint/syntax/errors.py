"""Describes a syntax error. libcst's own message lists tokens, and locates them only within a template."""

import ast
import re
import warnings

from shapelint.syntax.grammar import call_on_large_stack

_LINE = re.compile(r" (on|at) line (\d+)")
_PYTHON_2 = re.compile(
    r"""(?:^|[:;])\s*(?:(?:print|exec)\s+[\w"'\[{]|raise\s+[\w.]+\s*,|except\s+[\w.]+\s*,)"""
    r"""|^[^"'#]*(?:`.+`|<>|\b\d+L\b|(?<![\w.])0[0-7]{3}\b|\bur["']|\blambda\s*\(|\bdef\s+\w+\((?:.*,\s*)?\()"""
)


def describe_syntax_error(python: str, libcst_message: str, line: int) -> tuple[str, int, int]:
    """Return the message, line and column of the error in `python`, whose statement at `line` libcst rejects.

    `python` starts with one line of padding, which the line numbers inside a message do not count.
    """
    lists_tokens = libcst_message.startswith(("parser error", "tokenizer error"))
    message, column = "invalid syntax" if lists_tokens else _LINE.sub("", libcst_message), 1
    try:
        with warnings.catch_warnings(action="ignore"):
            call_on_large_stack(ast.parse, python)
    except SyntaxError as error:
        message = _LINE.sub(lambda reference: f" {reference[1]} line {int(reference[2]) - 1}", error.msg)
        line, column = error.lineno or line, max(error.offset or 1, 1)
    except ValueError, RecursionError, MemoryError:
        pass
    else:
        return f"this is valid Python, but libcst cannot parse it: {message}", line, column
    lines = python.removesuffix("\n").split("\n")
    line = min(line, len(lines))
    if _PYTHON_2.search(lines[line - 1][:200]):
        return f"this is Python 2, and only Python 3 is read: {message}", line, column
    return f"syntax error: {message}", line, column
