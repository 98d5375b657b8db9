"""The symbolic shape of each value of a layer, and the shapes measured in a reference run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapelint.reference import backprop
from shapelint.reference.gradients import GradientCheck, check_gradients
from shapelint.reference.results import Shape, format_shape

ROLES = ("W", "b", "Z", "A", "dZ", "dA", "dW", "db")


class Measurement(NamedTuple):
    layer: int
    activation: str
    role: str
    law: str
    shape: Shape


def format_law(role: str, layer: int, layout: str, is_vector: bool = False) -> str:
    """Return the symbolic shape of `role` in `layer`. If `is_vector`, the input is one example of rank 1."""
    output_size, input_size = f"n[{layer}]", f"n[{layer - 1}]"
    if role in ("W", "dW"):
        return format_shape(
            (input_size, output_size) if backprop.has_input_axis_first(layout) else (output_size, input_size)
        )
    units = input_size if role == "X" else output_size
    if is_vector:
        return format_shape((units,))
    if role in ("b", "db"):
        return format_shape((units, 1) if backprop.has_examples_in_columns(layout) else (units,))
    return format_shape((units, "m") if backprop.has_examples_in_columns(layout) else ("m", units))


def _create_problem(
    sizes: Sequence[int], m: int, layout: str, activations: Sequence[str], rng: np.random.Generator
) -> tuple[backprop.Network, backprop.Array, backprop.Array]:
    network = backprop.create_network(sizes, activations, layout, rng)
    return (
        network,
        backprop.create_examples(network, sizes[0], m, rng),
        backprop.create_examples(network, sizes[-1], m, rng),
    )


def measure_shapes(
    sizes: Sequence[int], m: int, layout: str, activations: Sequence[str]
) -> list[dict[str, Shape]]:
    """Return each layer's real shapes by role, from one forward and backward pass."""
    values = backprop.compute_gradients(
        *_create_problem(sizes, m, layout, activations, np.random.default_rng(0))
    )
    return [{role: array.shape for role, array in layer_values.items()} for layer_values in values]


def run_reference_network(
    sizes: Sequence[int], m: int, layout: str, activations: Sequence[str]
) -> tuple[list[Measurement], GradientCheck]:
    """Return the measured shapes with their laws, and the result of the gradient check."""
    shapes = measure_shapes(sizes, m, layout, activations)
    rows = [Measurement(0, "", "X", format_law("X", 1, layout), shapes[0]["X"])]
    for number, (layer_values, activation) in enumerate(zip(shapes, activations, strict=True), 1):
        rows += (
            Measurement(number, activation, r, format_law(r, number, layout), layer_values[r]) for r in ROLES
        )
    rng = np.random.default_rng(0)
    return rows, check_gradients(*_create_problem(sizes, m, layout, activations, rng), rng)
