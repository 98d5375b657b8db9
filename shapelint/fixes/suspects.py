"""The sizes that a diagnostic is about. They select the few edits that could resolve it."""

from collections.abc import Iterator, Sequence

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, TRANSPOSES
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.values.arrays import Array

type Sizes = tuple[IntExpr, ...]


class SuspectSizes:
    def __init__(self, run: Run, diagnostic: RawDiagnostic) -> None:
        self.run, self.diagnostic = run, diagnostic
        error_event = diagnostic.error_event
        self.dims: Sequence[SymbolicInt] = error_event.error.sizes if error_event else ()
        # Constraints that held on the failing path may have been rolled back since.
        self._failure_sizes = (
            dict(zip(diagnostic.arrays, error_event.shapes, strict=False)) if error_event else {}
        )

    def get_sizes(self, array: Array) -> Sizes | None:
        """Return the shape of `array`, or None if its rank is unknown."""
        if (sizes := self._failure_sizes.get(array)) is not None:
            return sizes
        dims = self.run.graph.get_dims(array)
        return None if dims is None else tuple(self._resolve_size(dim.size) for dim in dims)

    def may_equal(self, first: IntExpr, second: IntExpr) -> bool:
        return self.run.result.constraints.compare_dims(first, second) is Verdict.FITS

    def is_suspect(self, size: IntExpr) -> bool:
        """Return whether `size` is one of the mismatched sizes or their factors. True if there are none."""
        dims = (factor for dim in self.dims for factor in (dim, *dim.factors))
        return not self.dims or any(self._resolve_size(dim.size) == size for dim in dims)

    def may_resolve_by_swap(self, first: IntExpr, second: IntExpr) -> bool:
        """Return whether exchanging two axes of these sizes could remove the mismatch."""
        if len(self.dims) != 2 or self.diagnostic.rule == "reshape-mismatch":
            return first != second or self.diagnostic.error_event is None
        left, right = (self._resolve_size(dim.size) for dim in self.dims)
        factors = [self._resolve_size(factor.size) for dim in self.dims for factor in dim.factors]
        return first != second and any(
            old in factors or (old == suspect and (new == 1 or self.may_equal(new, other)))
            for old, new in ((first, second), (second, first))
            for suspect, other in ((left, right), (right, left))
        )

    def iterate_history(self) -> Iterator[Array]:
        """Yield the operands, then the arrays whose shapes could have caused the fault, the nearest first."""
        queue = [*filter(None, [self.diagnostic.result]), *self.diagnostic.arrays]
        seen = {array.allocation_id for array in queue}
        for array in queue:
            yield array
            for source in self._select_inputs(array) if len(queue) < LIMITS.max_traced_arrays else ():
                if source.allocation_id not in seen and source.site is not None:
                    seen.add(source.allocation_id)
                    queue.append(source)

    def _select_inputs(self, array: Array) -> Sequence[Array]:
        """Return the inputs of `array`, less those that a crash shows not to matter."""
        sizes = self.get_sizes(array)
        if self.diagnostic.error_event is None or sizes is None:
            return array.inputs
        if array.op in ELEMENTWISE:
            # An operand that is broadcast to the shape of another does not shape the result.
            return [source for source in array.inputs if self.get_sizes(source) == sizes] or array.inputs
        is_relevant = array.op != "matmul" or len(sizes) < 2 or 1 in sizes or any(map(self.is_suspect, sizes))
        return array.inputs if is_relevant else ()

    def is_corroborated(self, array: Array) -> bool:
        """Return whether a matrix product that succeeded would fail if `array` were transposed."""
        sizes, graph = self.get_sizes(array) or (), self.run.graph
        if self.diagnostic.error_event is None or len(sizes) != 2 or self.may_equal(*sizes):
            return False
        users = (
            user
            for scaled in graph.find_rescalings(array)
            for user in graph.iterate_descendants(scaled, TRANSPOSES)
        )
        assumed = self.run.result.assumed
        return any(
            user.op == "matmul" and user.site is not self.diagnostic.site and user.site not in assumed
            for user in users
        )

    def find_size_reads(self) -> list[nodes.Subscript]:
        """Return the subscripts, such as `X.shape[0]`, that read the suspect sizes, the latest first."""
        dims = [factor for dim in self.dims for factor in (dim, *dim.factors)]
        dims = dims or [
            dim for array in self.diagnostic.arrays for dim in self.run.graph.get_dims(array) or ()
        ]
        steps = {node: step for dim in dims for node, step in self.run.result.size_reads.get(dim, {}).items()}
        latest_first = sorted(steps, key=lambda node: -steps[node])
        return [node for node in latest_first if isinstance(node, nodes.Subscript)][: LIMITS.max_size_reads]

    def _resolve_size(self, size: IntExpr) -> IntExpr:
        return self.run.result.constraints.resolve(size)
