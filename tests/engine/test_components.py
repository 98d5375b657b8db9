"""Counterexamples are real: on the sizes that a finding names, NumPy raises at the finding's line."""

import traceback
from textwrap import dedent

import numpy as np
import pytest
from engine_support import analyze_program

LAYER = """\
import numpy as np
class Layer:
    def __init__(self, n_in, n_out):
        self.W, self.b = np.ones((n_in, n_out)), np.ones(n_out)
    def forward(self, x):
        self.x = x
        return x @ self.W + self.b
    def backward(self, grad):
        self.W -= {}
        self.b -= {}
        return {}
layer = Layer(4, 4)
layer.backward(layer.forward(np.ones((4, 4))))
"""
CORRECT = ("self.x.T @ grad", "grad.sum(axis=0)", "grad @ self.W.T")


def find_counterexamples(text):
    return [finding for finding in analyze_program(text).findings if finding.counterexample]


def test_correct_layer_has_no_counterexample():
    assert analyze_program(LAYER.format(*CORRECT)).findings == []


@pytest.mark.parametrize(
    ("index", "expression"), [(0, "self.x @ grad"), (0, "self.x.T @ grad.T"), (1, "grad.sum(axis=1)")]
)
def test_numpy_raises_on_counterexample(index, expression):
    text = LAYER.format(*CORRECT[:index], expression, *CORRECT[index + 1 :])
    (finding,) = find_counterexamples(text)
    sizes, namespace = dict(finding.counterexample), {}
    exec(compile(text, "layer.py", "exec"), namespace)

    layer = namespace["Layer"](sizes["n_in"], sizes["n_out"])
    output = layer.forward(np.ones((sizes["x.shape[0]"], sizes["x.shape[1]"])))
    with pytest.raises(ValueError, match="operand") as raised:
        layer.backward(output)
    assert traceback.extract_tb(raised.tb)[-1].lineno == finding.location.line


def test_message_names_hidden_equality_and_arguments():
    (finding,) = find_counterexamples(
        """
        import numpy as np
        def upsample(image):
            C, H, W = image.shape
            out = np.zeros((C, 2 * W, 2 * H))
            out[:, ::2, ::2] = image
            return out
        upsample(np.ones((3, 8, 8)))
        """
    )
    assert finding.message.endswith("upsample fails for H ≠ W, such as image of shape (18, 24, 30)")


def test_base_class_in_another_module_is_interpreted():
    validation = "".join(f"        self.option_{index} = {index}\n" for index in range(80))
    files = {
        "base.py": f"class Base:\n    def __init__(self, *sizes):\n{validation}        self.sizes = sizes\n",
        "main.py": dedent(
            """
            import numpy as np
            from base import Base
            class Dense(Base):
                def __init__(self, n_in, n_out):
                    super().__init__(n_in, n_out)
                    self.W = np.ones(self.sizes)
                def forward(self, x):
                    self.x = x
                    return x @ self.W
                def backward(self, grad):
                    self.dW = grad.T @ self.x
            """
        ),
    }
    assert [finding.rule for finding in find_counterexamples(files)] == ["gradient-shape"]


@pytest.mark.parametrize(("statement_count", "expected_lines"), [(1, []), (3000, [2])])
def test_search_that_reaches_step_limit_is_unchecked(statement_count, expected_lines):
    body = "    image = -image\n" * statement_count
    text = f"import numpy as np\ndef negate(image):\n    H, W = image.shape\n{body}negate(np.ones((2, 3)))\n"
    operations = analyze_program(text).coverage.unverified
    assert [
        operation.location.line
        for operation in operations
        if operation.status == "unchecked" and "counterexample" in operation.reason
    ] == expected_lines


TENSOR = """\
import numpy as np
class Tensor:
    def __init__(self, data):
        self.data, self.grad, self.propagate_gradient = data, np.zeros_like(data), None
    def backward(self, grad):
        self.grad = grad
        self.propagate_gradient()
"""
OPERATIONS = """\
import numpy as np
from tensor import Tensor
def exp(a):
    out = Tensor(np.exp(a.data))
    def backward():
        a.grad += out.data * out.grad
    out.propagate_gradient = backward
    return out
def matmul(a, b):
    out = Tensor(a.data @ b.data)
    def backward():
        a.grad += {}
    out.propagate_gradient = backward
    return out
"""


@pytest.mark.parametrize(
    ("gradient", "expected_lines"), [("out.grad @ b.data.T", []), ("out.grad @ b.data", [12])]
)
def test_operation_on_imported_tensor_class_is_checked(gradient, expected_lines):
    findings = find_counterexamples({"tensor.py": TENSOR, "main.py": OPERATIONS.format(gradient)})
    assert [finding.location.line for finding in findings] == expected_lines
