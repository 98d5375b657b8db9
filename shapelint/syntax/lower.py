"""Lowers a file, or one cell of a notebook."""

import re
import sys

from shapelint.ir import nodes as ir
from shapelint.ir.loader import UnreadableError
from shapelint.ir.source import Source
from shapelint.limits import LIMITS
from shapelint.syntax.cursor import Cursor
from shapelint.syntax.grammar import GrammarError
from shapelint.syntax.limits import LimitError
from shapelint.syntax.statements import lower_block
from shapelint.syntax.templates import create_templates
lazy from shapelint.syntax.errors import describe_syntax_error

_RECURSION_LIMIT = 1000 + 4 * LIMITS.max_expression_chain + LIMITS.max_elifs + 6 * LIMITS.max_indents
_INDENTED = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]")


def lower(source: Source, code: str, start: int, stop: int, python: str, is_cell: bool = False) -> ir.Module:
    """Return the tree of `code[start:stop]`. Raises UnreadableError.

    `python` has the same tokens on the same lines, indented so that they parse. A cell may start indented.
    """
    cell, first_line, _ = source.locate(start)
    recursion_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(recursion_limit, _RECURSION_LIMIT))
    try:
        cursor = Cursor(source, code, start, stop, create_templates(python, may_start_indented=is_cell))
        body = lower_block(cursor)
    except LimitError as error:
        raise UnreadableError(str(error), first_line - 1 + error.line, 1, cell) from None
    except GrammarError as error:
        # The padding gives CPython's parser the same line numbers, and a block for an indented cell.
        padding = "\n" * (first_line - 1) + ("if 1:\n" if is_cell and _INDENTED.match(python) else "\n")
        line = source.locate(min(cursor.at, stop - 1))[1]
        message, line, column = describe_syntax_error(padding + python, str(error), line + 1)
        raise UnreadableError(message, max(line - 1, first_line), column, cell) from None
    finally:
        sys.setrecursionlimit(recursion_limit)
    assert cursor.at == stop, f"lowering ended at offset {cursor.at}, not {stop}"
    return ir.Module(source, start, stop, body, cursor.directives)
