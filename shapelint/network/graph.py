"""The data-flow graph of the arrays that one entry point computed."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import SymbolicInt
from shapelint.interp.result import InterpretationResult
from shapelint.ir.nodes import Node
from shapelint.limits import LIMITS
from shapelint.ops.numpy.ufuncs import BINARY, UNARY
from shapelint.values.arrays import Array, Dims

SUMS = frozenset(["add", "subtract", "add=", "subtract="])
QUOTIENTS = frozenset(["divide", "true_divide", "divide="])
PRODUCTS = frozenset(["multiply", "multiply="])
COPIES = frozenset(["copy", "astype", "array", "asarray", "asanyarray", "nan_to_num"])
_OTHER_ELEMENTWISE = (
    "clip where round around vectorize expit erf rsqrt logistic pow relu relu6 leaky_relu sigmoid "
    "log_sigmoid softplus silu swish elu selu gelu mish"
)
_UFUNCS = " ".join([*UNARY.values(), *BINARY.values(), _OTHER_ELEMENTWISE]).split()
ELEMENTWISE = frozenset([*_UFUNCS, *(f"{name}=" for name in _UFUNCS), *COPIES])
TOTALS = frozenset(["sum", "mean", "nansum", "nanmean", "average"])
SPREADS = frozenset(["std", "var", "nanstd", "nanvar"])
REDUCTIONS = TOTALS | SPREADS | {"max", "amax", "min", "amin", "prod", "norm", "median", "logsumexp", "ptp"}
RESHAPES = frozenset(["reshape", "expand_dims", "squeeze", "ravel", "flatten", "atleast_2d", "getitem"])
TRANSPOSES = frozenset(["transpose", "T"])


def is_within(inner: Node | None, outer: Node | None) -> bool:
    """Return whether the node `inner` starts inside the span of `outer`."""
    return bool(inner and outer and inner.source is outer.source and outer.start <= inner.start <= outer.end)


class Graph:
    """Tables are keyed by `allocation_id`, which the copies that a join makes of an array share."""

    def __init__(self, result: InterpretationResult) -> None:
        self.result, self.constraints = result, result.constraints

    @cached_property
    def by_op(self) -> dict[str, list[Array]]:
        table: dict[str, list[Array]] = {}
        for array in self.result.arrays:
            table.setdefault(array.op, []).append(array)
        return table

    @cached_property
    def _users(self) -> dict[int, list[Array]]:
        table: dict[int, list[Array]] = {}
        for array in self.result.arrays:
            for source in array.inputs:
                table.setdefault(source.allocation_id, []).append(array)
        return table

    def get_results(self, ops: Iterable[str]) -> list[Array]:
        """Return the results of the operations `ops`, in execution order."""
        return sorted(
            (array for op in ops for array in self.by_op.get(op, ())), key=attrgetter("allocation_id")
        )

    def get_users(self, array: Array) -> list[Array]:
        return self._users.get(array.allocation_id, [])

    def get_dims(self, array: Array) -> Dims | None:
        """Return the dimensions of `array`, or None if its rank is unknown."""
        if type(array.shape) is tuple:
            return array.shape
        shape = self.result.shape(array)
        return shape if type(shape) is tuple else None

    def is_one(self, dim: SymbolicInt) -> bool:
        return self.constraints.nominal_value(dim.size) == 1

    def is_many(self, dim: SymbolicInt) -> bool:
        return self.constraints.is_many(dim.size)

    def are_equal(self, a: SymbolicInt, b: SymbolicInt) -> bool:
        """Return whether `a` and `b` are equal for a full minibatch and default parameters."""
        return a.size == b.size or self.constraints.nominal_value(a.size) == self.constraints.nominal_value(
            b.size
        )

    def are_different(self, a: SymbolicInt, b: SymbolicInt) -> bool:
        """Return whether `a` and `b` are unequal, or equal only by coincidence."""
        return a.size != b.size and self.constraints.compare_dims(a.size, b.size) is not Verdict.FITS

    def are_shapes_equal(self, a: Dims | None, b: Dims | None) -> bool:
        return (
            a is not None
            and b is not None
            and len(a) == len(b)
            and (a == b or all(map(self.are_equal, a, b)))
        )

    def drop_unit_dims(self, dims: Dims) -> Dims:
        """Return `dims` without those of size 1."""
        return tuple(dim for dim in dims if not self.is_one(dim))

    def get_operands(self, array: Array) -> list[Array]:
        """Return the inputs of `array`, without constant scalars and unranked values."""
        return [
            s
            for s in array.inputs
            if s.site is not None and self.get_dims(s) is not None and (s.shape or s.inputs)
        ]

    def strip_scaling(self, array: Array) -> Array:
        """Return the array that `array` was computed from by elementwise steps with scalars alone."""
        for _ in range(LIMITS.max_traced_arrays):
            sources = self.get_operands(array) if array.op in ELEMENTWISE else []
            if len(sources) > 1:
                sources = [source for source in sources if self.get_dims(source)]
            if len(sources) != 1:
                break
            array = sources[0]
        return array

    def find_rescalings(self, array: Array) -> list[Array]:
        """Return `array` and all that is computed from it by elementwise steps with scalars alone."""
        found = [array]
        for current in found:
            if len(found) < LIMITS.max_traced_arrays:
                found += [
                    u
                    for u in self.get_users(current)
                    if u.op in ELEMENTWISE and len(self.get_operands(u)) == 1
                ]
        return found

    def iterate_ancestors(
        self, arrays: Iterable[Array], through: frozenset[str] | None = None
    ) -> Iterator[Array]:
        """Yield `arrays` and their transitive inputs, nearest first, following only the ops `through`."""
        queue = list(arrays)
        seen = {array.allocation_id for array in queue}
        for array in queue:
            yield array
            if len(queue) < LIMITS.max_traced_arrays and (through is None or array.op in through):
                for source in array.inputs:
                    if source.allocation_id not in seen and source.site is not None:
                        seen.add(source.allocation_id)
                        queue.append(source)

    def iterate_descendants(self, array: Array, through: frozenset[str]) -> Iterator[Array]:
        """Yield the transitive users of `array`, nearest first, following only the operations `through`."""
        queue, seen = [array], set()
        for current in queue:
            for user in self.get_users(current):
                if user.allocation_id not in seen:
                    seen.add(user.allocation_id)
                    yield user
                    if user.op in through and len(queue) < LIMITS.max_traced_arrays:
                        queue.append(user)

    def have_common_ancestor(self, a: Array, b: Array, through: frozenset[str]) -> bool:
        """Return whether `a` and `b` have a common non-scalar ancestor by the operations `through`."""
        ancestor_ids = {
            array.allocation_id for array in self.iterate_ancestors([a], through) if array.shape != ()
        }
        return any(array.allocation_id in ancestor_ids for array in self.iterate_ancestors([b], through))
