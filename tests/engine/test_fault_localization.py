"""A fault is planted in a correct program. The finding has to cite its line and suggest the repair."""

from textwrap import dedent

import pytest
from engine_support import MemoryLoader, analyze_program

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.reanalysis import Reanalyzer
from shapelint.ir.codec import encode
from shapelint.syntax.text import apply_edits

NETWORK = """\
import numpy as np
def init(n):
    p = {}
    for l in range(1, len(n)):
        p[f"W{l}"] = np.random.randn(n[l], n[l - 1])
        p[f"b{l}"] = np.zeros((n[l], 1))
    return p
X, Y = np.ones((2, 7)), np.ones((4, 7))
p, A = init([2, 3, 5, 4]), [X]
m = X.shape[1]
for l in (1, 2, 3):
    A.append(np.tanh(p[f"W{l}"] @ A[-1] + p[f"b{l}"]))
dA = (A[-1] - Y) * np.ones(m)
for l in (3, 2, 1):
    dZ = dA * (1 - A[l] ** 2)
    dW = dZ @ A[l - 1].T
    db = dZ.sum(axis=1, keepdims=True)
    dA = p[f"W{l}"].T @ dZ
    p[f"W{l}"] -= dW
    p[f"b{l}"] -= db
"""
# The correct text, the faulty text, and whether the program determines the repair.
FAULTS = [
    ("randn(n[l], n[l - 1])", "randn(n[l - 1], n[l])", True),
    ("np.zeros((n[l], 1))", "np.zeros(n[l])", True),
    ("np.zeros((n[l], 1))", "np.zeros((1, n[l]))", True),
    ("np.zeros((n[l], 1))", "np.zeros((n[l - 1], 1))", False),
    ("X.shape[1]", "X.shape[0]", False),
    ("dA * (1", "dA @ (1", True),
    ("A[l - 1].T", "A[l - 1]", True),
    ("A[l - 1].T", "A[l].T", False),
    ("dZ @ A[l - 1].T", "A[l - 1].T @ dZ", True),
    ("dZ @ A[l - 1].T", "dZ * A[l - 1].T", True),
    ("dZ @ A[l - 1].T", "dZ.T @ A[l - 1].T", True),
    ("axis=1, keepdims=True", "axis=1", True),
    ("axis=1", "axis=0", True),
    ('p[f"W{l}"].T @ dZ', 'p[f"W{l}"] @ dZ', True),
]


def get_finding(body):
    (finding,) = analyze_program("import numpy as np\n" + dedent(body).lstrip("\n")).findings
    return finding


def get_cited_lines(finding):
    return {span.line for span in (finding.location, *(label.location for label in finding.related))}


def test_network_is_correct():
    assert analyze_program(NETWORK).findings == []


@pytest.mark.parametrize(("correct", "faulty", "is_safe"), FAULTS)
def test_fix_restores_network(correct, faulty, is_safe):
    program = NETWORK.replace(correct, faulty, 1)
    line = NETWORK[: NETWORK.index(correct)].count("\n") + 1
    (finding,) = analyze_program(program).findings
    assert line in (finding.location.line, finding.related[0].location.line)
    assert apply_edits("main.py", program.encode(), [finding.fix.edit]).decode() == NETWORK
    assert finding.fix.is_safe == is_safe


@pytest.mark.parametrize(("correct", "faulty", "is_safe"), FAULTS)
def test_trials_are_few_and_leave_tree_unmodified(monkeypatch, correct, faulty, is_safe):
    loader = MemoryLoader({"main.py": NETWORK.replace(correct, faulty, 1)})
    (path,) = loader.files
    original, trees, attempt = encode(loader.load(path)), [], Reanalyzer.attempt

    def record_tree(*arguments):
        trees.append(encode(loader.load(path)))
        return attempt(*arguments)

    monkeypatch.setattr(Reanalyzer, "attempt", record_tree)
    analyze_file(path, loader)
    assert 0 < len(trees) <= 25
    assert set(trees) == {original}


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("W = np.ones((2, 3))\nZ = W @ np.ones((2, 7))", "np.ones((3, 2))"),
        ("h = np.eye(9, 16)\nZ = h @ np.ones((32, 2))", "16"),
        ("q = np.ones((2, 5, 4))\ns = q @ np.tanh(q) @ q", "np.tanh(q).swapaxes(-1, -2)"),
        ("def f(Y, A):\n    return (1 - Y) @ (2 - A)[:2]\nf(np.eye(5, 3), np.eye(2, 3))", "(2 - A)[:2].T"),
        ("x, w = np.eye(5, 3), np.arange(5.0)\nx *= (w + 1)\nx @ np.eye(3)", "(w + 1)[:, None]"),
        (
            "W1, W2 = np.random.randn(3, 2), np.random.randn(5, 3)\nA1 = W1 @ np.ones((2, 7))\n"
            "A2 = W1 @ A1 + np.zeros((5, 1))",
            "W2",
        ),
    ],
)
def test_suggestion(body, expected_text):
    fix = get_finding(body).fix
    assert (fix.edit.new, fix.is_safe) == (expected_text, False)


@pytest.mark.parametrize(
    "body",
    [
        "b = np.zeros((1, 3))\nb += np.eye(8, 3)",
        "Z = np.dot([[1, 2], [3, 4], [5, 6]], [[1, 2, 3, 4]])",
    ],
)
def test_no_suggestion_without_sensible_edit(body):
    assert get_finding(body).fix is None


def test_suggestion_does_not_bypass_layer():
    finding = get_finding("""
        X, W1, W2, W3 = np.eye(50, 4), np.eye(4, 32), np.eye(32, 16), np.eye(32, 2)
        h1 = np.tanh(X @ W1)
        h2 = np.tanh(h1 @ W2)
        out = h2 @ W3
    """)
    assert finding.fix.edit.new == "16"


def test_variable_that_is_passed_twice_is_cited():
    finding = get_finding("""
        class Affine:
            def __init__(self, W, b):
                self.params = [W, b]
            def forward(self, x):
                W, b = self.params
                return x @ W + b
        weights, bias = np.random.randn(2, 10), np.zeros(10)
        layer = Affine(weights, weights)
        layer.forward(np.ones((30, 2)))
    """)
    assert (9, "weights is used twice here") in [(r.location.line, r.message) for r in finding.related]


def test_allocation_whose_shape_was_copied_is_cited():
    finding = get_finding("""
        template = np.zeros((3, 8))
        total = np.zeros(template.shape)
        total += np.random.permutation(np.eye(8, 3)) + np.eye(8, 3)
    """)
    assert 2 in get_cited_lines(finding)


@pytest.mark.parametrize(
    ("left_shape", "right_shape", "expected_message"),
    [
        ((3, 2), (1, 4), "A (3, 2) has 2 columns but B (1, 4) has 1 row"),
        ((3, 1), (11, 4), "A (3, 1) has 1 column but B (11, 4) has 11 rows"),
        ((3, 2), (1,), "A (3, 2) has 2 columns but B (1,) has 1 entry"),
    ],
)
def test_message_uses_singular_noun_for_size_one(left_shape, right_shape, expected_message):
    assert (
        get_finding(f"A, B = np.ones({left_shape}), np.ones({right_shape})\nA @ B").message
        == expected_message
    )
