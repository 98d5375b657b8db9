"""The patterns of einops, such as "b t (h d) -> b h t d"."""

import re
from collections.abc import Iterator
from itertools import count

from shapelint.ops.errors import UndecidedError
from shapelint.ops.numpy.subscripts import ELLIPSIS
from shapelint.values.heap import Value

# The axis names that make up one dimension. It is empty for "1" and "()". The bare string is for a "..."
# outside parentheses, which stands for any number of dimensions.
type Group = tuple[str, ...] | str

PREFIX = "einops.shapes"  # `interp.dialects.einops` adapts the calls of the program to these functions
_TOKEN = re.compile(r"\(([^()]*)\)|([^\s()]+)|(\S)")


def parse_pattern(pattern: Value) -> tuple[list[Group], list[Group]]:
    """Return the groups on each side of the arrow. Raises UndecidedError unless `pattern` is well formed."""
    if not isinstance(pattern, str) or pattern.count("->") != 1:
        raise UndecidedError
    left, right = pattern.split("->")
    serial_numbers = count()
    return parse_groups(left, serial_numbers), parse_groups(right, serial_numbers)


def parse_groups(text: str, serial_numbers: Iterator[int]) -> list[Group]:
    """Each anonymous axis gets a name of its own, which starts with its size: "2#0"."""
    groups: list[Group] = []
    for token in _TOKEN.finditer(text):
        words = (token[1] or token[2] or "").split()
        if token[3] or not all(word.isidentifier() or word.isdecimal() or word == ELLIPSIS for word in words):
            raise UndecidedError
        names = (
            f"{word}#{next(serial_numbers)}" if word.isdecimal() else word for word in words if word != "1"
        )
        groups.append(ELLIPSIS if token[2] == ELLIPSIS else tuple(names))
    return groups


def get_anonymous_size(name: str) -> int | None:
    size, separator, _ = name.partition("#")
    return int(size[:18]) if separator else None


def get_names(groups: list[Group]) -> list[str]:
    return [name for group in groups for name in ((group,) if isinstance(group, str) else group)]


def expand_ellipsis(groups: list[Group], rank: int) -> list[tuple[str, ...]]:
    """Replace "..." in `groups` with `rank` axes, which are named "...0", "...1" and so on."""
    names = [f"{ELLIPSIS}{index}" for index in range(rank)]
    expanded: list[tuple[str, ...]] = []
    for group in groups:
        if isinstance(group, str):
            expanded += [(name,) for name in names]
        else:
            expanded.append(tuple(part for name in group for part in (names if name == ELLIPSIS else [name])))
    return expanded
