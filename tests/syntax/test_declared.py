import textwrap

import pytest
from syntax_helpers import spanning

from shapelint.ir import nodes as ir
from shapelint.ir.declared import MalformedShapeError
from shapelint.syntax.declared import parse_annotation_shape, parse_comment_shape, parse_docstring_shapes
from shapelint.syntax.parse import parse, parse_expression

ND = ("N", "D")


def parse_comment(text):
    return parse_comment_shape(spanning(ir.Comment, text))


def parse_docstring(text):
    program = 'def f():\n    """' + textwrap.indent(text, "    ").lstrip() + '\n    """'
    return parse_docstring_shapes(
        parse("a.py", program.encode()).body[0].docstring, ["X", "W", "inputs", "x_shape"]
    ), program


@pytest.mark.parametrize(
    ("text", "axes", "binding"),
    [
        ("# shape: (n[0], m)", ("n[0]", "m"), True),
        ("#shape:[n[l - 1], 1]", ("n[l-1]", 1), True),
        ("# noqa  # shape: (N, D) scores  # shapelint: ignore", ND, True),
        ("# shape: N x D", ND, True),
        ("# shape: (N x D)", ND, True),
        ("# shape: N, D", ND, True),
        ("# shape: ()", (), True),
        ("# shape: (n)", ("n",), True),
        ("# shape: (..., ?, len(x), self.k)", ("...", None, None, "k"), True),
        ("# shape: (batch size, 2 * (H + 1))", ("batch_size", ("*", 2, ("+", "H", 1))), True),
        ("# (N, D)", ND, False),
        ("# (seq_len, d_model) or None", ("seq_len", "d_model"), False),
        ("# N x D", ND, False),
        ("# NxD", ND, False),
        ("# 784x10", (784, 10), False),
        ("# shape=(1, 2)", (1, 2), False),
        ("# [B, T, C]", ("B", "T", "C"), False),
        ("# output shape: (N, D)", ND, False),
        ("# -> (N, 4H)", ("N", ("*", 4, "H")), False),
        ("# (N, 2D)", ("N", ("*", 2, "D")), False),
    ],
)
def test_comments(text, axes, binding):
    assert parse_comment(text)[:2] == (axes, binding)


@pytest.mark.parametrize(
    "text",
    [
        "# shape: same as x", "# shape: (see above)", "# shape: (n,) or (n, k)", "# shape:", "# (see above)",
        "# (a, b) -> (b, a)", "# (N, D) @ (D, H)", "# (0, 1)", "# [1, 2, 3]", "# (x, y)", "# (n)",
        "# update x position", "# input shape: (N, D)", "# 3x3 kernel", "# (loss, grads)", "# (N, D) each",
        "# (N, D).T", "# shape: (N, D), (N,)",
    ],
)  # fmt: skip
def test_comments_that_are_not_shapes(text):
    assert parse_comment(text) is None


@pytest.mark.parametrize(
    "shape",
    [
        "(n, m",
        "(n,, m)",
        "(n m)",
        "(n +, m)",
        "(n, m))",
        "(n, 2.5)",
        "[n, m)",
        "n, m)",
        "(..., ...)",
        "(n; m)",
    ],
)
def test_malformed_contracts(shape):
    with pytest.raises(MalformedShapeError):
        parse_comment(f"# shape: {shape}")


