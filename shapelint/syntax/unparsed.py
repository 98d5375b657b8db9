"""Estimates, from tokens alone, which variables a piece of code that does not parse may assign or use."""

import keyword
from collections.abc import Iterator
from itertools import accumulate, takewhile

from shapelint.syntax.tokens import DEPTH_CHANGE, TOKEN

_BINDING_STATEMENTS = ("import", "from", "global", "del")
_BINDING_PREFIXES = ("def", "class", "as")
_COMPARISONS = ("==", "!=", "<=", ">=")


def find_used_names(code: str) -> list[str]:
    return sorted(set(filter(_is_variable, TOKEN.findall(code))))


def find_bound_names(code: str) -> list[str]:
    """Return the globals that `code` may assign. Lines are read singly, as a bracket may be left open."""
    names: set[str] = set()
    definition_indent = None  # of the enclosing `def` or `class`, whose assignments are local
    for line in code.expandtabs().splitlines():
        tokens = [token for token in takewhile("#".__ne__, TOKEN.findall(line)) if not token.isspace()]
        if not tokens:
            continue
        indent = len(line) - len(line.lstrip())
        if definition_indent is None or indent <= definition_indent:
            definition_indent = indent if tokens[0] in ("def", "class") else None
        elif tokens[0] != "global":
            continue
        names.update(tokens if tokens[0] in _BINDING_STATEMENTS else _find_targets(tokens))
    return sorted(filter(_is_variable, names))


def _find_targets(tokens: list[str]) -> Iterator[str]:
    """Yield the tokens of one line that are in a binding position."""
    depths = list(accumulate(DEPTH_CHANGE.get(token, 0) for token in tokens))
    assignments = (
        index
        for index, token in enumerate(tokens)
        if depths[index] <= 0 and token.endswith("=") and token not in _COMPARISONS
    )
    targets_end = max(assignments, default=0)
    is_loop_target = False
    subscript_depth = None  # the depth outside the enclosing subscript
    for index, (previous, token, following) in enumerate(
        zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)
    ):
        is_loop_target = token == "for" or (is_loop_target and token != "in")
        if subscript_depth is None and following == "[" and _is_variable(token):
            subscript_depth = depths[index]
        elif subscript_depth is not None:
            subscript_depth = None if depths[index] <= subscript_depth else subscript_depth
        elif (
            previous in _BINDING_PREFIXES
            or following == ":="
            or (previous != "." and (index < targets_end or is_loop_target))
        ):
            yield token


def _is_variable(token: str) -> bool:
    return token.isidentifier() and not keyword.iskeyword(token)
