"""Limits on source text, checked before libcst sees it: deep nesting overflows its native stack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shapelint.limits import LIMITS
from shapelint.syntax.tokens import DEPTH_CHANGE, classify_token, is_formatted_string, read_formatted_string

_STRING_WEIGHT = LIMITS.max_expression_chain / LIMITS.max_adjacent_strings
_CHAIN_WEIGHTS = {
    "n": 0,
    "0": 0,
    "0j": 0,
    "=": 0,
    '""': _STRING_WEIGHT,
    'b""': _STRING_WEIGHT,
    "lambda": 2,
}  # others add one


class LimitError(Exception):
    """The code at `line` exceeds the limit that the message names."""

    line = 1


@dataclass(slots=True)
class _Level:
    """One open bracket, or the line itself."""

    chain_length: float = 0  # in the current item
    inner_length: float = 0  # the longest chain inside the current item's brackets
    longest: float = 0  # the longest chain of the finished items
    open_headers: int = 0  # a `lambda` or `for` is open, so a comma does not end the item

    @property
    def chain(self) -> float:
        return max(self.longest, self.chain_length + self.inner_length)


def check_nesting(line: Sequence[str]) -> None:
    """Raise LimitError if the token kinds in `line` exceed the limit on brackets or on chains."""
    level = _Level()
    outer: list[_Level] = []
    for token in _expand_fields(line):
        if token in (",", ";"):
            if not level.open_headers:
                level.longest, level.chain_length, level.inner_length = level.chain, 0, 0
        elif token == ":":
            level.open_headers -= bool(level.open_headers)
        elif token not in DEPTH_CHANGE:
            level.chain_length += _CHAIN_WEIGHTS.get(token, 1)
            level.open_headers += (token in ("lambda", "for")) - (token == "in" and level.open_headers > 0)
        elif DEPTH_CHANGE[token] > 0:
            level.chain_length += 1
            outer.append(level)
            level = _Level()
            if len(outer) > LIMITS.max_brackets:
                raise LimitError(f"brackets nest more than {LIMITS.max_brackets} deep")
        elif outer:
            chain, level = level.chain, outer.pop()
            level.inner_length = max(level.inner_length, chain)
    if sum(each.chain for each in (level, *outer)) > LIMITS.max_expression_chain:
        raise LimitError(f"an expression chains more than {LIMITS.max_expression_chain} operations")


def _expand_fields(line: Sequence[str]) -> Iterator[str]:
    for token in line:
        if len(token) > 2 and is_formatted_string(token):
            yield from map(classify_token, read_formatted_string(token, 0)[0])
        else:
            yield token
