"""The equalities that hold on one path through a program, and the roles of its sizes."""

from collections.abc import Callable, Mapping
from copy import copy
from enum import Enum

from shapelint.dims.poly import (
    IntExpr,
    Kind,
    Poly,
    Symbol,
    can_be_zero,
    divide_exactly,
    get_bounds,
    get_single_symbol,
    get_symbols,
    substitute,
)
from shapelint.ir.nodes import Node


class Verdict(Enum):
    FITS = "equal, or not known to differ"
    CLASHES = "never equal"
    COINCIDES = "equal only if two independent sizes happen to be"


_ROLES = (
    "binding_sites",
    "examples",
    "batch_sizes",
    "example_counts",
    "minibatches",
    "counted",
    "divisors",
    "sample_stops",
    "sampled",
    "widths",
    "fan_ins",
    "vector_lengths",
    "weight_axes",
)


def is_linear_size(size: IntExpr) -> bool:
    """Return whether `size` is a sum of non-varying symbols and constants, such as `n + 1` or `4 * n`."""
    return not isinstance(size, int) and all(
        coefficient > 0
        and len(monomial) <= 1
        and all(symbol.kind in (Kind.INFERRED, Kind.CHOSEN) for symbol in monomial)
        for monomial, coefficient in size.terms.items()
    )


