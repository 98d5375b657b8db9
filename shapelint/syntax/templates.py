"""Splits code into templates: statements and brackets without their names, literals and nested parts.

`Z = np.dot(W, A) + b` has the templates `n = n . n ( GROUP ) + n` and `n ( n , n )`. Most templates recur,
and libcst's cost lies in building nodes, so it parses each one once. The lowering takes names and literals
from the text.
"""

import re
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from shapelint.limits import LIMITS
from shapelint.syntax.limits import LimitError, check_nesting
from shapelint.syntax.tokens import DEPTH_CHANGE, GROUP, INVALID, classify_token, split_logical_lines

type Statement = list[str]  # a simple line, or a compound statement's decorators and headers
BLOCK = "pass"  # on a line of its own, it stands for an indented block

_CLAUSES = ("elif", "else", "except", "finally")
_OPERAND_ENDS = frozenset(("n", ")", "]"))
_OPERAND_STARTS = frozenset(("(", "[", "{", ",", "=", ":", "+", "-", "*", "/", "@", "**", "in"))
_TRAILERS = {"(": ["(", GROUP, ")"], "[": ["[", GROUP, "]"]}
_T_STRING = re.compile(r"""^([rR]?)[tT](?=[rR]?["'])""")
_DECLARERS = frozenset(("def", "class", "type"))  # their brackets only look like a call or a subscript


class Templates(NamedTuple):
    """Both lists are in the order in which their members start."""

    blocks: list[list[Statement]]  # the module, and each BLOCK
    groups: list[str]  # each GROUP: a call, a subscript or a display


class _Block(NamedTuple):
    width: int
    character_count: int  # indents must compare alike whether a tab counts 8 or 1
    statements: list[Statement]
    holds_cases: bool = False  # its lines belong to the `match` above


class _Bracket(NamedTuple):
    enclosing: list[str]  # the enclosing template up to this bracket
    placeholder: list[str] | None  # what replaces it in that template, if it is a group
    group_index: int  # among the line's groups
    is_in_value: bool


def create_templates(python: str, may_start_indented: bool) -> Templates:
    """Return the templates of `python`. Malformed code gives a malformed template. Raises LimitError."""
    templates = Templates([[]], [])
    stack = [_Block(0, 0, templates.blocks[0])]
    for start, indent, tokens in split_logical_lines(python):
        width, character_count = len(indent.expandtabs()), len(indent)
        if may_start_indented and indent and not templates.blocks[0]:
            stack.append(_Block(width, character_count, templates.blocks[0]))
        while len(stack) > 1 and width <= stack[-2].width:
            stack.pop()
        top = stack[-1]
        if width > top.width and character_count > top.character_count and top.statements:
            header = top.statements[-1]
            if header[-1].startswith("match ") and header[-1].endswith(":"):
                top = _Block(width, character_count, top.statements, holds_cases=True)
            else:
                header.append("  " + BLOCK)
                top = _Block(width, character_count, [])
                templates.blocks.append(top.statements)
            stack.append(top)
        try:
            line, groups = _create_line_templates(tuple(map(classify_token, tokens)), top.holds_cases)
        except LimitError as error:
            error.line = python.count("\n", 0, start) + 1
            raise
        templates.groups.extend(groups)
        if (width, character_count) != top[:2]:
            top.statements.append([INVALID])
        elif top.holds_cases:
            top.statements[-1].append(" " + line)
        elif top.statements and (tokens[0] in _CLAUSES or top.statements[-1][-1].startswith("@")):
            top.statements[-1].append(line)
        else:
            top.statements.append([line])
    return templates


@lru_cache(4096)
def _create_line_templates(kinds: tuple[str, ...], is_pattern: bool) -> tuple[str, list[str]]:
    """Return the template of the line whose tokens have `kinds`, and the templates of its groups."""
    if sum(map(DEPTH_CHANGE.get, kinds, repeat(0))):
        return INVALID, []
    if len(kinds) > LIMITS.max_brackets or max(map(len, kinds)) > LIMITS.max_brackets:
        check_nesting(kinds)
    return (" ".join(kinds), []) if is_pattern else _extract_groups(_retag_adjacent_t_strings(kinds))


def _retag_adjacent_t_strings(kinds: tuple[str, ...]) -> tuple[str, ...]:
    """Return `kinds` with concatenated t-strings, which libcst rejects, as f-strings."""
    indices = {index for index, kind in enumerate(kinds) if _T_STRING.match(kind)}
    return tuple(
        _T_STRING.sub(r"\1f", kind) if index - 1 in indices or index + 1 in indices else kind
        for index, kind in enumerate(kinds)
    )


def _extract_groups(kinds: tuple[str, ...]) -> tuple[str, list[str]]:
    groups: list[str] = []
    template: list[str] = []
    outer: list[_Bracket] = []
    is_declaration = not _DECLARERS.isdisjoint(kinds)
    is_value_context = False  # so a display here is no target, whose items libcst would have to see
    for kind in kinds:
        if kind not in DEPTH_CHANGE:
            template.append(kind)
            is_value_context = is_value_context and kind != "for"
        elif DEPTH_CHANGE[kind] > 0:
            before = template[-1] if template else ""
            placeholder = None
            if before in _OPERAND_ENDS and kind in _TRAILERS and (outer or not is_declaration):
                placeholder = _TRAILERS[kind]
            elif before in _OPERAND_STARTS and is_value_context:
                placeholder = _TRAILERS["["]
            outer.append(_Bracket(template, placeholder, len(groups), is_value_context))
            template = ["n", kind] if placeholder and before in _OPERAND_ENDS else [kind]
            if placeholder:
                groups.append("")
                is_value_context = True
        elif outer:
            inner = [*template, kind]
            template, placeholder, group_index, is_value_context = outer.pop()
            template += placeholder or inner
            if placeholder:
                groups[group_index] = " ".join(inner)
        else:
            return INVALID, []
    return " ".join(template), groups
