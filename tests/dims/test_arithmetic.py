"""The symbolic engine against integer arithmetic."""

import operator
import random
from math import inf

import pytest

from shapelint.dims.constraints import ConstraintStore, Verdict
from shapelint.dims.dim import ONE, SymbolicInt, compute_product
from shapelint.dims.display import format_size
from shapelint.dims.poly import (
    Kind,
    Poly,
    Symbol,
    can_be_zero,
    divide_exactly,
    floordiv,
    get_bounds,
    get_symbols,
    maximum,
    minimum,
    modulo,
    substitute,
)
from shapelint.findings.shape_text import format_tuple

RING = [(operator.add,) * 2, (operator.sub,) * 2, (operator.mul,) * 2]
EVERY = [*RING, *RING, (floordiv, operator.floordiv), (modulo, operator.mod), (minimum, min), (maximum, max)]
RANGES = [(0, inf), (0, inf), (1, inf), (-inf, inf), (2, 5), (-3, 3), (-inf, -1)]


class World:
    """Three symbols, and a number for each."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.values = {}
        for name in "xyz":
            low, high = self.random.choice(RANGES)
            symbol = Symbol(Kind.INFERRED, name, low=low, high=high)
            self.values[symbol] = self.random.randint(max(low, -6), min(high, 6))

    def expression(self, depth=3, operations=EVERY):
        """A size, and the number that it should stand for."""
        if depth == 0 or self.random.random() < 0.2:
            symbol, number = self.random.choice([*self.values]), self.random.randint(-4, 6)
            return (symbol.size, self.values[symbol]) if self.random.random() < 0.6 else (number, number)
        (a, x), (b, y) = self.expression(depth - 1, operations), self.expression(depth - 1, operations)
        symbolic, numeric = self.random.choice(operations)
        if y == 0 and symbolic in (floordiv, modulo):
            return a, x
        return symbolic(a, b), numeric(x, y)

    def number(self, size):
        return substitute(size, self.values.get)


def worlds(count=1500):
    return map(World, range(count))


def new_facts():
    bindings = {}
    return ConstraintStore(bindings, bindings.__setitem__)


def test_an_expression_has_the_value_of_its_arithmetic_and_stays_within_its_bounds():
    for world in worlds(4000):
        size, number = world.expression()
        low, high = get_bounds(size)
        assert low <= number <= high
        assert number != 0 or can_be_zero(size)
        if set(get_symbols(size)) <= set(world.values):
            assert world.number(size) == number


def test_equal_polynomials_have_one_form():
    for world in worlds():
        a, b, c = (world.expression(1)[0] for _ in range(3))
        left, right = a * (b + c), c * a + b * a
        assert left == right and hash(left) == hash(right)
        assert a + b - a == b
        assert type(a - a) is int
        assert minimum(a, b) == minimum(b, a) and maximum(a, b) == maximum(b, a)


def test_substituting_in_two_steps_gives_the_same_number():
    for world in worlds():
        size, number = world.expression(2)
        x, y, _ = world.values
        shifted = y.size + (world.values[x] - world.values[y])
        assert world.number(substitute(size, {x: shifted}.get)) == number
        assert substitute(size, {}.get) is size


def test_exact_division_undoes_a_product_and_never_rounds():
    for world in worlds():
        (a, x), (b, y) = world.expression(2, RING), world.expression(1, RING)
        if b != 0:
            assert divide_exactly(a * b, b) == a
        quotient = divide_exactly(a, b)
        assert quotient is None or world.number(quotient) * y == x


def test_comparisons_are_right_or_undecided():
    answers = set()
    for world in worlds(3000):
        (a, x), (b, y) = world.expression(2), world.expression(2)
        constraints = new_facts()
        same, less = constraints.equal(a, b), constraints.less(a, b)
        assert same in (None, x == y) and less in (None, x < y)
        answers.add((same, less))
    assert {(True, False), (False, True), (False, False), (False, None), (None, None)} <= answers


def test_a_true_equation_teaches_only_what_is_true():
    learned = 0
    for world in worlds():
        constraints = new_facts()
        for _ in range(3):
            (a, x), (b, y) = world.expression(2), world.expression(1)
            assert constraints.unify_dims(a, b + (x - y), None) is Verdict.FITS
        for symbol, number in world.values.items():
            assert world.number(constraints.resolve(symbol.size)) == number
        learned += len(constraints.binding_sites)
    assert learned > 1000


def test_the_text_of_a_size_is_python_with_the_same_value():
    for world in worlds():
        size, number = world.expression(2)
        names = {symbol.name: value for symbol, value in world.values.items()}
        assert eval(format_size(size, lambda symbol: symbol.name), names) == number


@pytest.mark.parametrize("items", [(), (3,), (3, 4)])
def test_a_shape_reads_as_a_tuple(items):
    assert format_tuple(items) == str(items)


def test_sizes_that_layers_compute_simplify():
    n, heads = (Symbol(Kind.CHOSEN, low=1).size for _ in range(2))
    assert floordiv(n + 2 - 3, 1) + 1 == n
    assert floordiv(2 * n - 2, 2) + 1 == n
    assert floordiv(n - 2, 2) + 1 == floordiv(n, 2)
    assert floordiv(n * heads, heads) == n and modulo(4 * n, 4) == 0
    assert new_facts().equal(2 * n, 2 * heads + 1) is False


def test_a_runaway_expression_stays_small():
    size = Symbol(Kind.INFERRED, low=2, high=2**120).size
    for _ in range(60):
        size = floordiv(size * size + size + 1, 3)
        low, high = get_bounds(size + Symbol(Kind.INFERRED).size)
        assert isinstance(size, Poly) and len(size.terms) <= 24 and low <= high


def test_a_product_keeps_its_factors():
    a, b = SymbolicInt(3), SymbolicInt(4)
    assert compute_product([]) is ONE and compute_product([ONE, a]) is a
    assert compute_product([compute_product([a, b]), a]).factors == (a, b, a)


def test_sizes_that_are_defined_by_each_other_resolve_in_one_pass():
    chain = [Symbol(Kind.INFERRED) for _ in range(80)]
    bindings = {chain[0]: 1, chain[1]: 1}
    bindings |= {c: a.size + b.size for a, b, c in zip(chain, chain[1:], chain[2:], strict=False)}
    assert (
        ConstraintStore(bindings, bindings.__setitem__).resolve(chain[-1].size) == 23416728348467685
    )  # Fibonacci
