"""The reference network, and the command that shows it."""

import numpy as np
import pytest

from shapelint.reference import backprop
from shapelint.reference.gradients import check_gradients

LAYOUTS = ["columns", "columns-transposed", "rows", "rows-transposed"]


def create_problem(sizes, m, layout, activations):
    rng = np.random.default_rng(1)
    network = backprop.create_network(sizes, activations, layout, rng)
    X, Y = (backprop.create_examples(network, width, m, rng) for width in (sizes[0], sizes[-1]))
    return network, X, Y, rng


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid", "softmax", ""])
@pytest.mark.parametrize("m", [1, 7])
def test_gradients_match_central_differences(layout, activation, m):
    network, X, Y, rng = create_problem([4, 6, 5, 3], m, layout, [activation] * 3)
    assert all(np.any(layer_values["dW"]) for layer_values in backprop.compute_gradients(network, X, Y))
    found = check_gradients(network, X, Y, rng)
    assert found.error < 1e-6
    assert found.probed == found.parameters == 83


def test_a_wrong_gradient_fails_the_check(monkeypatch, cli):
    monkeypatch.setattr(backprop, "backpropagate_activation", lambda name, dA, A, axis: dA)
    outcome = cli("reference", "2,3,1")
    assert outcome.status == 1
    assert "failed" in outcome.out


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reference_network_learns_xor(layout):
    network = backprop.create_network([2, 8, 2], ["tanh", "softmax"], layout, np.random.default_rng(0))
    X, labels = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
    Y = np.eye(2)[labels]
    if layout.startswith("columns"):
        X, Y = X.T, Y.T
    before = backprop.compute_loss(network, backprop.run_forward_pass(network, X)[-1]["A"], Y)
    for _ in range(500):
        for layer_values in backprop.compute_gradients(network, X, Y):
            layer_values["W"] -= layer_values["dW"]
            layer_values["b"] -= layer_values["db"]
    A = backprop.run_forward_pass(network, X)[-1]["A"]
    assert backprop.compute_loss(network, A, Y) < before / 50
    assert A.argmax(axis=network.unit_axis).tolist() == labels


def test_worked_example_has_expected_weight_shapes(cli):
    outcome = cli("reference", "2,3,5,4,2,1", "-m", "7", "--output-format", "json")
    assert outcome.status == 0
    weights = [row["shape"] for row in outcome.json["values"] if row["role"] == "W"]
    assert weights == [[3, 2], [5, 3], [4, 5], [2, 4], [1, 2]]
    assert outcome.json["gradient_check"]["passed"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("m", [1, 7])
def test_each_measured_shape_is_its_law(cli, layout, m):
    rows = cli("reference", "2,3,5", "-m", m, "--layout", layout, "--output-format", "json").json["values"]
    assert len(rows) == 17
    for row in rows:
        assert eval(row["law"], {"n": [2, 3, 5], "m": m}) == tuple(row["shape"])


def test_text_output_lists_laws_and_gradient_check(cli):
    lines = [line.split() for line in cli("reference", "2,3,1", "-m", "7").out.splitlines()]
    assert ["1", "relu", "W", "(n[1],", "n[0])", "(3,", "2)"] in lines
    assert lines[-1][:2] == ["Gradient", "check"]


@pytest.mark.parametrize(
    "arguments", [["3"], ["2,x"], ["2,0"], [""], ["2,,3"], ["2,3", "-m", "0"], ["99999,99999"], ["1," * 200]]
)
def test_invalid_sizes_are_a_usage_error(cli, arguments):
    outcome = cli("reference", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err and "internal error" not in outcome.err
