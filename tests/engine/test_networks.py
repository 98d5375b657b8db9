"""The layer laws, in the worked example and in networks with other layouts."""

from pathlib import Path

import pytest
from engine_support import analyze_program

FIXTURES = Path(__file__).parents[2] / "fixtures"
SIZES = (2, 3, 5, 4, 2, 1)


def get_network(text):
    report = analyze_program(text, shapes=True)
    assert report.findings == []
    (network,) = report.networks
    return network


@pytest.mark.parametrize(("name", "m"), [("single", 1), ("batch", 7)])
def test_the_worked_example_obeys_every_law(name, m):
    network = get_network((FIXTURES / "worked_example" / f"{name}.py").read_text())
    assert (network.sizes, network.examples) == (SIZES, m)
    for layer, n_in, n_out in zip(network.layers, SIZES, SIZES[1:], strict=False):
        laws = dict.fromkeys(("W", "dW"), (n_out, n_in)) | dict.fromkeys(("b", "db"), (n_out, 1))
        laws |= dict.fromkeys(("Z", "A", "dZ", "dA"), (n_out, m))
        laws |= {"X": (n_in, m)} if layer.number == 1 else {}
        assert {value.role: value.shape for value in layer.values} == laws
        assert layer.parameters == n_out * n_in + n_out
        assert layer.update is not None


@pytest.mark.parametrize(
    ("weights", "bias", "data", "sums", "layout"),
    [
        ((3, 2), (3, 1), (2, 7), "W @ X + b", "columns"),
        ((3, 2), (3, 1), (2, 7), "b + np.dot(W, X)", "columns"),
        ((2, 3), (3,), (7, 2), "X.dot(W) + b", "rows"),
        ((2, 3), (1, 3), (7, 2), "np.matmul(X, W); Z += b", "rows"),
        ((2, 3), (3, 1), (2, 7), "W.T @ X + b", "columns-transposed"),
        ((3, 2), (3,), (7, 2), "X @ W.T + b", "rows-transposed"),
    ],
)
def test_layer_is_found_in_each_layout(weights, bias, data, sums, layout):
    network = get_network(f"""
        import numpy as np
        W, b, X = np.random.random({weights}), np.zeros({bias}), np.random.random({data})
        Z = {sums}
        A = np.maximum(Z, 0)
    """)
    (layer,) = network.layers
    assert (network.sizes, network.examples, layer.layout, layer.activation) == ((2, 3), 7, layout, "relu")


def test_shapes_use_layer_notation():
    program = """
        import numpy as np
        def run(X, sizes):
            A = X
            for l in range(1, len(sizes)):
                W = np.random.randn(sizes[l], sizes[l - 1])
                A_prev = A
                A = np.tanh(W @ A_prev + np.zeros((sizes[l], 1)))
    """
    report = analyze_program(program, shapes=True)
    laws = {row.line: row.text.partition(" = ")[0] for row in report.shapes}
    assert [laws[line] for line in (6, 7, 8)] == [
        "(n[l], n[l-1])",
        "(n[l-1], m) (rank assumed)",
        "(n[l], m) (rank assumed)",
    ]
    assert [network.any_depth for network in report.networks] == [True]


def test_unknown_shape_has_reason_and_declaration_location():
    (row,) = analyze_program("import numpy as np\nX = fetch()\nY = np.exp(X) + 1\n", shapes=True).shapes[-1:]
    assert (row.shapes, row.unlock.line) == ((None,), 2)
    assert "fetch" in row.reason


@pytest.mark.parametrize(
    ("input_size", "expected_help"), [(4, "a recurrent matrix"), (5, "with examples in columns")]
)
def test_help_fits_the_kind_of_layer(input_size, expected_help):
    (finding,) = analyze_program(f"""
        import numpy as np
        W, h = np.random.randn(6, 4), np.zeros(({input_size}, 7))
        for step in range(3):
            h = np.tanh(W @ h)
    """).findings
    assert finding.help.startswith(expected_help)
