"""Polynomials over symbols in normal form. Floor division, min and max are opaque factors."""

import itertools
from collections.abc import Callable
from enum import Enum
from math import gcd, inf

from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS

# Orders symbols and heap cells by age. Only relative ages matter, so runs may share it.
allocate_id = itertools.count().__next__

HUGE = 2**LIMITS.max_int_bits  # a bound beyond this is widened, so that it still converts to a float


class Kind(Enum):
    INFERRED = "an axis of data: it learns its value from its first use"
    CHOSEN = "picked by the programmer, independently of other chosen sizes"
    VARYING = "stands for several values, from a loop or a join, so it never learns one"
    DERIVED = "a floor division, min or max"


class Symbol:
    __slots__ = (
        "allocation_id",
        "candidates",
        "definition",
        "derived",
        "high",
        "kind",
        "low",
        "name",
        "nominal_value",
        "parts",
        "site",
    )

    def __init__(
        self,
        kind: Kind,
        name: str = "",
        site: Node | None = None,
        low: float = 0,
        high: float = inf,
        nominal_value: IntExpr | None = None,
    ) -> None:
        self.kind, self.name, self.site = kind, name, site
        self.low, self.high = low, high
        self.nominal_value = nominal_value  # a full minibatch, or a parameter's default
        self.allocation_id = allocate_id()
        self.definition: tuple[str, IntExpr, IntExpr] | None = None
        self.derived: dict[tuple[str, IntExpr, IntExpr], Poly] | None = None
        self.parts = 0
        self.candidates: frozenset[int] = frozenset()  # every value that it can have, if those are known

    @property
    def size(self) -> Poly:
        return Poly({(self,): 1}, self)


type Monomial = tuple[Symbol, ...]


