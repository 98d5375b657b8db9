"""The part of `gradient-shape` that finds a gradient which is summed over the wrong axis."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.dims.dim import SymbolicInt
from shapelint.network.graph import (
    COPIES,
    ELEMENTWISE,
    PRODUCTS,
    QUOTIENTS,
    RESHAPES,
    TOTALS,
    TRANSPOSES,
    Graph,
)
from shapelint.network.layers import Layer
from shapelint.ops.data_flow import CONSTANT_ALLOCATIONS
from shapelint.rules.diagnostic import Run
from shapelint.values.arrays import Array

_SCALING = PRODUCTS | QUOTIENTS | COPIES | {"negative"}
_BROADCASTS = ("tile", "repeat", "broadcast_to", "concatenate", "hstack", "vstack")


class ReducedGradient(NamedTuple):
    total: Array
    role: str  # that of the value whose gradient it should be: "A", "Z" or "b"
    message: str  # about the operand of `total` as {x}, and `total` as {y}


def find_reduced_gradients(run: Run) -> Iterator[ReducedGradient]:
    for product, layer in run.layers.backward:
        if total := _find_sum_over_examples(run, product, layer):
            message = "the input gradient {shape} is summed over the examples to {other}"
            yield ReducedGradient(total, "A", message)
    for total in run.graph.get_results(TOTALS) if "matmul" in run.graph.by_op else ():
        if total.shape == ():
            if _is_scalar_loss_gradient(run, total):
                message = "the loss gradient {shape} is reduced to a scalar, which every output then gets"
                yield ReducedGradient(total, "Z", message)
        elif _is_bias_gradient_over_units(run, total):
            message = "the bias gradient is {other}: {x} {shape} is summed over the units, not the examples"
            yield ReducedGradient(total, "b", message)


def sums_over_units(run: Run, total: Array, layer: Layer) -> bool:
    """Return whether `total` reduces the units of `layer` and keeps its examples."""
    graph = run.graph
    if total.op not in TOTALS or layer.examples is None or layer.product is None:
        return False
    if graph.is_one(layer.examples) and graph.is_one(layer.fan_out):
        return False
    if total.inputs[0].op == "transpose":
        return run.axes.get_reduced_axes(total) == (run.axes.get_axes(layer.product)[1 - layer.example_axis],)
    return total.axes == (1 - layer.example_axis,)


def _is_bias_gradient_over_units(run: Run, total: Array) -> bool:
    """Return whether `total` keeps the axis that it is averaged by, which a weight gradient sums over."""
    graph = run.graph
    if total.op != "sum" or not total.inputs or not total.depends_on_matmul:
        return False
    delta = total.inputs[0]
    counts = [
        dim for dim in graph.drop_unit_dims(graph.get_dims(total) or ()) if _is_divided_by(graph, total, dim)
    ]
    reduced = (
        graph.drop_unit_dims(tuple(axis.dim for axis in run.axes.get_reduced_axes(total))) if counts else ()
    )
    if not reduced or any(graph.are_equal(counts[0], dim) for dim in reduced):
        return False
    users = list(graph.iterate_descendants(delta, TRANSPOSES))
    if any(user.op in TOTALS and user.site is not total.site and graph.get_dims(user) for user in users):
        return False  # that other sum may be the bias gradient
    return any(user.op == "matmul" and _is_divided_by(graph, user, counts[0]) for user in users)


def _is_divided_by(graph: Graph, array: Array, size: SymbolicInt) -> bool:
    divisors = (
        user.arguments[-1] for user in graph.get_users(array) if user.op in QUOTIENTS and user.arguments
    )
    return any(isinstance(divisor, SymbolicInt) and graph.are_equal(divisor, size) for divisor in divisors)


def _find_sum_over_examples(run: Run, gradient: Array, layer: Layer) -> Array | None:
    """Return the sum over the examples that is the only use of `gradient`, the input gradient of `layer`."""
    graph = run.graph
    if (
        layer.examples is None
        or graph.is_one(layer.examples)
        or run.gradients.get_gradient(layer, "dW") is None
    ):
        return None
    uses = [user for user in graph.iterate_descendants(gradient, _SCALING) if user.op not in _SCALING]
    if len(uses) != 1 or uses[0].op not in TOTALS or graph.strip_scaling(uses[0].inputs[0]) is not gradient:
        return None
    # The gradient of a vector that was broadcast to every example is such a sum.
    if _is_broadcast(graph, graph.strip_scaling(layer.source)) or not graph.get_dims(uses[0]):
        return None
    reduced = run.axes.get_reduced_axes(uses[0])
    units = run.axes.get_axes(layer.weight)
    return uses[0] if len(reduced) == 1 and reduced[0] not in units else None


def _is_broadcast(graph: Graph, source: Array) -> bool:
    """Return whether the operation that made `source` may give several examples the same vector."""
    if source.op not in ELEMENTWISE:
        return source.op in _BROADCASTS
    return any(
        len(graph.drop_unit_dims(graph.get_dims(operand) or ())) == 1
        for operand in graph.get_operands(source)
    )


def _is_scalar_loss_gradient(run: Run, total: Array) -> bool:
    """Return whether the backward pass gets the last layer's residual only through the scalar `total`."""
    graph = run.graph
    residual = total.inputs[0] if total.inputs else total
    while residual.op in _SCALING and len(operands := graph.get_operands(residual)) == 1:
        residual = operands[0]
    layer = run.layers.get_upstream(residual)
    if (
        residual.op != "subtract"
        or layer is None
        or not layer.is_last
        or not graph.drop_unit_dims(graph.get_dims(residual) or ())
    ):
        return False
    # A loss that is a function of the mean residual has that gradient, and spreads it explicitly.
    for user in graph.iterate_descendants(total, _SCALING):
        if user.op in ("power", "square") or any(one.op in CONSTANT_ALLOCATIONS for one in user.inputs):
            return False
    steps = _SCALING | RESHAPES | TRANSPOSES
    reaches_product = [
        any(user.op in ("matmul", "outer") for user in graph.iterate_descendants(start, through))
        for start, through in ((total, steps), (residual, ELEMENTWISE | steps))
    ]
    return reaches_product == [True, False]
