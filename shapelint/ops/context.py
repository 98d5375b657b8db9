"""The part of the interpreter that shape functions use: sizes, ranks and assumptions."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import cast

from shapelint.dims.constraints import ConstraintStore, Verdict
from shapelint.dims.dim import ONE, SymbolicInt, create_inferred_dim, get_dim_evidence
from shapelint.dims.evidence import Evidence
from shapelint.ir.nodes import Node
from shapelint.ops.errors import MismatchError, UndecidedError
from shapelint.values.arrays import Array, Call, Dims, Shape, Unknown, UnrankedShape
from shapelint.values.heap import Heap, HeapObject, Value
from shapelint.values.join import Joiner
from shapelint.values.role_hooks import RoleHooks

# Identifies an assumption in a way that holds from one run of a program to the next.
AssumptionKey = tuple[Node | None, Node | None]

COLUMN = -1  # among the ranks to guess from: rank 2, with a single column


class ShapeContext:
    def __init__(
        self,
        assumptions: Mapping[AssumptionKey, int] | None = None,
        charge: Callable[[int], None] = lambda steps: None,
    ) -> None:
        self.heap = Heap()
        self.bindings = HeapObject()  # a Symbol's value, an UnrankedShape's dims
        # A Symbol is bound to a bare IntExpr, not a Value, so that `resolve` has nothing to unwrap.
        self.constraints = ConstraintStore(
            self.bindings, lambda key, value: self.heap.write(self.bindings, key, cast("Value", value))
        )
        self.joiner = Joiner(self.constraints, self.bindings, charge)
        self.roles = RoleHooks()
        self.site: Node | None = None
        self.call: Call | None = None
        self.assumptions = assumptions or {}
        self.uses_jax = False  # any array may be a JAX array, so what JAX allows is no error
        self.start_entry_point()
        self.start_operation()

    def start_operation(self) -> None:
        self.is_operation_proved = True  # every constraint held without binding or assuming anything
        self.operation_evidence = Evidence.SOURCE  # the weakest evidence for a rank that it chose

    def record_unproved(self, evidence: Evidence = Evidence.SOURCE) -> None:
        """Record that a constraint of the current operation was not proved. Its rank has `evidence`."""
        self.is_operation_proved = False
        self.operation_evidence = min(self.operation_evidence, evidence)

    def get_rank_evidence(self, array: Array) -> Evidence:
        shape = array.shape
        if isinstance(shape, tuple):
            return array.evidence
        return min(array.evidence, shape.evidence, shape.root.evidence)

    def get_evidence(self, array: Array) -> Evidence:
        """Return the weakest evidence behind the rank and the dimensions of `array`."""
        shape = self.shape(array)
        if not isinstance(shape, tuple):
            return Evidence.ASSUMED
        return min((self.get_rank_evidence(array), *map(get_dim_evidence, shape)))

    def install_role_hooks(self, hooks: RoleHooks) -> None:
        self.roles = self.joiner.roles = hooks

    def record_import(self, module_name: str) -> None:
        self.uses_jax |= module_name.partition(".")[0] == "jax"

    def start_entry_point(self) -> None:
        self.assumption_points: dict[AssumptionKey, int] = {}  # how many options each guess had
        self.arrays: list[Array] = []  # the result of every operation, in order
        self.size_lists: set[Unknown] = set()  # unknown sequences whose items were used as sizes

    @contextmanager
    def isolate(self, assumptions: Mapping[AssumptionKey, int] | None = None) -> Generator[None]:
        """Roll back the heap, the constraints and the dimension roles after the block."""
        saved, mark = (self.constraints, self.assumptions), self.heap.mark()
        self.constraints = self.joiner.constraints = self.constraints.branch()
        self.assumptions = self.assumptions if assumptions is None else assumptions
        yield
        self.heap.roll_back(mark)
        self.constraints, self.assumptions = saved
        self.joiner.constraints = self.constraints

    # Sizes

    def value(self, dim: SymbolicInt) -> int | None:
        size = dim.size if type(dim.size) is int else self.constraints.resolve(dim.size)
        return size if isinstance(size, int) else None

    def is_one(self, dim: SymbolicInt) -> bool:
        return self.value(dim) == 1

    def create_unknown_dim(self) -> SymbolicInt:
        """Return a new size that depends on the data."""
        return create_inferred_dim(self.site)

    def unify_dims(
        self, a: SymbolicInt, b: SymbolicInt, rule: str, message: str, *operands: Array
    ) -> SymbolicInt:
        """Constrain `a` and `b` to be equal, and return the more concrete. Raises MismatchError."""
        if a.size != b.size:
            if not self.constraints.equal(a.size, b.size):
                self.record_unproved()
            verdict = self.constraints.unify_dims(a.size, b.size, self.site)
            if verdict is not Verdict.FITS:
                raise MismatchError(rule, message, operands, (a, b), verdict is Verdict.COINCIDES)
        return b if isinstance(b.size, int) and not isinstance(a.size, int) else a

    # Ranks

    def shape(self, array: Array) -> Shape:
        shape = array.shape
        if isinstance(shape, tuple):
            return shape
        if shape.root not in self.bindings and shape not in self.bindings:
            return shape
        dims = self._resolve_shape(shape)
        return shape if dims is None else dims

    def dims(self, array: Array) -> Dims:
        shape = self.shape(array)
        if isinstance(shape, UnrankedShape):
            raise UndecidedError
        return shape

    def _resolve_shape(self, shape: UnrankedShape) -> Dims | None:
        dims = self.bindings.get(shape)
        if isinstance(dims, tuple):
            return cast("Dims", dims)
        if shape.compute is None or shape.root not in self.bindings:
            return None
        computed = shape.compute()
        if computed is None or not shape.min_rank <= len(computed) <= shape.max_rank:
            return None
        self.give_dims(shape, computed, self.site)
        return computed

    def bind_rank(self, array: Array, rank: int) -> Dims:
        """Give the unranked `array` a rank, along with the arrays that it was computed from."""
        shape = self.shape(array)
        if isinstance(shape, tuple):
            return shape
        if rank < shape.min_rank:
            raise UndecidedError
        self.record_unproved(Evidence.DERIVED)
        root = shape.root
        if root is not shape and root not in self.bindings:
            for root_rank in (rank, rank + 1, rank - 1, rank + 2):
                if root_rank >= root.min_rank:
                    mark = self.heap.mark()
                    self._assign_rank(root, root_rank)
                    dims = self._resolve_shape(shape)
                    if dims is not None and len(dims) == rank:
                        return dims
                    self.heap.roll_back(mark)
        return self._assign_rank(shape, rank)

    def _assign_rank(self, shape: UnrankedShape, rank: int) -> Dims:
        dims = tuple(
            shape.axes.get(i) or shape.axes.get(i - rank) or _create_axis(shape, i) for i in range(rank)
        )
        self.give_dims(shape, dims, self.site)
        return dims

    def give_dims(
        self, shape: UnrankedShape, dims: Dims, site: Node | None, evidence: Evidence | None = None
    ) -> None:
        """Bind `shape` to `dims`, and unify the axes that the program has already read with them."""
        shape.evidence = evidence or shape.evidence
        for index, dim in shape.axes.items():
            self.constraints.assume_equal(dim.size, dims[index].size, site)
        self.heap.write(self.bindings, shape, dims)

    def choose_assumption(self, about: Node | None, options: int) -> int:
        """Pick the likeliest option. A finding stands only if no other option clears it."""
        key = (about, self.site)
        if options > 1:
            self.record_unproved(Evidence.ASSUMED)
            self.assumption_points.setdefault(key, options)
        return min(self.assumptions.get(key, 0), options - 1)

    def assume_rank(self, array: Array, ranks: Sequence[int]) -> Dims:
        shape = self.shape(array)
        if isinstance(shape, tuple):
            return shape
        single = shape.root.may_be_single_example and shape.min_rank < 2
        possible = range(shape.min_rank, shape.max_rank + 1)
        ranks = [rank for rank in ranks if rank in possible or (rank == COLUMN and single)]
        if not ranks:
            raise UndecidedError
        rank = ranks[self.choose_assumption(shape.root.site, len(ranks))]
        if len(ranks) > 1:
            shape.evidence = shape.root.evidence = Evidence.ASSUMED
        if rank != COLUMN:
            return self.bind_rank(array, rank)
        dims = self.bind_rank(array, 2)
        self.constraints.assume_equal(dims[1].size, ONE.size, self.site)
        return dims


def _create_axis(shape: UnrankedShape, index: int) -> SymbolicInt:
    return create_inferred_dim(shape.site, shape.name and f"{shape.name}.shape[{index}]")
