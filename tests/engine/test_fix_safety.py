"""In each program, `«faulty»correct«»` marks a fault. A safe fix has to give exactly the correct program."""

import re
from textwrap import dedent

import pytest
from engine_support import analyze_program

from shapelint.syntax.text import apply_edits

PRELUDE = "import numpy as np\nrng = np.random.default_rng(0)\n"
MARKER = re.compile("«(.*?)»(.*?)«»", re.DOTALL)

DETERMINED = {
    "softmax": """
        e = np.exp(rng.normal(size=(5, 3)))
        p = e / e.sum(axis=1«», keepdims=True«»)
    """,
    "layer norm": """
        def normalize(x):
            return (x - x.mean(axis=-1«», keepdims=True«»)) / x.std(axis=-1«», keepdims=True«»)
        y = normalize(rng.normal(size=(5, 3)))
    """,
    "layer norm with stored statistics": """
        x = rng.normal(size=(2, 5, 3))
        mean = np.mean(x, 2«», keepdims=True«»)  # per token
        variance = np.var(
            x,
            axis=(2)«», keepdims=True«»,  # likewise
        )
        y = (x - mean) / np.sqrt(variance + 1e-5)
    """,
    "nested reductions": """
        x = rng.normal(size=(5, 3))
        y = x / np.exp(x - x.max(-1«», keepdims=True«»)).sum(-1«», keepdims=True«»)
    """,
    "method call": """
        X, W, b = np.eye(7, 2), np.eye(2, 3), np.zeros(3)
        dZ = X.dot(W) + b
        W -= «dZ.dot(X.T)»X.T.dot(dZ)«»
    """,
    "scaled operand": """
        X, W = np.eye(7, 2), rng.normal(size=(2, 3))
        dZ = X @ W - 1
        W -= «dZ @ (0.1 * X.T)»(0.1 * X.T) @ dZ«»
    """,
    "parenthesized operand": """
        X, W = np.eye(2, 7), rng.normal(size=(3, 2))
        A = np.tanh(W @ X)
        W -= (1 - A) @ (2 * X)«».T«»
    """,
    "function call": """
        X, W = np.eye(7, 2), rng.normal(size=(2, 3))
        A = np.tanh(X @ W)
        W -= X.T @ np.«dot»multiply«»(A - 1, 1 - A**2)
    """,
    "a one-unit layer hides the operator": """
        def propagate(W, dZ):
            return W.T «*»@«» dZ
        X, W1, W2 = np.eye(2, 7), rng.normal(size=(3, 2)), rng.normal(size=(1, 3))
        dZ = W2 @ np.tanh(W1 @ X) - 1
        for W in (W2, W1):
            dZ = propagate(W, dZ)
        X -= dZ
    """,
    "the other layers show the layout": """
        W1, W2, W3 = rng.normal(size=(3, 2)), rng.normal(size=(«3, 5»5, 3«»)), rng.normal(size=(4, 5))
        A1 = np.tanh(W1 @ np.eye(2, 7))
        A2 = np.tanh(W2 @ A1)
        A3 = W3 @ A2
    """,
    "one example as a column": """
        W, y = np.eye(3, 4), np.eye(3, 1)
        x = np.eye(2).reshape(«1, -1»-1, 1«»)
        z = W @ x
        assert z.shape == y.shape
        W -= (z - y) @ x.T
    """,
}

