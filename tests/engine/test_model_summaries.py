"""The summary of a model lists its layers, with their real output shapes and parameter counts."""

import re
from pathlib import Path

import pytest
from engine_support import analyze_program

NETWORKS = Path(__file__).parents[2] / "fixtures" / "networks"

TRANSFORMER = """
import numpy as np

def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)

class Block:
    def __init__(self, width):
        self.scale = np.ones(width)
        self.wq, self.wk, self.wv, self.wo = (np.random.randn(width, width) for _ in range(4))
        self.w_up, self.w_down = np.random.randn(width, 4 * width), np.random.randn(4 * width, width)

    def __call__(self, x):
        h = x / np.sqrt((x**2).mean(axis=-1, keepdims=True) + 1e-5) * self.scale
        x = x + softmax((h @ self.wq) @ (h @ self.wk).swapaxes(1, 2)) @ (h @ self.wv) @ self.wo
        return x + np.maximum(x @ self.w_up, 0) @ self.w_down

table = np.random.randn(50, 8)
blocks = [Block(8) for _ in range(24)]
x = table[np.random.randint(0, 50, (2, 5))]
for block in blocks:
    x = block(x)
logits = x @ table.T
"""

LOOPED_CONVOLUTION = """
import numpy as np

images, W, V = np.ones((4, 3, 8, 8)), np.random.randn(5, 3, 3, 3), np.random.randn(45, 2)
maps, pooled = np.zeros((4, 5, 6, 6)), np.zeros((4, 5, 3, 3))
for f in range(5):
    for i in range(6):
        for j in range(6):
            maps[:, f, i, j] = np.sum(images[:, :, i : i + 3, j : j + 3] * W[f], axis=(1, 2, 3))
for i in range(3):
    for j in range(3):
        pooled[:, :, i, j] = maps[:, :, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2].max(axis=(2, 3))
scores = pooled.reshape(4, -1) @ V
"""


def summarize(program):
    """Return the repeat count and the layers of each block of the only model in `program`."""
    (model,) = analyze_program(program, shapes=True).models
    assert model.is_complete
    return [(block.repeat_count, [layer[:3] for layer in block.layers]) for block in model.blocks]


@pytest.mark.parametrize(
    ("name", "expected_layers"),
    [
        (
            "cnn",
            [("convolution", "(9, 5, 8, 12)", 95), ("pooling", "(9, 5, 4, 6)", 0), ("dense", "(9, 7)", 847)],
        ),
        ("attention", [("attention", "(2, 5, 12)", 576)]),
        ("lstm", [("recurrent", "(9, 5)", 180), ("dense", "(9, 2)", 10)]),
        ("rnn", [("recurrent", "(11, 1)", 198), ("dense", "(6, 1)", 72)]),
        ("batchnorm", [("dense", "(20, 7)", 28), ("normalization", "(20, 7)", 14), ("dense", "(20, 2)", 16)]),
    ],
)
def test_fixture_has_one_summary_without_its_backward_pass(name, expected_layers):
    program = (NETWORKS / f"{name}.py").read_text(encoding="utf-8")
    assert summarize(program) == [(1, [layer]) for layer in expected_layers]
    assert all(table.is_part_of_model for table in analyze_program(program, shapes=True).networks)


def test_equal_blocks_are_folded_and_tied_weights_count_once():
    block = [
        ("normalization", "(2, 5, 8)", 8),
        ("attention", "(2, 5, 8)", 256),
        ("dense", "(2, 5, 32)", 256),
        ("dense", "(2, 5, 8)", 256),
    ]
    embedding, head = ("embedding", "(2, 5, 8)", 400), ("dense", "(2, 5, 50)", 0)
    assert summarize(TRANSFORMER) == [(1, [embedding]), (24, block), (1, [head])]


def test_layer_that_fills_a_buffer_has_the_shape_of_the_buffer():
    assert summarize(LOOPED_CONVOLUTION) == [
        (1, [("convolution", "(4, 5, 6, 6)", 135)]),
        (1, [("pooling", "(4, 5, 3, 3)", 0)]),
        (1, [("dense", "(4, 2)", 90)]),
    ]


def test_dense_network_has_a_table_and_no_summary():
    report = analyze_program((NETWORKS / "mlp_rows.py").read_text(encoding="utf-8"), shapes=True)
    assert report.models == []
    assert [table.is_part_of_model for table in report.networks] == [False] * len(report.networks) != []


@pytest.mark.parametrize(
    ("program", "expected_text"),
    [
        ("x = np.ones((9, 4))[np.random.rand(9) > 0.5]\ny = x * 2", "(x.shape[0], 4)"),
        ("x = np.ones((9, 4))[np.random.rand(9) > 0.5]\nrows, _ = x.shape\ny = x * 2", "(rows, 4)"),
        ("for n in (2, 3, 5, 7, 11):\n    y = np.ones((n + 1, 4))", "(3…12, 4)"),
        ("from data import load\ny = np.random.randn(3, 2) @ load()", r"(n[1], m) = (3, m) (rank assumed)"),
    ],
)
def test_shape_text_has_program_names_and_marks_a_guess(program, expected_text):
    rows = analyze_program(f"import numpy as np\n{program}\n", shapes=True).shapes
    assert [row.text for row in rows if row.name == "y"] == [expected_text]
    assert not re.search(r"\bd\d", repr([row.shapes for row in rows]))