class Poly:
    """Never a constant: those are plain ints."""

    __slots__ = ("_hash", "single_symbol", "terms")

    def __init__(self, terms: dict[Monomial, int], single_symbol: Symbol | None = None) -> None:
        self.terms = terms
        self._hash = 0
        self.single_symbol = single_symbol  # the symbol, if it is no more than one
        if single_symbol is None and len(terms) == 1:
            for monomial, coefficient in terms.items():
                if coefficient == 1 and len(monomial) == 1:
                    self.single_symbol = monomial[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        self._hash = self._hash or hash(frozenset(self.terms.items()))
        return self._hash

    def __add__(self, other: IntExpr, sign: int = 1) -> IntExpr:
        if other == 0:
            return self
        terms = self.terms.copy()
        for monomial, coefficient in get_terms(other).items():
            terms[monomial] = terms.get(monomial, 0) + sign * coefficient
        return normalize_terms(terms)

    def __mul__(self, other: IntExpr) -> IntExpr:
        if other == 1:
            return self
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in get_terms(other).items():
                monomial = tuple(sorted(left + right, key=_get_allocation_id)) if right else left
                if len(monomial) > LIMITS.max_polynomial_degree:
                    return create_unbounded_size()
                terms[monomial] = terms.get(monomial, 0) + a * b
        return normalize_terms(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Poly:
        return Poly({monomial: -coefficient for monomial, coefficient in self.terms.items()})

    def __sub__(self, other: IntExpr) -> IntExpr:
        return self.__add__(other, -1)

    def __rsub__(self, other: int) -> IntExpr:
        return -self + other


type IntExpr = int | Poly


def _get_allocation_id(symbol: Symbol) -> int:
    return symbol.allocation_id


def create_unbounded_size() -> Poly:
    return Symbol(Kind.VARYING, low=-inf).size


def get_terms(size: IntExpr) -> dict[Monomial, int]:
    return size.terms if isinstance(size, Poly) else {(): size} if size else {}


def normalize_terms(terms: dict[Monomial, int]) -> IntExpr:
    kept = {}
    for monomial, coefficient in terms.items():
        if coefficient:
            if not -HUGE < coefficient < HUGE:
                return create_unbounded_size()
            kept[monomial] = coefficient
    return (
        create_unbounded_size()
        if len(kept) > LIMITS.max_polynomial_terms
        else Poly(kept)
        if any(kept)
        else kept.get((), 0)
    )


def get_single_symbol(size: IntExpr) -> Symbol | None:
    return None if isinstance(size, int) else size.single_symbol


def get_symbols(size: IntExpr) -> list[Symbol]:
    """Every plain symbol in a size, those inside derived factors included."""
    found: list[Symbol] = []
    if isinstance(size, Poly):
        for monomial in size.terms:
            for symbol in monomial:
                if symbol.definition:
                    found += get_symbols(symbol.definition[1]) + get_symbols(symbol.definition[2])
                else:
                    found.append(symbol)
    return found


def get_bounds(size: IntExpr) -> tuple[float, float]:
    if isinstance(size, int):
        return size, size
    if size.single_symbol is not None:
        return size.single_symbol.low, size.single_symbol.high
    low: float = 0
    high: float = 0
    for monomial, coefficient in size.terms.items():
        least: float = coefficient
        most: float = coefficient
        for symbol in monomial:
            if len(monomial) == 1 and symbol.low == 0 and symbol.high == inf:
                least, most = (0, inf) if coefficient > 0 else (-inf, 0)
                break
            corners = [a * b if a and b else 0 for a in (least, most) for b in (symbol.low, symbol.high)]
            least, most = min(corners), max(corners)
            if least < -HUGE or most > HUGE:
                least, most = (
                    (-inf if least < -HUGE else min(least, HUGE)),
                    (inf if most > HUGE else max(most, -HUGE)),
                )
        low, high = low + least, high + most
    return low, high


def can_be_zero(size: IntExpr) -> bool:
    if isinstance(size, int):
        return size == 0
    enumerable = {symbol for monomial in size.terms for symbol in monomial if symbol.candidates}
    if 0 < len(enumerable) <= 2:
        symbol = enumerable.pop()
        return any(can_be_zero(substitute(size, {symbol: value}.get)) for value in symbol.candidates)
    low, high = get_bounds(size)
    step = gcd(*(coefficient for monomial, coefficient in size.terms.items() if monomial))
    return low <= 0 <= high and size.terms.get((), 0) % step == 0


def _derive_symbol(op: str, left: IntExpr, right: IntExpr, low: float, high: float) -> IntExpr:
    factors = [s for size in (left, right) for monomial in get_terms(size) for s in monomial]
    parts = 1 + sum(symbol.parts for symbol in factors)
    if parts > LIMITS.max_opaque_factors:
        return Symbol(Kind.VARYING, low=low, high=high).size
    # Interned on the youngest factor, so that equal expressions are one symbol and die with it.
    youngest = max(factors, key=_get_allocation_id)
    if youngest.derived is None:
        youngest.derived = {}
    key = (op, left, right)
    found = youngest.derived.get(key) or (youngest.derived.get((op, right, left)) if op != "//" else None)
    if found is None:
        symbol = Symbol(Kind.DERIVED, low=low, high=high)
        symbol.definition, symbol.parts = key, parts
        found = youngest.derived[key] = symbol.size
    return found


def divide_exactly(dividend: IntExpr, divisor: IntExpr) -> IntExpr | None:
    """The quotient, where the division leaves nothing over for any value of the symbols."""
    if dividend == divisor and divisor != 0:
        return 1
    if len(get_terms(divisor)) != 1:
        return _divide_by_sum(dividend, divisor) if isinstance(divisor, Poly) else None
    ((factors, scale),) = get_terms(divisor).items()
    terms: dict[Monomial, int] = {}
    for monomial, coefficient in get_terms(dividend).items():
        rest = list(monomial)
        for factor in factors:
            if factor not in rest:
                return None
            rest.remove(factor)
        if coefficient % scale:
            return None
        terms[tuple(rest)] = coefficient // scale
    return normalize_terms(terms)


def _divide_by_sum(dividend: IntExpr, divisor: Poly) -> IntExpr | None:
    def leading(size: IntExpr) -> IntExpr:
        monomial, coefficient = max(
            get_terms(size).items(), key=lambda t: (len(t[0]), [*map(_get_allocation_id, t[0])])
        )
        return normalize_terms({monomial: coefficient})

    quotient: IntExpr = 0
    for _ in range(LIMITS.max_polynomial_terms):
        if dividend == 0:
            return quotient
        step = divide_exactly(leading(dividend), leading(divisor))
        if step is None:
            break
        quotient, dividend = quotient + step, dividend - step * divisor
    return None


def floordiv(dividend: IntExpr, divisor: IntExpr) -> IntExpr:
    if divisor == 0:
        return create_unbounded_size()
    if isinstance(dividend, int) and isinstance(divisor, int):
        return dividend // divisor
    exact = divide_exactly(dividend, divisor)
    if exact is not None:
        return exact
    if isinstance(divisor, Poly):
        low, high = get_bounds(dividend)
        natural = low >= 0 and get_bounds(divisor)[0] >= 0
        return _derive_symbol("//", dividend, divisor, 0 if natural else -inf, high if natural else inf)
    if divisor < 0:
        return floordiv(-dividend, -divisor)
    whole = normalize_terms(
        {m: c // divisor for m, c in get_terms(dividend).items() if not m or c % divisor == 0}
    )
    rest = dividend - whole * divisor
    low, high = (bound if abs(bound) == inf else bound // divisor for bound in get_bounds(rest))
    return whole + (int(low) if low == high else _derive_symbol("//", rest, divisor, low, high))


def modulo(dividend: IntExpr, divisor: IntExpr) -> IntExpr:
    return dividend - floordiv(dividend, divisor) * divisor


def minimum(a: IntExpr, b: IntExpr) -> IntExpr:
    low, high = get_bounds(a - b)
    if high <= 0 or low >= 0:
        return a if high <= 0 else b
    return _derive_symbol("min", a, b, *map(min, get_bounds(a), get_bounds(b)))


def maximum(a: IntExpr, b: IntExpr) -> IntExpr:
    low, high = get_bounds(a - b)
    if high <= 0 or low >= 0:
        return b if high <= 0 else a
    return _derive_symbol("max", a, b, *map(max, get_bounds(a), get_bounds(b)))


DERIVATIONS: dict[str, Callable[[IntExpr, IntExpr], IntExpr]] = {
    "//": floordiv,
    "min": minimum,
    "max": maximum,
}


def substitute(
    size: IntExpr,
    lookup: Callable[[Symbol], IntExpr | None],
    seen: dict[Symbol, IntExpr | None] | None = None,
) -> IntExpr:
    """Replace each symbol for which `lookup` has a value. The same object comes back if none has.

    `seen` keeps each symbol's answer, since sizes that are defined by each other share their parts.
    """
    if isinstance(size, int):
        return size
    seen = {} if seen is None else seen
    values: dict[Symbol, IntExpr] = {}
    for monomial in size.terms:
        for symbol in monomial:
            if symbol not in seen:
                seen[symbol] = lookup(symbol)
                if seen[symbol] is None and symbol.definition:
                    op, left, right = symbol.definition
                    a, b = substitute(left, lookup, seen), substitute(right, lookup, seen)
                    if a is not left or b is not right:
                        seen[symbol] = DERIVATIONS[op](a, b)
            value = seen[symbol]
            if value is not None:
                values[symbol] = value
    if not values:
        return size
    total: IntExpr = 0
    for monomial, coefficient in size.terms.items():
        term: IntExpr = coefficient
        for symbol in monomial:
            term = term * values.get(symbol, symbol.size)
        total = total + term
    return total