UNDETERMINED = {
    "either axis may be meant": """
        X = rng.normal(size=(5, 3))
        centered = X - X.mean(axis=1)
    """,
    "the reductions disagree about the axis": """
        Z = rng.normal(size=(3, 5))
        e = np.exp(Z - Z.max(axis=1))
        p = e / e.sum(axis=0)
    """,
    "the reduction has another use": """
        e = np.exp(rng.normal(size=(5, 3)))
        total = e.sum(axis=1)
        loss = np.log(total) - np.arange(5)
        p = e / total
    """,
    "another call of the reduction succeeds": """
        def share(e):
            return e / e.sum(axis=-1)
        a, b = share(np.eye(3)), share(np.eye(5, 3))
    """,
    "nothing checks the result": """
        X, W = np.eye(7, 2), rng.normal(size=(2, 3))
        dZ = X @ W
        dW = X @ dZ
    """,
    "a square operand has two orientations": """
        X, W = np.eye(7, 3), rng.normal(size=(3, 3))
        dZ = X @ W
        X -= W @ dZ
    """,
    "a scalar product would be broadcast": """
        s, g = np.eye(5, 1), np.eye(5, 1)
        d = np.eye(3, 5) @ (s * (g - s @ g))
    """,
    "a gate resembles the gradient of a weight": """
        U, h = rng.normal(size=(4, 4)), np.eye(4, 1)
        gate = np.tanh(U @ h)
        h = gate @ h + (1 - gate)
    """,
    "the data may be transposed": """
        X = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
        Z = X @ rng.normal(size=(2, 3)) + np.zeros(3)
    """,
    "the arguments may be swapped": """
        def dense(X, W):
            return X @ W + np.zeros(3)
        Z = dense(np.eye(2, 3), np.eye(7, 2))
    """,
    "a helper may have other callers": """
        def project(h, W):
            return h @ W
        X, W = np.eye(7, 2), rng.normal(size=(2, 3))
        error = project(np.tanh(X @ W), W) - X
    """,
    "another variable fits": """
        class Cell:
            def __init__(self):
                self.U, self.W = rng.normal(size=(2, 5)), rng.normal(size=(5, 2))
        cell, x = Cell(), np.eye(7, 2)
        error = np.tanh(x @ cell.U) @ cell.U - x
    """,
    "the branch may be for another layout": """
        import sys
        X, W = np.eye(7, 2), rng.normal(size=(2, 3))
        if sys.argv[1] == "columns":
            Z = X.T @ W + np.zeros(3)
        Z = X @ W
    """,
    "the bias suits another input": """
        W, b = rng.normal(size=(3, 2)), np.zeros(3)
        def forward(x):
            return W @ x + b
        single = W @ np.ones(2) + b
        batch = forward(np.eye(2, 7))
    """,
    "a rule about intent": """
        e = np.exp(rng.normal(size=(5, 5)))
        p = e / e.sum(axis=1)
    """,
    "nothing calls the function": """
        def forward():
            X, W = np.eye(7, 2), np.eye(2, 3)
            return W @ X + np.zeros(3)
    """,
    "the rank of the data is assumed": """
        X, W = np.load(input()), rng.normal(size=(2, 3))
        dZ = X @ W
        W -= X.T @ (dZ @ W.T * W)
    """,
    "the operator belongs to a wrapper": """
        class Tensor:
            def __init__(self, data):
                self.data = data
            def __matmul__(self, other):
                return Tensor(self.data @ other.data)
        y = (Tensor(np.eye(2, 3)) @ Tensor(np.eye(7, 2))).data + np.zeros(3)
    """,
}


@pytest.mark.parametrize("template", DETERMINED.values(), ids=DETERMINED)
def test_safe_fix_gives_correct_program(template):
    faulty, correct = (PRELUDE + MARKER.sub(group, dedent(template)) for group in (r"\1", r"\2"))
    with pytest.raises(ValueError):
        exec(faulty, {})
    exec(correct, {})
    assert analyze_program(correct).findings == []
    (finding,) = analyze_program(faulty).findings
    assert finding.fix.is_safe
    assert apply_edits("main.py", faulty.encode(), [finding.fix.edit]).decode() == correct


@pytest.mark.parametrize("program", UNDETERMINED.values(), ids=UNDETERMINED)
def test_undetermined_fix_is_not_safe(program):
    findings = analyze_program(PRELUDE + dedent(program)).findings
    assert findings
    assert [finding.fix for finding in findings if finding.fix and finding.fix.is_safe] == []


@pytest.mark.parametrize(
    ("other_script", "is_safe"),
    [
        ("", True),
        ("from library import share\nshare(np.eye(7, 2))", True),
        ("from library import share\nshare(np.eye(3))", False),
        ("from library import share\nshare(np.load(input()))", False),
    ],
)
def test_fix_is_not_safe_if_another_script_may_depend_on_function(other_script, is_safe):
    report = analyze_program(
        {
            "library.py": "def share(e):\n    return e * e.sum(axis=-1)\n",
            "main.py": PRELUDE + "from library import share\nshare(np.eye(5, 3))\n",
            "other.py": PRELUDE + other_script,
        }
    )
    (finding,) = report.findings
    assert (finding.location.path, finding.fix.is_safe) == ("/project/library.py", is_safe)
