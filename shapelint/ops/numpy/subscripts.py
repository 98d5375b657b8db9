"""The subscripts of `einsum`, such as "bij,...jk->bik"."""

from typing import NamedTuple

ELLIPSIS = "..."


class Subscripts(NamedTuple):
    inputs: tuple[tuple[str, ...], ...]
    output: tuple[str, ...] | None  # None where it is left implicit


def parse_subscripts(text: str) -> Subscripts | None:
    """Return the subscripts in `text`, or None if it is malformed."""
    left, arrow, right = text.partition("->")
    terms = [_parse_term(term) for term in (*left.split(","), right)]
    parsed = tuple(term for term in terms if term is not None)
    if len(parsed) < len(terms):
        return None
    return Subscripts(parsed[:-1], parsed[-1] if arrow else None)


def _parse_term(term: str) -> tuple[str, ...] | None:
    before, dots, after = (part.replace(" ", "") for part in term.partition(ELLIPSIS))
    letters = before + after
    if letters and not (letters.isascii() and letters.isalpha()):
        return None
    return (*before, ELLIPSIS, *after) if dots else tuple(before)
