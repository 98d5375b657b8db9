"""Memoized calls and skipped iterations must leave the results as they would be without them."""

import random
from math import inf
from unittest.mock import patch

import pytest
from engine_support import analyze_program

from shapelint.interp.memoization.memoizer import CallMemo
from shapelint.limits import Limits

MODEL = f"""
import numpy as np
class Model:
    def __init__(self, width):
        self.W = np.zeros((4, width))
    def forward(self, x):
        h = x @ self.W
{"        h = np.tanh(h) * 2.0\n" * 40}
        self.cache = [h]
        return h * np.ones((repeats, 1, 1))
def predict(model, x):
    return model.forward(x)
repeats, model, other, x = 2, Model(3), Model(3), np.zeros((6, 4))
"""
STATEMENTS = [
    "model.W = np.zeros((4, {}))",
    "repeats = {}",
    "x = np.zeros(({}, 4))",
    "model = Model({})",
    "model, other = other, model",
    "model.cache = None",
]


def find_lines(program):
    return [finding.location.line for finding in analyze_program(program).findings]


@pytest.mark.parametrize("seed", range(5))
def test_report_is_identical_without_memoization(seed, monkeypatch):
    generator, program = random.Random(seed), MODEL + "y = predict(model, x)\n" * 12
    for _ in range(25):
        program += generator.choice(STATEMENTS).format(generator.randint(2, 3)) + "\n"
        program += "y = predict(model, x)\ncached = model.cache[0]\n" * generator.randint(1, 2)
    with patch.object(CallMemo, "_replay_call", autospec=True, side_effect=CallMemo._replay_call) as replay:
        memoized = analyze_program(program, shapes=True)
    assert replay.called
    monkeypatch.setattr(Limits, "min_memoized_steps", inf)
    assert analyze_program(program, shapes=True) == memoized


@pytest.mark.parametrize(("size", "is_error"), [(3, False), (5, True)])
def test_result_of_replayed_call_is_checked(size, is_error):
    program = MODEL + "y = predict(model, x)\n" * 10 + f"y + np.ones({size})\n"
    assert bool(find_lines(program)) is is_error


@pytest.mark.parametrize("count", [1, 2, 3, 50, 1000])
@pytest.mark.parametrize("error", [0, 1])
def test_widening_gives_the_exact_value_of_a_linear_counter(count, error):
    program = f"""
        import numpy as np
        total, rows = 2, []
        for i in range({count}):
            total += 3
            rows.append(np.zeros(4))
        np.zeros(total + len(rows)) + np.zeros({2 + 4 * count + error})
    """
    assert len(find_lines(program)) == error


def test_skipped_iterations_do_not_leave_the_lists_of_other_keys_empty():
    program = MODEL + (
        "losses = {'a': [], 'b': [], 'c': [], 'd': []}\n"
        "for i in range(2000):\n"
        "    for key in losses:\n"
        f"        losses[key].append({' + '.join(['predict(model, x).sum()'] * 8)})\n"
        "for key in losses:\n"
        "    np.arange(2000) + np.array(losses[key])\n"
    )
    assert find_lines(program) == []
