"""Evaluates symbolic sizes, and chooses concrete values for their symbols."""

import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, islice, permutations, product
from math import isqrt, lcm

from shapelint.findings.trace import Size

Bounds = Mapping[str, tuple[int | None, int | None]]
Values = dict[str, int]

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "*": operator.mul,
    "//": operator.floordiv,
    "min": min,
    "max": max,
}
_MAX_PERMUTATIONS = 6
_MAX_RELATED_CANDIDATES = 120
_MAX_TESTED_PRIME = 10**9  # trial division is slow beyond it


def evaluate_size(size: Size, values: Mapping[str, int]) -> int:
    """Return the value of `size`. Raises KeyError for a symbol not in `values`, or ZeroDivisionError."""
    if isinstance(size, tuple):
        return _OPERATORS[size[0]](evaluate_size(size[1], values), evaluate_size(size[2], values))
    return values[size] if isinstance(size, str) else size


def iter_leaves(size: Size) -> Iterator[int | str]:
    if isinstance(size, tuple):
        yield from iter_leaves(size[1])
        yield from iter_leaves(size[2])
    else:
        yield size


def format_size(size: Size, nested: bool = False) -> str:
    if not isinstance(size, tuple):
        return str(size)
    op, left, right = size
    if op in ("min", "max"):
        return f"{op}({format_size(left)}, {format_size(right)})"
    text = f"{format_size(left, op != '+')} {op} {format_size(right, op != '+')}".replace("+ -", "- ")
    return f"({text})" if nested and op != "*" else text


def is_within_bounds(value: int, bounds: tuple[int | None, int | None]) -> bool:
    low, high = bounds
    return (low is None or low <= value) and (high is None or value <= high)


def iter_primes(minimum: int = 2) -> Iterator[int]:
    for number in count(max(minimum, 2)):
        if number > _MAX_TESTED_PRIME or all(number % factor for factor in range(2, isqrt(number) + 1)):
            yield number


def assign_distinct_primes(
    symbols: Sequence[str], bounds: Bounds, excluded: Collection[int] = (), minimum: int = 2
) -> Values:
    """Give each symbol its own prime, or its upper bound if no unused prime is within its bounds."""
    values: Values = {}
    for symbol in symbols:
        low, high = bounds.get(symbol, (None, None))
        used = {*excluded, *values.values()}
        for start in (minimum, 2):
            value = next(prime for prime in iter_primes(max(start, low or 0)) if prime not in used)
            if high is None or value <= high:
                break
        values[symbol] = value if high is None else min(value, high)
    return values


def iter_independent_values(
    symbols: Sequence[str], bounds: Bounds, constants: Collection[int]
) -> Iterator[Values]:
    """Yield distinct primes in several orders, since an index or a kernel must be smaller than its axis."""
    minimum = max((abs(constant) + 1 for constant in constants if abs(constant) < 12), default=2)
    for order in (symbols, symbols[::-1], *islice(permutations(symbols), 1, _MAX_PERMUTATIONS)):
        yield assign_distinct_primes(order, bounds, constants, minimum)
    yield assign_distinct_primes(symbols, bounds, constants, 2 * max(map(abs, constants), default=0))


def iter_related_values(symbols: Sequence[str], bounds: Bounds, sizes: Collection[Size]) -> Iterator[Values]:
    """Yield values for an operation that needs its sizes equal, or one a multiple of another.

    No value is 1, because the inference assumes that a symbolic size does not broadcast.
    """
    constants = {abs(leaf) for size in sizes for leaf in iter_leaves(size) if isinstance(leaf, int)}
    prime_values = assign_distinct_primes(symbols, bounds, constants)
    multiple = lcm(*(constants - {0}))
    shared = [
        size for size in (*sorted(constants), *prime_values.values(), multiple * 2, multiple) if size > 1
    ]
    with suppress(ZeroDivisionError):
        shared += (evaluate_size(size, prime_values) for size in sizes)
    shared = list(dict.fromkeys(shared))
    candidates = [dict.fromkeys(symbols, value) for value in shared]
    for symbol in symbols:
        others = lcm(*(value for name, value in prime_values.items() if name != symbol))
        candidates += ({**prime_values, symbol: value} for value in (*shared, others, others * multiple * 2))
    combinations = islice(product(shared, repeat=len(symbols)), _MAX_RELATED_CANDIDATES)
    candidates += (dict(zip(symbols, values, strict=True)) for values in combinations)
    return (
        candidate
        for candidate in candidates[:_MAX_RELATED_CANDIDATES]
        if min(candidate.values()) > 1 and _are_within_bounds(candidate, bounds)
    )


def minimize_values(values: Values, symbols: Iterable[str], bounds: Bounds, minimum: int) -> Values:
    """Return `values` with `symbols` set to `minimum`, or as close to it as their bounds allow."""
    changed = {name: max(minimum, bounds.get(name, (None, None))[0] or 0) for name in symbols}
    return {**values, **changed} if _are_within_bounds(changed, bounds) else values


def _are_within_bounds(values: Values, bounds: Bounds) -> bool:
    return all(is_within_bounds(value, bounds.get(name, (None, None))) for name, value in values.items())
