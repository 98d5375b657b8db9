"""Compares the reference network's gradients with central differences."""

from typing import NamedTuple

import numpy as np

from shapelint.reference.backprop import Array, Network, compute_gradients, compute_loss, run_forward_pass

TOLERANCE = 1e-6
_STEP = 1e-5
_MAX_SAMPLED_PARAMETERS = 2_000
_MAX_MULTIPLICATIONS = 2_000_000_000  # in total, so fewer parameters of a large network are sampled
_LAYER_OVERHEAD = 50_000  # the call overhead of one layer, in multiplications


class GradientCheck(NamedTuple):
    error: float  # |analytic - numeric| / (|analytic| + |numeric|), over all probed parameters
    probed: int
    parameters: int

    @property
    def passed(self) -> bool:
        return self.error < TOLERANCE


def check_gradients(network: Network, X: Array, Y: Array, rng: np.random.Generator) -> GradientCheck:
    values = compute_gradients(network, X, Y)
    pairs = [(layer_values[role], layer_values[f"d{role}"]) for layer_values in values for role in ("W", "b")]
    work = sum(
        layer_values["Z"].size * (layer_values["X"].shape[network.unit_axis] + 50) + _LAYER_OVERHEAD
        for layer_values in values
    )
    samples_per_array = max(1, min(_MAX_SAMPLED_PARAMETERS, _MAX_MULTIPLICATIONS // work) // len(pairs))
    analytic, numeric = [], []
    for parameter, gradient in pairs:
        for index in rng.permutation(parameter.size)[:samples_per_array]:
            if (derivative := _estimate_derivative(network, X, Y, parameter, int(index))) is not None:
                analytic.append(gradient.flat[index])
                numeric.append(derivative)
    scale = np.linalg.norm(analytic) + np.linalg.norm(numeric)
    error = float(np.linalg.norm(np.subtract(analytic, numeric)) / scale) if scale else 0.0
    return GradientCheck(error, len(numeric), sum(parameter.size for parameter, _ in pairs))


def _estimate_derivative(network: Network, X: Array, Y: Array, parameter: Array, index: int) -> float | None:
    """Return the central difference at `parameter.flat[index]`, or None if it crosses a ReLU's zero."""
    original = parameter.flat[index]
    parameter.flat[index] = original + _STEP
    above = run_forward_pass(network, X)
    parameter.flat[index] = original - _STEP
    below = run_forward_pass(network, X)
    parameter.flat[index] = original
    for layer, high, low in zip(network.layers, above, below, strict=True):
        if layer.activation == "relu" and np.any((high["Z"] > 0) != (low["Z"] > 0)):
            return None
    return (compute_loss(network, above[-1]["A"], Y) - compute_loss(network, below[-1]["A"], Y)) / (2 * _STEP)
