"""Finds where a gradient or a loss that was summed over the examples is divided by a size."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.network.gradients import Gradients
from shapelint.network.graph import PRODUCTS, QUOTIENTS
from shapelint.network.layers import Layer
from shapelint.values.arrays import Array, Ratio
from shapelint.values.heap import Value

MIN_RECIPROCAL = 1e-9


class Average(NamedTuple):
    result: Array
    total: Array
    divisor: SymbolicInt
    divisor_position: int  # among the operands of `result`
    layer: Layer
    role: str  # of `total`: "dW", "db" or "loss"


def find_averages(gradients: Gradients) -> Iterator[Average]:
    """Yield each division of such a sum by a size, or multiplication by the reciprocal of one."""
    graph = gradients.graph
    for result in graph.get_results(QUOTIENTS | PRODUCTS) if gradients.layers.all else ():
        for position, value in enumerate(result.arguments[:2] if len(result.inputs) == 2 else ()):
            divisor = _get_divisor(value, result.op in QUOTIENTS and position == 1)
            if divisor is None:
                continue
            total = graph.strip_scaling(result.inputs[1 - position])
            layer, role = gradients.roles.get(total.allocation_id, (None, ""))
            if total.op == "sum" and total.shape == () and layer is None:
                layer, role = gradients.layers.get_upstream(total), "loss"
            if layer is not None and role in ("dW", "db", "loss"):
                yield Average(result, total, divisor, position, layer, role)


def _get_divisor(value: Value, is_denominator: bool) -> SymbolicInt | None:
    """Return the size that `value` is if `is_denominator`, and else the size whose reciprocal it is."""
    if is_denominator:
        return value if isinstance(value, SymbolicInt) else None
    ratio = value.known_elements if isinstance(value, Array) else None
    if isinstance(ratio, Ratio) and ratio.top in (1, -1):
        return SymbolicInt(ratio.bottom)
    if isinstance(value, float) and MIN_RECIPROCAL < abs(value) < 1 and 1 / round(1 / value) == value:
        return SymbolicInt(abs(round(1 / value)))
    return None
