"""Parses the axes of a shape annotation, such as `n[0], 4H, H + D, number of examples`."""

import re
from collections.abc import Iterator, Sequence

from shapelint.ir.declared import Axes, Axis, MalformedShapeError
from shapelint.limits import LIMITS
from shapelint.syntax.wording import has_size_word, normalize_size_phrase

_ANY_SIZE = {"?", "_", "*", ":", "-1", "None", "any", "Any"}
_NAME = r"[^\W\d]\w*+(?:\^?\[[\w +-]++\])*+"
_TOKEN = re.compile(rf"\s*(\d++|{_NAME}|\*\*|//|\S)")
_COMPUTED = re.compile(r"\w\(|\w\.[^\W\d]")  # `len(x)`, `X.shape[0]`
_WORDS = re.compile(r"[\w.#][\w'\"]*+\s++[\w(]|\w\s*+[=:]\s*\w")
_CROSS = r"\s+[xX]\s+|\s*\u00d7\s*|(?<=[\dA-Z])x(?=[\dA-Z])"
_SIZE_NAME = re.compile(
    r"(?![xyzij]$)[^\W\d]\d?|[A-Z]{2,3}|(?:[a-zA-Z]|num|in|out)_\w+|\w+_(?:in|out)|\w+\[.*"
)


def find_closing_bracket(text: str, opening: int) -> int | None:
    """Return the index after the bracket that closes the one at `opening`, or None if there is none."""
    expected = []
    for at in range(opening, min(len(text), opening + LIMITS.max_shape_length)):
        if text[at] in "([":
            expected.append(")" if text[at] == "(" else "]")
        elif text[at] in ")]":
            if text[at] != expected.pop():
                return None
            if not expected:
                return at + 1
    return None


def split_items(text: str) -> Iterator[str]:
    depth = start = 0
    for found in re.finditer(r"[][(),]", text):
        depth += (found[0] in "([") - (found[0] in ")]")
        if found[0] == "," and not depth:
            yield text[start : found.start()].strip()
            start = found.end()
    if text[start:].strip():
        yield text[start:].strip()


def read_axes(text: str) -> Axes:
    """Parse the text between a shape's brackets, or `N x D`. Raises MalformedShapeError."""
    if len(text) > LIMITS.max_shape_length:
        raise MalformedShapeError(f"the shape is longer than {LIMITS.max_shape_length} characters")
    text = re.sub(r"[`$\\]|\bself\.", "", " ".join(text.replace("\u2026", "...").split()))
    items = list(split_items(text)) if "," in text or not text else re.split(_CROSS, text)
    if items.count("*") == 1 and "..." not in items:  # people write `(N, *)` for any further axes
        items[items.index("*")] = "..."
    return require_single_ellipsis(_collapse_series([read_axis(item) for item in items]))


def read_advisory_axes(text: str) -> Axes:
    """Read an author's own notation, such as "B, L or 1, D". An axis that cannot be read has any size."""
    text = text.strip()
    if text.startswith(("(", "[")) and find_closing_bracket(text, 0) == len(text):
        text = text[1:-1]
    axes: list[Axis] = []
    for item in split_items(text) if "," in text else re.split(rf"{_CROSS}|(?<=\w)\s+(?=\w)", text):
        try:
            axes.append(read_axis(item))
        except MalformedShapeError:
            if "," not in text:
                raise
            axes.append(None)
    if "," not in text and "or" in axes:
        raise MalformedShapeError("the shape has alternatives")
    return require_single_ellipsis(axes)


def require_single_ellipsis(axes: Sequence[Axis]) -> Axes:
    if axes.count("...") > 1:
        raise MalformedShapeError("`...` may stand only once")
    return tuple(axes)


def _collapse_series(axes: list[Axis]) -> list[Axis]:
    """Collapse a series such as `d_1, ..., d_k` to `...`, since it may have any number of axes."""
    if "..." not in axes[1:-1]:
        return axes
    middle = axes.index("...", 1)
    last = axes[middle + 1]
    first = middle
    while first and _is_same_series(axes[first - 1], last):
        first -= 1
    return [*axes[:first], "...", *axes[middle + 2 :]] if first < middle else axes


def _is_same_series(early: Axis, last: Axis) -> bool:
    if not (isinstance(early, str) and isinstance(last, str) and early[-1].isdigit()):
        return False
    return last.startswith(early.rstrip("0123456789_"))


def read_axis(text: str) -> Axis:
    text = text.strip()
    if not text:
        raise MalformedShapeError("an axis is missing")
    if text in _ANY_SIZE:
        return None
    if text == "..." or re.fullmatch(r"\*\w+", text):
        return "..."
    if _COMPUTED.search(text):
        return None
    text = re.sub(r"(?<=\w) x (?=\w)|\u00d7", "*", text)  # `(N, C x H x W)`
    if _WORDS.search(re.sub(r"\[[^][]*\]", "", text)):
        return normalize_size_phrase(text)
    tokens = _TOKEN.findall(re.sub(r"\b(\d+)(?=[A-Za-z](?![a-zA-Z]))", r"\1*", text))[::-1]
    if len(tokens) > LIMITS.max_axis_tokens:
        raise MalformedShapeError("an axis is too long")
    try:
        axis = _parse_sum(tokens)
    except IndexError:
        raise MalformedShapeError(f"`{text}` is incomplete") from None
    if tokens:
        raise MalformedShapeError(f"`{text}` is not a size")
    return axis


def _parse_sum(tokens: list[str]) -> Axis:
    axis = _parse_product(tokens)
    while tokens and tokens[-1] in ("+", "-"):
        axis = _combine_axes(tokens.pop(), axis, _parse_product(tokens))
    return axis


def _parse_product(tokens: list[str]) -> Axis:
    axis = _parse_power(tokens)
    while tokens and tokens[-1] in ("*", "//", "/"):
        axis = _combine_axes("*" if tokens.pop() == "*" else "//", axis, _parse_power(tokens))
    return axis


def _parse_power(tokens: list[str]) -> Axis:
    base = _parse_atom(tokens)
    if not tokens or tokens[-1] not in ("**", "^"):
        return base
    tokens.pop()
    if _parse_atom(tokens) != 2:
        return None
    return base * base if isinstance(base, int) else _combine_axes("*", base, base)


def _combine_axes(operator: str, left: Axis, right: Axis) -> Axis:
    if operator == "//" and right == 0:
        raise MalformedShapeError("a size is divided by zero")
    return None if left is None or right is None else (operator, left, right)


def _parse_atom(tokens: list[str]) -> Axis:
    token = tokens.pop()
    if token == "(":
        axis = _parse_sum(tokens)
        if (token := tokens.pop()) == ")":
            return axis
    elif token.isdecimal():
        return int(token)
    elif token.partition("[")[0].removesuffix("^").isidentifier():
        return token.replace(" ", "").replace("^", "")
    raise MalformedShapeError(f"`{token}` is not a size")


def read_prose_axes(text: str, labelled: bool) -> Axes | None:
    """Return the axes in `text`, or None. Unless `labelled` as a shape, `0, 1` and `x, y` give None."""
    try:
        axes = read_axes(text)
    except MalformedShapeError:
        return None
    if labelled:
        return axes
    listed = len(axes) > 1 or "," in text
    return axes if listed and all(map(_looks_like_size, axes)) else None


def _looks_like_size(axis: Axis) -> bool:
    if isinstance(axis, tuple):
        return _looks_like_size(axis[1]) and _looks_like_size(axis[2])
    if isinstance(axis, str):
        return axis == "..." or bool(_SIZE_NAME.fullmatch(axis)) or has_size_word(axis)
    return bool(axis)
