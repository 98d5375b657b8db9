"""The rules for calls at which the library raises. Shape functions detect them during interpretation."""

from collections.abc import Iterator

from shapelint.interp.contracts import LOOSE_CONTRACT
from shapelint.rules.diagnostic import RawDiagnostic, Run
from shapelint.rules.layer_help import get_layer_help
from shapelint.rules.text import RuleText, create_examples

MATMUL = RuleText(
    "matmul-mismatch",
    "error",
    "a matrix product whose inner sizes differ",
    "`a @ b`, `dot`, `einsum` and related functions sum over an axis whose size must be equal in both.",
    *create_examples(
        """
    X = np.ones((2, 7))
    W = np.random.randn(???)
    Z = W @ X
    """,
        "2, 3",
        "3, 2",
    ),
)
BROADCAST = RuleText(
    "broadcast-mismatch",
    "error",
    "an elementwise operation on shapes that do not broadcast",
    "Shapes are aligned at their last axes. In each pair, the sizes must be equal or one must be 1.",
    *create_examples("\n    Z = np.ones((3, 7)) + np.zeros(???)\n", "3", "(3, 1)"),
)
STORE = RuleText(
    "store-mismatch",
    "error",
    "a value that cannot be broadcast to the array that it is stored in",
    """
    `a += b`, `a[i] = b` and `out=a` cannot change the shape of `a`, so `b` has to broadcast to it. Writing
    `a = a + b` instead only hides the mistake.
    """,
    *create_examples(
        "\n    b = np.zeros((1, 3))\n    dZ = np.ones((8, 3))\n    b -= ???\n", "dZ", "dZ.sum(axis=0)"
    ),
)
RESHAPE = RuleText(
    "reshape-mismatch",
    "error",
    "a reshape to another number of elements",
    "A reshape keeps every element, so the sizes have to multiply to the same total before and after.",
    *create_examples(
        "\n    images = np.zeros((10, 28, 28))\n    X = images.reshape(10, ???)\n", "748", "784"
    ),
)
CONCAT = RuleText(
    "concat-mismatch",
    "error",
    "arrays that cannot be joined or split",
    "Arrays that are joined need the same number of axes, and the same size along each but the joined one.",
    *create_examples(
        "\n    h, x = np.zeros((5, 1)), np.zeros((3, 1))\n    z = np.???((h, x))\n", "hstack", "vstack"
    ),
)
UNPACK = RuleText(
    "unpack-mismatch",
    "error",
    "a shape or an array unpacked into the wrong number of names",
    "`a, b = x.shape` needs `x` to have two axes, and `a, b = x` needs it to have two rows.",
    *create_examples("\n    ??? = np.zeros((10, 28, 28)).shape\n", "m, n", "m, height, width"),
)
AXIS = RuleText(
    "bad-axis",
    "error",
    "an axis that the array does not have",
    "The axis is past the array's last, is named twice, or is squeezed though its size is not 1.",
    *create_examples("\n    total = np.ones(5).sum(axis=???)\n", "1", "0"),
)
INDEX = RuleText(
    "bad-index",
    "error",
    "an invalid index for the array's shape",
    "There are more indices than axes, an index is out of bounds, or a mask differs in size from its axis.",
    *create_examples("\n    y = np.zeros(5)\n    first = y[???]\n", "0, 0", "0"),
)
RANK = RuleText(
    "bad-rank",
    "error",
    "an array with too few or too many axes for a function",
    "The function takes only arrays of a certain form, such as a vector or a square matrix.",
    *create_examples("\n    inverse = np.linalg.inv(np.random.rand(???))\n", "3", "3, 3"),
)
SIZE = RuleText(
    "bad-size",
    "error",
    "an invalid shape, size or dtype argument",
    """
    A size is negative, as when a kernel is wider than its image, or an argument has a type that NumPy
    rejects: `np.zeros(7, 1)`, `np.random.randn((7, 3))`, a float or a float array as a shape.
    """,
    *create_examples("\n    width, kernel = 4, ???\n    out = np.zeros(width - kernel + 1)\n", "7", "3"),
)
SCALAR = RuleText(
    "array-to-scalar",
    "error",
    "an array of rank 1 or more where a scalar is required",
    """
    `float(a)`, `int(a)`, `round(a)`, the functions of `math`, numeric format specifications and `b[i] = a`
    for one element need an array of rank 0. Older versions of NumPy also accepted any array with one
    element. For code that must stay on such a version, ignore this rule.
    """,
    *create_examples(
        "\n    cost = np.ones((1, 5)) @ np.ones((5, 1))\n    loss = ???\n", "float(cost)", "cost.item()"
    ),
)
ASSERTION = RuleText(
    "shape-assertion",
    "error",
    "a test of a shape that is sure to fail",
    "An `assert` on `.shape` or `.ndim` does not hold, or such a test leads straight to a `raise`.",
    *create_examples("\n    b = np.zeros(???)\n    assert b.shape == (3, 1)\n", "3", "(3, 1)"),
)

_HELP = {
    "matmul-mismatch": "the left operand needs as many columns as the right one has rows",
    "broadcast-mismatch": "from the last axis on, sizes must be equal or 1",
    "store-mismatch": "the value must broadcast to the shape of the target",
    "reshape-mismatch": "the new sizes must multiply to the number of elements",
    "concat-mismatch": "all sizes but the joined one must be equal",
    "array-to-scalar": "use `.item()` for an array with one element, or reduce or index the array",
    "broken-contract": "correct the code or the declaration",
    "contradicted-docstring": "correct the code or the docstring",
    "stale-shape": "correct the text, or write it as `# shape: (...)` to have it enforced",
    "coincidental-sizes": "if the two sizes are meant to be equal, use one name for both or assert it",
}


def check(run: Run) -> Iterator[RawDiagnostic]:
    for event in run.result.shape_errors:
        error = event.error
        rule, message = error.rule, error.message
        if rule == LOOSE_CONTRACT and (written := event.declaration):
            rule = (
                "stale-shape"
                if (written.source, written.start) in run.result.satisfied_annotations
                else "broken-contract"
            )
        if error.coincidence and rule != "stale-shape":
            rule = "coincidental-sizes"
            message += (
                "; this runs only if the two sizes happen to be equal" if error.sizes else " for all sizes"
            )
        help = get_layer_help(run.layers, event.site) or _HELP.get(rule, "")
        yield RawDiagnostic(rule, event.site, event.call, message, error.operands, help, None, event)
