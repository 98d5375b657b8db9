"""The points at which the interpreter consults `network`, which alone decides what is a parameter."""

from collections.abc import Sequence

from shapelint.values.arrays import Array
from shapelint.values.heap import Value


class RoleHooks:
    """The default hooks assign no roles. `network.role_tracker.RoleTracker` overrides them."""

    def record_product(self, left: Array, right: Array) -> None:
        """Called for a matrix product once both ranks are known, before its inner sizes are unified."""

    def record_sample(self, sample: Array) -> None:
        """Called for each array that is drawn from a random distribution."""

    def prepare_affine_product(self, operands: Sequence[Value]) -> None:
        """Called in a synthetic entry point before a product to which a term is added."""

    def prepare_affine_term(self, product: Value, term: Value) -> None:
        """Called in a synthetic entry point before `product + term`."""

    def is_weight_matrix(self, array: Array) -> bool:
        """Return whether an unranked operand of a product is unlikely to be a vector."""
        return False

    def is_parameter(self, array: Array) -> bool:
        """Return whether `array` may be a parameter, so that a `dot` with it is no scaling."""
        return False

    def is_checkpoint_of(self, loaded: Value, initialized: Value) -> bool:
        """Return whether `loaded` was read from a file in place of the parameters in `initialized`."""
        return False
