"""Decides which operand of each matrix product holds the weights."""

import re
from typing import NamedTuple

from shapelint.dims.poly import get_single_symbol
from shapelint.network.graph import ELEMENTWISE, PRODUCTS, SUMS, TRANSPOSES, Graph
from shapelint.network.parameters import MIN_WEIGHT_SCORE, Parameters
from shapelint.values.arrays import Array, Dims, strip_transposes

_LINEAR = SUMS | PRODUCTS | {"matmul", "negative"}
_GRADIENT_NAME = re.compile(r"d[AZ]\w{0,5}$|dout$")

# Data-flow evidence, on the scale of `Parameters.rate_operand`.
GRADIENT_SCORE = 12  # it is updated by a product that the other operand takes part in
DESCENT_SCORE = 3  # a multiple of some other product is subtracted from it
BIAS_SCORE = 3  # a vector with the size of its free axis is added to the product
CHAIN_SCORE = 3  # its free axis is contracted by the next product, or it contracts a layer's units
COUNT_SCORE = 3  # the program divides by the size of the other operand's free axis
MIN_CERTAIN_MARGIN = 2


class WeightChoice(NamedTuple):
    side: int  # 0 if the weights are the left operand, else 1
    margin: int  # by how much their score exceeds the other operand's


class WeightFinder:
    """Scores both operands by data flow. Their initializers and names settle what that leaves open."""

    def __init__(self, graph: Graph, parameters: Parameters) -> None:
        self._graph, self._parameters = graph, parameters
        self._input_margins: dict[int, int] = {}  # by allocation ID, of the choice that made it an input

    def record_input(self, operand: Array, margin: int) -> None:
        """Record that `operand` is the input of a layer, so that it is never chosen as weights."""
        self._input_margins.setdefault(self._get_base_id(operand), margin)

    def choose_weights(
        self, operands: tuple[Array, Array], product: Array | None, continues_stack: bool
    ) -> WeightChoice | None:
        """Return the choice for a product of `operands`, or None if neither looks like weights.

        `product` is None if the operation fails. `continues_stack` is whether it contracts the units
        of an earlier layer.
        """
        scores = [self._score_operand(operands, side, product, continues_stack) for side in (0, 1)]
        if max(scores) < MIN_WEIGHT_SCORE:
            return None
        if scores[0] != scores[1]:
            side, margin = int(scores[1] > scores[0]), abs(scores[0] - scores[1])
            # A choice that rests on an earlier one is no more certain than that.
            earlier_margin = self._input_margins.get(self._get_base_id(operands[1 - side]), margin)
            return WeightChoice(side, min(margin, earlier_margin))
        biases = self._find_bias_shapes(product)
        if not biases:
            return None
        return WeightChoice(int(not any(len(d) == 2 and self._graph.is_one(d[1]) for d in biases)), 0)

    def _score_operand(
        self, operands: tuple[Array, Array], side: int, product: Array | None, continues_stack: bool
    ) -> int:
        graph, parameters = self._graph, self._parameters
        operand, other = operands[side], operands[1 - side]
        dims = graph.get_dims(operand)
        if dims is None or len(dims) != 2 or parameters.is_activation(operand):
            return 0
        if self._get_base_id(operand) in self._input_margins:
            return 0
        score = parameters.rate_operand(operand)
        following = self._find_next_input(product, side, operands)
        # Without other evidence, only an activation function tells two layers from a triple product.
        if continues_stack or (following and (score or following.op not in _LINEAR)):
            score += CHAIN_SCORE
        bias_dims = (dim for bias in self._find_bias_shapes(product) for dim in graph.drop_unit_dims(bias))
        if any(graph.are_equal(dim, dims[side]) for dim in bias_dims):
            score += BIAS_SCORE
        if self._is_divisor(other, 1 - side):
            score += COUNT_SCORE
        return score + (self._rate_updates(operand, other, product) if product else 0)

    def _is_divisor(self, operand: Array, axis: int) -> bool:
        """Return whether some array is divided by the unknown size of `axis`, as a mean over examples is."""
        dims, constraints = self._graph.get_dims(operand) or (), self._graph.constraints
        return len(dims) == 2 and get_single_symbol(dims[axis].size) in constraints.divisors

    def _find_bias_shapes(self, product: Array | None) -> list[Dims]:
        """Return the shapes of the vectors that are added to `product`."""
        graph = self._graph
        totals = [user for user in graph.get_users(product) if user.op in ("add", "add=")] if product else []
        terms = [term for total in totals for term in total.inputs if term is not product]
        return [
            dims for term in terms if (dims := graph.get_dims(term)) and len(graph.drop_unit_dims(dims)) <= 1
        ]

    def _find_next_input(
        self, product: Array | None, side: int, operands: tuple[Array, Array]
    ) -> Array | None:
        """Return what `product` becomes, if a third matrix then contracts the free axis at `side`."""
        graph = self._graph
        if product is None or len(graph.get_dims(product) or ()) != 2:
            return None
        user = next(
            (one for one in graph.iterate_descendants(product, ELEMENTWISE) if one.op == "matmul"), None
        )
        if user is None or len(user.inputs) != 2:
            return None
        matrix, activation = user.inputs[side], user.inputs[1 - side]
        if not activation.depends_on_matmul or activation.op in TRANSPOSES:
            return None
        is_own = self._get_base_id(matrix) in map(self._get_base_id, operands)
        return None if is_own or self._parameters.is_activation(matrix) else activation

    def _rate_updates(self, operand: Array, other: Array, product: Array) -> int:
        """Return the score for the steps from later products that update `operand`."""
        graph, base, score = self._graph, strip_transposes(operand)[0], 0
        for update in graph.get_users(base):
            if update.op not in SUMS or len(update.inputs) != 2:
                continue
            before, step = update.inputs
            if before.allocation_id != base.allocation_id:
                continue
            for term in graph.iterate_ancestors([step], ELEMENTWISE | TRANSPOSES):
                if term.op in ("matmul", "outer") and term.allocation_id > product.allocation_id:
                    factors = set(map(self._get_base_id, term.inputs))
                    if self._get_base_id(other) in factors:
                        return GRADIENT_SCORE
                    # A residual connection adds its step, unscaled.
                    if update.op.startswith("subtract") and step.op in PRODUCTS:
                        score = DESCENT_SCORE
        return score

    def _get_base_id(self, operand: Array) -> int:
        return strip_transposes(self._graph.strip_scaling(strip_transposes(operand)[0]))[0].allocation_id


def is_named_as_gradient(operand: Array) -> bool:
    """Return whether the name of `operand` marks a backward pass on placeholder values, as in a test."""
    return _GRADIENT_NAME.match(strip_transposes(operand)[0].name) is not None
