"""The reference network: an L-layer forward and backward pass, with a squared-error loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Layer(NamedTuple):
    W: Array
    b: Array
    activation: str  # "relu", "tanh", "sigmoid" or "softmax"; anything else is the identity


class Network(NamedTuple):
    layout: str  # "columns" or "rows", and then "-transposed" if the product takes W.T
    layers: list[Layer]

    @property
    def unit_axis(self) -> int:
        return 0 if has_examples_in_columns(self.layout) else -1


def has_examples_in_columns(layout: str) -> bool:
    return layout.startswith("columns")


def has_input_axis_first(layout: str) -> bool:
    """Whether W is (n[l-1], n[l])."""
    return layout in ("rows", "columns-transposed")


def create_network(
    sizes: Sequence[int], activations: Sequence[str], layout: str, rng: np.random.Generator
) -> Network:
    layers = []
    for n_in, n_out, activation in zip(sizes[:-1], sizes[1:], activations, strict=True):
        W = rng.normal(size=(n_in, n_out) if has_input_axis_first(layout) else (n_out, n_in)) / np.sqrt(n_in)
        b = rng.normal(size=(n_out, 1) if has_examples_in_columns(layout) else (n_out,)) * 0.1
        layers.append(Layer(W, b, activation))
    return Network(layout, layers)


def create_examples(network: Network, width: int, m: int, rng: np.random.Generator) -> Array:
    return rng.uniform(size=(width, m) if has_examples_in_columns(network.layout) else (m, width))


def apply_activation(name: str, Z: Array, axis: int) -> Array:
    if name == "relu":
        return np.maximum(Z, 0)
    if name == "tanh":
        return np.tanh(Z)
    if name == "sigmoid":
        return np.asarray((1 + np.tanh(Z / 2)) / 2)  # cannot overflow
    if name == "softmax":
        E = np.exp(Z - Z.max(axis=axis, keepdims=True))
        return np.asarray(E / E.sum(axis=axis, keepdims=True))
    return Z


def backpropagate_activation(name: str, dA: Array, A: Array, axis: int) -> Array:
    if name == "relu":
        return dA * (A > 0)
    if name == "tanh":
        return dA * (1 - A**2)
    if name == "sigmoid":
        return dA * A * (1 - A)
    if name == "softmax":
        return np.asarray(A * (dA - np.sum(dA * A, axis=axis, keepdims=True)))
    return dA


def run_forward_pass(network: Network, X: Array) -> list[dict[str, Array]]:
    """Return each layer's values by role. "X" is the layer's input."""
    values = []
    for W, b, activation in network.layers:
        if network.layout == "columns":
            Z = W @ X + b
        elif network.layout == "columns-transposed":
            Z = W.T @ X + b
        elif network.layout == "rows":
            Z = X @ W + b
        else:
            Z = X @ W.T + b
        A = apply_activation(activation, Z, network.unit_axis)
        values.append({"X": X, "W": W, "b": b, "Z": Z, "A": A})
        X = A
    return values


def compute_loss(network: Network, A: Array, Y: Array) -> float:
    return float(np.mean(np.sum((A - Y) ** 2, axis=network.unit_axis)) / 2)


def compute_gradients(network: Network, X: Array, Y: Array) -> list[dict[str, Array]]:
    """Return the values of `run_forward_pass`, with the gradients of `compute_loss` added."""
    values = run_forward_pass(network, X)
    m = X.shape[1 if has_examples_in_columns(network.layout) else 0]
    dA = (values[-1]["A"] - Y) / m
    for (W, _, activation), layer_values in zip(reversed(network.layers), reversed(values), strict=True):
        dZ = backpropagate_activation(activation, dA, layer_values["A"], network.unit_axis)
        layer_values.update(dA=dA, dZ=dZ)
        if network.layout == "columns":
            dW, db, dA = dZ @ layer_values["X"].T, dZ.sum(axis=1, keepdims=True), W.T @ dZ
        elif network.layout == "columns-transposed":
            dW, db, dA = layer_values["X"] @ dZ.T, dZ.sum(axis=1, keepdims=True), W @ dZ
        elif network.layout == "rows":
            dW, db, dA = layer_values["X"].T @ dZ, dZ.sum(axis=0), dZ @ W.T
        else:
            dW, db, dA = dZ.T @ layer_values["X"], dZ.sum(axis=0), dZ @ W
        layer_values.update(dW=dW, db=db)
    return values
