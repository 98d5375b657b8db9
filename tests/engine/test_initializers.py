"""The layer laws hold however the weights are made, and whatever they are called."""

import re
from textwrap import dedent

import pytest
from engine_support import analyze_program

NETWORK = """
    import numpy as np
    class Initializer:
        def __call__(self, shape):
            return np.random.uniform(-1, 1, shape)
    def fill(shape):
        values = np.empty(shape)
        values[:] = 0.1
        return values
    def fit(X, Y, sizes, rate):
        W, b = [], []
        for l in range(1, len(sizes)):
            shape = (sizes[l], sizes[l - 1])
            W.append(INITIALIZER)
            b.append(np.zeros((sizes[l], 1)))
        A = [X]
        for l in range(len(W)):
            A.append(np.tanh(W[l] @ A[l] + b[l]))
        dZ = A[-1] - Y
        for l in reversed(range(len(W))):
            dW = dZ @ A[l].T
            db = dZ.sum(axis=1, keepdims=True)
            dZ = W[l].T @ dZ * (1 - A[l] ** 2)
            W[l] = W[l] - rate * dW
            b[l] = b[l] - rate * db
"""
CALL = "fit(np.random.rand(2, 7), np.random.rand(3, 7), [2, 5, 4, 3], 0.1)\n"
INITIALIZERS = [
    "np.random.randn(*shape) * 0.1",
    "np.full(shape, 0.1)",
    "np.ones(shape) / 2",
    "np.zeros(shape)",
    "np.eye(*shape)",
    "fill(shape)",
    "Initializer()(shape)",
]
BREACHES = [
    ("(sizes[l], sizes[l - 1])", "(sizes[l - 1], sizes[l])"),
    ("np.zeros((sizes[l], 1))", "np.zeros((sizes[l - 1], 1))"),
    ("dZ @ A[l].T", "A[l] @ dZ.T"),
    ("W[l].T @ dZ", "W[l] @ dZ"),
    ("axis=1, keepdims=True", "axis=1"),
]


def create_program(initializer, is_called, is_renamed, breach=("", "")):
    text = dedent(NETWORK).replace(*breach).replace("INITIALIZER", initializer) + CALL * is_called
    names = ["X", "Y", "W", "b", "A", "dZ", "dW", "db", "sizes"] if is_renamed else []
    for index, name in enumerate(names):
        text = re.sub(rf"\b{name}\b", f"v{index}", text)
    return text


@pytest.mark.parametrize("is_renamed", [False, True], ids=["named", "renamed"])
@pytest.mark.parametrize("is_called", [False, True], ids=["uncalled", "called"])
@pytest.mark.parametrize("initializer", INITIALIZERS)
def test_only_breaches_are_reported(initializer, is_called, is_renamed):
    assert analyze_program(create_program(initializer, is_called, is_renamed)).findings == []
    for breach in BREACHES:
        assert analyze_program(create_program(initializer, is_called, is_renamed, breach)).findings, breach


@pytest.mark.parametrize("initializer", [*INITIALIZERS, "np.load('weights.npy').reshape(shape)"])
def test_layers_are_found_without_names(initializer):
    (network,) = analyze_program(create_program(initializer, True, True), shapes=True).networks
    assert (network.sizes, network.examples) == ((2, 5, 4, 3), 7)
