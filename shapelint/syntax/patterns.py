"""Lowers the head of a `case`: of a pattern, only its literal values and captured names are kept."""

from typing import Any

import libcst as cst

from shapelint.ir import nodes as ir
from shapelint.syntax.cursor import Cursor
from shapelint.syntax.expressions import LOWERERS, take_identifier

_PUNCTUATION = "()[]{},|*="


def lower_case_pattern(
    cursor: Cursor, node: cst.MatchPattern
) -> tuple[list[ir.Node] | None, bool, list[str]]:
    """Return a Case's `literals`, `irrefutable` and `captures`. Stop at the guard or the colon."""
    captures: list[str] = []
    literals = _lower_pattern(cursor, node, captures)
    cursor.take_any(_PUNCTUATION)
    return literals, _is_irrefutable(node), captures


def _is_irrefutable(node: cst.MatchPattern) -> bool:
    if isinstance(node, cst.MatchOr):
        return _is_irrefutable(node.patterns[-1].pattern)
    return isinstance(node, cst.MatchAs) and (node.pattern is None or _is_irrefutable(node.pattern))


def _lower_value(cursor: Cursor, node: cst.BaseExpression) -> ir.Node:
    cursor.take_any(_PUNCTUATION)
    return LOWERERS[type(node)](cursor, node)


def _lower_capture(cursor: Cursor, node: cst.Name | None, captures: list[str]) -> None:
    cursor.take_any(_PUNCTUATION)
    if node:
        captures.append(take_identifier(cursor))
    else:
        cursor.take(len("_"))


def _lower_pattern(cursor: Cursor, node: Any, captures: list[str]) -> list[ir.Node] | None:
    match node:
        case cst.MatchValue() | cst.MatchSingleton():
            return [_lower_value(cursor, node.value)]
        case cst.MatchOr():
            options = [_lower_pattern(cursor, option.pattern, captures) for option in node.patterns]
            return [value for option in options for value in option or ()] if all(options) else None
        case cst.MatchAs() if node.pattern:
            literals = _lower_pattern(cursor, node.pattern, captures)
            cursor.take_any(_PUNCTUATION)
            cursor.take(len("as"))
            _lower_capture(cursor, node.name, captures)
            return literals
        case cst.MatchAs() | cst.MatchStar():
            _lower_capture(cursor, node.name, captures)
        case cst.MatchSequenceElement():
            _lower_pattern(cursor, node.value, captures)
        case cst.MatchKeywordElement() | cst.MatchMappingElement():
            _lower_value(cursor, node.key)
            cursor.take(1)
            _lower_pattern(cursor, node.pattern, captures)
        case cst.MatchMapping():
            for element in node.elements:
                _lower_pattern(cursor, element, captures)
            if node.rest:
                _lower_capture(cursor, node.rest, captures)
        case cst.MatchClass():
            _lower_value(cursor, node.cls)
            for argument in (*node.patterns, *node.kwds):
                _lower_pattern(cursor, argument, captures)
        case _:
            for element in node.patterns:
                _lower_pattern(cursor, element, captures)
    return None
