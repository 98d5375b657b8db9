"""A size with its identity. Every int in an interpreted program is one of these."""

from collections.abc import Iterable
from math import inf

from shapelint.dims.evidence import Evidence
from shapelint.dims.poly import IntExpr, Kind, Symbol, get_symbols
from shapelint.ir.nodes import Comment, Node
from shapelint.limits import LIMITS


class LoopUse:
    """How the body of a loop used its index, which decides how many iterations must run."""

    __slots__ = ("keyed", "mixed", "sliced")

    def __init__(self) -> None:
        self.keyed = False  # it picked an entry of a list or dict: perhaps a loop over layers
        self.mixed = False  # those entries differ, so every iteration counts
        self.sliced = False  # it indexed an array, so the last iteration may differ


class SymbolicInt:
    """Copies of one size are one object, so two equal sizes can still be told apart."""

    __slots__ = ("data_path", "evidence", "factors", "loops", "name", "site", "size")

    def __init__(
        self,
        size: IntExpr,
        site: Node | None = None,
        name: str = "",
        loops: tuple[LoopUse, ...] = (),
        factors: tuple[SymbolicInt, ...] = (),
        evidence: Evidence = Evidence.SOURCE,
        data_path: str = "",
    ) -> None:
        self.size = size
        self.evidence = evidence  # an upper bound: each symbol in `size` has evidence of its own
        self.data_path = data_path  # the data or config file that `size` was read from
        self.site = site
        self.name = name
        self.loops = loops  # the loops whose counters this was computed from
        self.factors = factors  # the sizes that this is the product of


ZERO, ONE = SymbolicInt(0), SymbolicInt(1)


def create_inferred_dim(site: Node | None = None, name: str = "", low: float = 0) -> SymbolicInt:
    return SymbolicInt(Symbol(Kind.INFERRED, name, site, low).size, site, name)


def create_varying_dim(site: Node | None = None, low: float = 0, high: float = inf) -> SymbolicInt:
    return SymbolicInt(Symbol(Kind.VARYING, "", site, low, high).size, site)


def compute_product(dims: Iterable[SymbolicInt], site: Node | None = None) -> SymbolicInt:
    wide = [dim for dim in dims if dim.size != 1]
    if len(wide) <= 1:
        return wide[0] if wide else ONE
    size: IntExpr = 1
    for dim in wide:
        size = size * dim.size
    factors = tuple(factor for dim in wide for factor in dim.factors or (dim,))
    if isinstance(size, int) and size.bit_length() > LIMITS.max_int_bits:
        return create_varying_dim(site, -inf)
    return SymbolicInt(size, site, factors=factors if len(factors) <= LIMITS.max_factors else ())


def get_dim_evidence(dim: SymbolicInt) -> Evidence:
    """Return the weakest evidence of `dim` and of the symbols in it."""
    return min((dim.evidence, *(_get_symbol_evidence(symbol) for symbol in get_symbols(dim.size))))


def _get_symbol_evidence(symbol: Symbol) -> Evidence:
    if isinstance(symbol.site, Comment):  # the span of a shape annotation
        return Evidence.DECLARED
    return Evidence.INDEPENDENT if symbol.kind is Kind.CHOSEN else Evidence.DERIVED
