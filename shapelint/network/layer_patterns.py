"""Recognizes the operations that make a convolution, embedding, pooling, normalization or attention layer."""

from collections.abc import Iterator

from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, QUOTIENTS, RESHAPES, SPREADS, TOTALS, TRANSPOSES
from shapelint.network.layers import Layers
from shapelint.network.parameters import MIN_WEIGHT_SCORE
from shapelint.values.arrays import Array

CONTRACTIONS = frozenset(["matmul", "einsum", "tensordot"])
REARRANGEMENTS = RESHAPES | TRANSPOSES | {"swapaxes", "moveaxis", "rearrange"}
_FILTERS = frozenset(["multiply", "correlate", "correlate2d", "convolve", "convolve2d"])
_POOLS = frozenset(["max", "amax", "mean", "average"])
_ROOTS = frozenset(["sqrt", "power", "rsqrt"])
_TRANSPARENT = ELEMENTWISE | REARRANGEMENTS | {"join"}


class LayerPatterns:
    def __init__(self, layers: Layers) -> None:
        self._graph, self._parameters = layers.graph, layers.parameters

    def get_rank(self, array: Array) -> int:
        return len(self._graph.get_dims(array) or ())

    def get_storage(self, operand: Array) -> Array:
        """Return the array that `operand` is a version, a rearrangement or a slice of."""
        array = self._parameters.get_initializer(operand)
        while array.op in REARRANGEMENTS and array.inputs:
            array = self._parameters.get_initializer(array.inputs[0])
        return array

    def find_filter_weights(self, result: Array) -> Array | None:
        """Return the weights that a product other than a dense layer's applies, or None."""
        if result.op not in _FILTERS and result.op not in ("einsum", "tensordot"):
            return None
        if result.op == "multiply" and not any(user.op == "sum" for user in self._graph.get_users(result)):
            return None
        operands = [self.get_storage(operand) for operand in result.inputs]
        ratings = [self._parameters.rate_operand(operand) for operand in operands]
        if (
            len(operands) != 2
            or operands[0] is operands[1]
            or ratings[0] == ratings[1]
            or max(ratings) < MIN_WEIGHT_SCORE
        ):
            return None
        weights = operands[ratings[1] > ratings[0]]
        return weights if self.get_rank(weights) >= (2 if result.op in CONTRACTIONS else 3) else None

    def find_embedding_table(self, result: Array) -> Array | None:
        """Return the matrix whose rows `result` looks up by an array of indices, or None."""
        if result.op not in ("getitem", "take") or len(result.inputs) != 2:
            return None
        table, indices = result.inputs
        is_lookup = (
            self.get_rank(table) == 2
            and indices.kind != "b"
            and self.get_rank(result) == self.get_rank(indices) + 1
        )
        return (
            table
            if is_lookup and self.get_rank(indices) and not self._parameters.is_activation(table)
            else None
        )

    def is_pooling(self, result: Array) -> bool:
        """Return whether `result` reduces windows of an array that has spatial axes."""
        if (
            result.op not in _POOLS
            or not result.inputs
            or self.get_rank(result) >= self.get_rank(result.inputs[0])
        ):
            return False
        if any(user.op == "subtract" for user in self._graph.iterate_descendants(result, RESHAPES)):
            return False  # a statistic that centers its own operand
        return any(
            self.get_rank(array) >= 3
            for array in self._graph.iterate_ancestors(result.inputs[:1], REARRANGEMENTS)
        )

    def find_deviation(self, result: Array) -> Array | None:
        """Return the variance or mean square by whose root `result` is scaled, or None."""
        if result.op not in QUOTIENTS and result.op != "multiply":
            return None
        for operand in result.inputs[result.op in QUOTIENTS :]:
            has_root = False
            for array in self._graph.iterate_ancestors([operand], ELEMENTWISE | RESHAPES):
                has_root = has_root or array.op in _ROOTS or array.op in ("std", "nanstd")
                if array.op in SPREADS or array.op in TOTALS:
                    is_spread = array.op in SPREADS or any(map(self._is_square, array.inputs[:1]))
                    if has_root and is_spread and self._is_smaller(operand, result):
                        return array
                    break
        return None

    def find_attention_scores(self, result: Array) -> Array | None:
        """Return the product of queries and keys whose softmax `result` applies to values, or None."""
        if result.op not in CONTRACTIONS:
            return None
        for operand in result.inputs:
            has_softmax = False
            for array in _walk_sources(operand, _TRANSPARENT | {"softmax"}):
                has_softmax = has_softmax or array.op in ("exp", "softmax")
                if array.op in CONTRACTIONS:
                    if has_softmax and any(map(self._parameters.is_activation, array.inputs)):
                        return array
                    break
        return None

    def find_affine_parameters(self, output: Array, operations: tuple[str, ...]) -> list[Array]:
        """Return the vectors that `operations`, such as a scale and then a shift, apply to `output`."""
        found = []
        for operation in operations:
            for user in self._graph.get_users(output):
                terms = [term for term in user.inputs if term.allocation_id != output.allocation_id]
                if (
                    user.op.rstrip("=") == operation
                    and len(terms) == 1
                    and self._is_shared_parameter(terms[0], output)
                ):
                    found.append(self.get_storage(terms[0]))
                    output = user
                    break
        return found

    def _is_shared_parameter(self, array: Array, output: Array) -> bool:
        """Return whether `array` is a stored array that is broadcast over the examples of `output`."""
        storage = self.get_storage(array)
        dims, output_dims = self._graph.get_dims(storage), self._graph.get_dims(output) or ()
        if storage.depends_on_matmul or dims is None:
            return not storage.depends_on_matmul and storage.op == "load"
        rank = len(self._graph.drop_unit_dims(dims))
        return rank == 1 or (
            storage.is_initial_value and 1 < rank < len(self._graph.drop_unit_dims(output_dims))
        )

    def _is_square(self, array: Array) -> bool:
        is_self_product = array.op == "multiply" and array.inputs[0] is array.inputs[-1]
        return array.op in ("power", "square") or is_self_product

    def _is_smaller(self, operand: Array, result: Array) -> bool:
        return not self._graph.are_shapes_equal(self._graph.get_dims(operand), self._graph.get_dims(result))


def _walk_sources(array: Array, operations: frozenset[str]) -> Iterator[Array]:
    """Yield `array` and its sources through `operations`, nearest first, with both sides of each join."""
    found = [array]
    for current in found:
        yield current
        if current.op in operations and len(found) < LIMITS.max_traced_arrays:
            found += (source for source in current.inputs if source not in found)