@pytest.mark.parametrize(
    ("text", "axes"),
    [
        ("X : {array-like, sparse matrix} of shape (N, D), default=None", ND),
        ("X : array, shape = [N, D]\n    Data, where N is the count (at least 1).", ND),
        ("X : ndarray of shape \\\n        (N, D)", ND),
        ("X : :py:class:`ndarray <numpy.ndarray>` of shape `(N, *)` or None", ("N", "...")),
        ("X : (N, D) array_like", ND),
        ("X: N x D matrix", ND),
        (
            "X -- data (or input): (size of the previous\n   layer, num examples)",
            ("previous_layer_size", "n_examples"),
        ),
        (
            "X -- of shape (size of prev layer, number of training examples)",
            ("previous_layer_size", "n_examples"),
        ),
        ("X -- of shape (n_x (input size), m = number of examples)", ("n_x", "m")),
        ("X -- of shape (input size n_x, number of test examples)", ("n_x", "n_test_examples")),
        ("X -- labels (0 if cat, 1 if not), of shape (1, size of layer l)", (1, "layer_l_size")),
        ("X -- input (shape: n_x, # examples)", ("n_x", "n_examples")),
        ("- X: Data, of shape (N, d_1, ..., d_k)", ("N", "...")),
        ("- W, X: Gates, each of shape (4H, H + D)", (("*", 4, "H"), ("+", "H", "D"))),
        ("X (np.ndarray): Data of shape (N, D).", ND),
        (":param X: data\n    with shape (N, D)", ND),
        (":param X: data\n:type X: ndarray of shape (N, D)", ND),
        ("X has shape (N, D).", ND),
        ("X : ndarray of shape (n,) or (n, k)", None),
        ("X : float or ndarray of shape (n,)", None),
        ("X : ndarray of shape (n,) or list of arrays", None),
        ("X : ndarray of shape (n, d)\n    If precomputed, of shape (n, n).", None),
        ("X : list of arrays of shape (N, D)", None),
        ("X (List[np.ndarray]): of shape (N, D)", None),
        ("X : tuple (H, W)", None),
        ("X -- dictionary:\n    W -- matrix of shape (N, D)", None),
        ("X -- multiplied by W of shape (N, D)", None),
        ("X -- kernel size (H, W)", None),
        ("X : ndarray with shape of x\n    Lower bound.", None),
        ("X : array of shape (size) + (d, d)", None),
        ("x_shape : of shape (N, D)", None),
        (":param X: of shape (N, D)\n:type X: list", None),
        ("Attributes\n----------\nX : array of shape (N, D)", None),
    ],
)
@pytest.mark.parametrize("heading", ["", "Summary.\n\nParameters\n----------\n", "Inputs:\n"])
def test_parameters(heading, text, axes):
    shapes, _ = parse_docstring(heading + text)
    assert (shapes.parameters["X"].axes if "X" in shapes.parameters else None) == axes
    assert "x_shape" not in shapes.parameters


@pytest.mark.parametrize(
    ("text", "returns"),
    [
        (
            "Returns\n-------\na : array of shape (N, D)\n    Text.\n\nb : int\n\nNotes\n-----\nc : int",
            [ND, None],
        ),
        ("Returns\n-------\nint\n    Text.\nndarray of shape (N, D)", [None, ND]),
        ("Returns a tuple of:\n- out: of shape (N, D)\n- cache: (X, W)", [ND, None]),
        ("Returns:\ncost -- a number\noutput -- of shape (N, D)", [None, ND]),
        ("Returns:\n    np.ndarray: Output of shape (N, D).", [ND]),
        ("Returns:\n    Array of shape (N, D).\n\nRaises:\n    E: if not", [ND]),
        (":return: scores of shape (N, D)\n:rtype: np.ndarray", [ND]),
        ("Returns:\n    list: of shape (N, D)", []),
        ("Returns:\n    The loss and a gradient of shape (N, D).", []),
        ("Returns:\nIf y is None, scores of shape (N, D).\n\nOtherwise:\n- loss: a number", []),
        ("Returns:\nparameters -- dictionary:\n    W -- of shape (N, D)", []),
        ("Returns:\n    (A, Z)", []),
        ("Yields:\n    batch: of shape (N, D)", []),
    ],
)
def test_returns(text, returns):
    shapes, _ = parse_docstring(f"Summary.\n\n{text}")
    assert [shape and shape.axes for shape in shapes.returns] == returns


def test_docstring_shape_has_source_offsets():
    shapes, program = parse_docstring("Args:\n    inputs: of shape (N, D).\n    W: of shape (D,)")
    assert [program[s.start : s.end] for s in shapes.parameters.values()] == ["(N, D)", "(D,)"]


@pytest.mark.parametrize(
    ("text", "axes"),
    [
        ('Float[np.ndarray, "N D"]', ND),
        ('jt.Int32[Array, "*batch _ #b d+1 rows=3"]', ("...", None, None, ("+", "d", 1), 3)),
        ('Shaped[NDArray, ""] | None', ()),
        ("'Float[np.ndarray, \"N D\"]'", ND),
        ('NDArray[Shape["2 rows, N, *, [x, y]"], Float]', (2, "N", None, 2)),
        ('NDArray[Shape["*, ..."], Any]', ("...",)),
        ("np.ndarray[tuple[Literal[3], int, N], np.dtype[np.float64]]", (3, None, "N")),
        ("np.ndarray[tuple[int, ...], Any]", ("...",)),
        ("np.ndarray[tuple[()], Any]", ()),
        ('Float[torch.Tensor, "N D"]', None),
        ('Float[jax.Array, "N D"]', ("N", "D")),
        ('list[Float[Array, "N D"]]', None),
        ('Float[Array, "*a *b"]', None),
        ("NDArray[np.float64]", None),
        ("'np.ndarray['", None),
    ],
)
def test_annotations(text, axes):
    node = parse_expression(text)
    assert parse_annotation_shape(node) == (None if axes is None else (axes, True, 0, len(text)))
