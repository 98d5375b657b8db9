"""Traces a parameter back through its updates, and rates how much an array looks like weights."""

import re
from collections.abc import Callable

from shapelint.limits import LIMITS
from shapelint.network.graph import ELEMENTWISE, RESHAPES, SUMS, TRANSPOSES
from shapelint.ops.data_flow import CONSTANT_ALLOCATIONS, RANDOM_ALLOCATIONS
from shapelint.values.arrays import Array, Dims, Shape, strip_transposes

# A name is never evidence of a shape. It only breaks the tie between the operands of a product.
_WEIGHT_NAME = re.compile(
    r"(?:W|w(?![a-z]{3})|[Ww]eight|kernel|[Tt]heta|syn|coef|beta)|.*_(?:[Ww]|weights?)\d*$"
)
_DATA_NAME = re.compile(r"(?i)x|a\d*$|a_|in(?!it)|data|feat|batch|sample|image|h\d*$|embed")
_REARRANGEMENTS = (RESHAPES - {"getitem"}) | TRANSPOSES | {"matrix", "asmatrix", "mat", "pad"}

# The terms of `Parameters.rate_operand`. Sample data is often allocated just as weights are.
RANDOM_SCORE = 4
CONSTANT_SCORE = 2
WEIGHT_NAME_SCORE = 5
DATA_NAME_SCORE = -2
MIN_WEIGHT_SCORE = 3


def has_weight_name(array: Array) -> bool:
    return _WEIGHT_NAME.match(array.name) is not None


class Parameters:
    """The arrays that are known to be parameters, and the versions that updates make of them."""

    def __init__(self, get_shape: Callable[[Array], Shape]) -> None:
        self._get_shape = get_shape
        self._registered: set[int] = set()  # allocation IDs of origins
        self._origins: dict[int, Array] = {}

    def register(self, parameter: Array) -> None:
        """Record that `parameter` is one, so that a sum that starts from it counts as its update."""
        self._registered.add(self.get_origin(parameter).allocation_id)
        self._registered.add(self.get_initializer(parameter).allocation_id)

    def is_registered(self, array: Array) -> bool:
        return self.get_origin(array).allocation_id in self._registered

    def get_origin(self, array: Array) -> Array:
        """Return `array` as it was before any scaling or update."""
        chain = []
        while array.allocation_id not in self._origins and array.op in ELEMENTWISE:
            sources = [source for source in array.inputs if self._get_shape(source) != ()]
            if len(sources) > 1:
                sources = [source for source in sources if self._get_dims(source)]
            if not sources:
                break
            chain.append((array, sources[1:]))
            array = sources[0]
        origin = self._origins.get(array.allocation_id, array)
        for version, others in reversed(chain):
            if others and not self._is_update(origin, version, others[0]):
                origin = version
            self._origins[version.allocation_id] = origin
        return origin

    def _is_update(self, origin: Array, result: Array, step: Array) -> bool:
        if result.op not in SUMS or origin.allocation_id not in self._registered:
            return False
        # In `b + W @ x`, the first term is a parameter too, but the sum is the layer's output.
        return step.op != "matmul" or not any(
            self._origins.get(base.allocation_id, base).allocation_id in self._registered
            for base, _ in map(strip_transposes, step.inputs)
        )

    def get_initializer(self, array: Array) -> Array:
        """Return the array behind the origin of `array` and behind any reshapes and transposes."""
        array = self.get_origin(array)
        for _ in range(LIMITS.max_rearrangements):
            if array.op not in _REARRANGEMENTS or not array.inputs:
                break
            array = self.get_origin(array.inputs[0])
        return array

    def is_allocated(self, array: Array) -> bool:
        """Return whether `array` depends on no input, or is an update of such an array."""
        return self.get_initializer(array).is_initial_value

    def is_activation(self, array: Array) -> bool:
        """Return whether `array` is computed from a matrix product other than by an update."""
        return self.get_initializer(array).depends_on_matmul

    def is_named_as_weights(self, operand: Array) -> bool:
        base = strip_transposes(operand)[0]
        return has_weight_name(base if base.name else self.get_origin(base))

    def rate_initializer(self, operand: Array) -> int:
        """Return the part of `rate_operand` that depends on how `operand` was made."""
        initializer = self.get_initializer(operand)
        if initializer.depends_on_matmul:
            return 0
        if initializer.op in RANDOM_ALLOCATIONS:
            return RANDOM_SCORE - initializer.depends_on_input
        if initializer.depends_on_input:
            return 0
        if initializer.depends_on_random:
            return RANDOM_SCORE - 1  # such as an orthogonalized sample, or a slice of one
        return CONSTANT_SCORE if initializer.op in CONSTANT_ALLOCATIONS else 0

    def rate_operand(self, operand: Array) -> int:
        """Return how much the initializer and the name of `operand` suggest that it holds weights."""
        if self.is_activation(operand):
            return 0
        score = self.rate_initializer(operand)
        if self.is_named_as_weights(operand):
            return score + WEIGHT_NAME_SCORE
        if _DATA_NAME.match(strip_transposes(operand)[0].name):
            return max(score + DATA_NAME_SCORE, 0)
        return score

    def _get_dims(self, array: Array) -> Dims | None:
        shape = self._get_shape(array)
        return shape if isinstance(shape, tuple) else None