class ConstraintStore:
    __slots__ = ("_bindings", "_record", *_ROLES)

    def __init__(self, bindings: Mapping[object, object], record: Callable[[object, object], None]) -> None:
        """`record` writes to `bindings` in such a way that the end of a branch can undo it."""
        self._bindings = bindings
        self._record = record
        self.binding_sites: dict[Symbol, Node | None] = {}
        self.examples: set[Symbol] = set()  # the example axes of data
        self.batch_sizes: set[int] = set()  # those that are numbers
        self.example_counts: set[IntExpr] = set()  # those that vary, or are sums, as after a split or a join
        self.minibatches: set[IntExpr] = set()  # slices of the data are this long, whatever else is
        self.counted: set[Symbol] = set()  # divided by or looped over, so meant to exceed 1
        self.divisors: set[Symbol] = set()
        self.sample_stops: dict[IntExpr, IntExpr] = {}  # the exclusive upper bound of each random integer
        self.sampled: set[Symbol] = set()  # the results of separate calls to `randint`
        self.widths: set[IntExpr] = set()  # the axes of weights
        self.fan_ins: set[IntExpr] = set()
        self.vector_lengths: set[IntExpr] = set()  # of vectors that a product accepts only as 1-by-1 matrices
        self.weight_axes: set[tuple[IntExpr, IntExpr]] = set()

    def branch(self) -> ConstraintStore:
        """Return a store with the same bindings and a copy of the roles, for another entry point."""
        store = copy(self)
        for name in _ROLES:
            setattr(store, name, getattr(self, name).copy())
        return store

    def resolve(self, size: IntExpr) -> IntExpr:
        if isinstance(size, int) or not self._bindings:
            return size
        if size.single_symbol is not None and size.single_symbol.definition is None:
            value = self._bindings.get(size.single_symbol)
            return size if value is None else self.resolve(value)  # type: ignore[arg-type]
        for monomial in size.terms:
            for symbol in monomial:
                if symbol.definition is not None or symbol in self._bindings:
                    return self._substitute_bindings(size)
        return size

    def _substitute_bindings(self, size: IntExpr) -> IntExpr:
        seen: dict[Symbol, IntExpr | None] = {}

        def lookup(symbol: Symbol) -> IntExpr | None:
            value = self._bindings.get(symbol)
            return substitute(value, lookup, seen) if isinstance(value, (int, Poly)) else None

        return substitute(size, lookup, seen)

    def nominal_value(self, size: IntExpr, seen: dict[Symbol, IntExpr | None] | None = None) -> IntExpr:
        """Return `size` with every minibatch full and every parameter at its default."""
        if type(size) is int:
            return size
        size = self.resolve(size)
        if isinstance(size, int) or (
            size.single_symbol
            and size.single_symbol.nominal_value is None
            and size.single_symbol.definition is None
        ):
            return size
        seen = {} if seen is None else seen
        return substitute(
            size,
            lambda s: None if s.nominal_value is None else self.nominal_value(s.nominal_value, seen),
            seen,
        )

    def equal(self, a: IntExpr, b: IntExpr) -> bool | None:
        if a == b:
            return True
        if type(a) is int and type(b) is int:
            return False
        difference = self.resolve(a - b)
        return True if difference == 0 else None if can_be_zero(difference) else False

    def less(self, a: IntExpr, b: IntExpr) -> bool | None:
        if type(a) is int and type(b) is int:
            return a < b
        low, high = get_bounds(self.resolve(a - b))
        return True if high < 0 else False if low >= 0 else None

    def is_example(self, size: IntExpr) -> bool:
        size = self.resolve(size)
        return get_single_symbol(size) in self.examples or size in self.example_counts

    def is_width(self, size: IntExpr) -> bool:
        return self._is_member(self.resolve(size), self.widths)

    def _is_member(self, size: IntExpr, group: set[IntExpr]) -> bool:
        return size in group or any(self.resolve(member) == size for member in group)

    def is_many(self, size: IntExpr) -> bool:
        """Return whether `size` exceeds 1, or has a role in which it is meant to."""
        size = self.nominal_value(size)
        if get_bounds(size)[0] > 1:
            return True
        symbol = get_single_symbol(size)
        if symbol is None or symbol.kind is Kind.VARYING:
            return False
        if symbol in self.examples:
            return any(self.resolve(counted.size) == size for counted in self.counted)
        if self._is_member(size, self.fan_ins) or self._is_member(size, self.vector_lengths):
            return True
        return symbol in self.divisors and not self.is_width(size)

    def has_unit_divisor(self) -> bool:
        """Return whether the program divides by an axis of its data that is bound to 1."""
        return any(s.kind is Kind.INFERRED and self.resolve(s.size) == 1 for s in self.divisors)

    def compare_dims(self, a: IntExpr, b: IntExpr) -> Verdict:
        """Return whether `a` and `b` can be equal, without binding any symbol."""
        same = self.equal(a, b)
        if same is not None:
            return Verdict.FITS if same else Verdict.CLASHES
        nominal_a, nominal_b = self.nominal_value(a), self.nominal_value(b)
        if nominal_a == nominal_b:
            return Verdict.FITS
        if not can_be_zero(nominal_a - nominal_b):
            return Verdict.COINCIDES
        if self.sampled and len(free := set(get_symbols(nominal_a - nominal_b))) > 1 and free <= self.sampled:
            return Verdict.COINCIDES
        if self._are_independent(nominal_a, nominal_b) or self._are_independent(nominal_b, nominal_a):
            return Verdict.COINCIDES
        for ratio in (divide_exactly(nominal_a, nominal_b), divide_exactly(nominal_b, nominal_a)):
            if ratio is None or 1 in (nominal_a, nominal_b):
                continue
            if get_single_symbol(ratio) in self.examples or (
                get_bounds(ratio)[0] > 1 and get_bounds(nominal_a * nominal_b)[0] > 0
            ):
                return Verdict.COINCIDES
        return Verdict.FITS

    def _are_independent(self, a: IntExpr, b: IntExpr) -> bool:
        symbol, other = get_single_symbol(a), get_single_symbol(b)
        if a in self.example_counts and isinstance(b, int):
            return b not in self.minibatches and b not in self.batch_sizes and self._is_member(b, self.widths)
        if is_linear_size(a) and is_linear_size(b):
            if self._are_axes_of_one_weight(a, b):
                return True
            if a in self.example_counts and all(s.kind is Kind.CHOSEN for s in get_symbols(b)):
                return self.is_width(b)
        if symbol is None or symbol.kind is Kind.VARYING:
            return False
        if b == 1:
            return self.is_many(a)
        if not (isinstance(b, int) or is_linear_size(b)) and (other is None or other.kind is Kind.VARYING):
            return False
        if symbol in self.examples:
            return self.examples.isdisjoint(get_symbols(b)) and b not in self.minibatches and self.is_width(b)
        if other is None and not isinstance(b, int):
            return False
        if b in self.batch_sizes and not self._is_member(b, self.widths):
            return self._is_member(a, self.widths)
        if symbol.kind is Kind.CHOSEN and (other is None or other.kind is Kind.CHOSEN):
            are_widths = self._is_member(a, self.widths) and self._is_member(b, self.widths)
            return are_widths and (self._are_axes_of_one_weight(a, b) or not self._are_projections(a, b))
        return self._are_axes_of_one_weight(a, b)

    def _are_axes_of_one_weight(self, a: IntExpr, b: IntExpr) -> bool:
        return any({self.resolve(x), self.resolve(y)} == {a, b} for x, y in self.weight_axes)

    def _are_projections(self, a: IntExpr, b: IntExpr) -> bool:
        """Return whether two weights map one width to `a` and to `b`, as for queries and keys."""
        axes = {(self.resolve(x), self.resolve(y)) for x, y in self.weight_axes}
        return any((y == a and (x, b) in axes) or (x == a and (b, y) in axes) for x, y in axes)

    def unify_dims(self, a: IntExpr, b: IntExpr, site: Node | None) -> Verdict:
        """Compare `a` and `b`, and record that they are equal if they can be."""
        verdict = self.compare_dims(a, b)
        if verdict is Verdict.FITS and a != b:
            self.assume_equal(a, b, site)
        return verdict

    def assume_equal(self, a: IntExpr, b: IntExpr, site: Node | None) -> None:
        difference = self.resolve(a - b)
        if isinstance(difference, int):
            return
        linear_symbols = [monomial[0] for monomial in difference.terms if len(monomial) == 1]
        candidates = [s for s in linear_symbols if s.kind in (Kind.INFERRED, Kind.CHOSEN)]
        # Bind the symbol with the fewest roles, so that names and roles survive.
        candidates.sort(
            key=lambda s: (s.kind is Kind.CHOSEN, s in self.examples, s.size in self.widths, -s.allocation_id)
        )
        for symbol in candidates:
            scale = difference.terms[symbol,]
            value = divide_exactly(symbol.size * scale - difference, scale)
            if value is None or any(
                s.kind is Kind.VARYING and s.allocation_id > symbol.allocation_id for s in get_symbols(value)
            ):
                continue  # one size cannot be each of several that came after it
            if not self._depends_on(value, symbol) and get_bounds(value)[1] >= symbol.low:
                self._record(symbol, value)
                self.binding_sites[symbol] = site
                return

    def _depends_on(self, size: IntExpr, symbol: Symbol) -> bool:
        """Return whether `size` contains `symbol`, directly or through a nominal value."""
        pending = [size]
        visited: set[Symbol] = set()
        for part in pending:
            for inner in set(get_symbols(self.resolve(part))) - visited:
                visited.add(inner)
                pending += [] if inner.nominal_value is None else [inner.nominal_value]
        return symbol in visited

    def bind_symbol(self, symbol: Symbol, value: IntExpr) -> None:
        """Bind `symbol`, even a varying one, to the `value` that a condition has shown on this path."""
        if symbol not in self._bindings and not self._depends_on(value, symbol):
            self._record(symbol, value)
