"""Each caller that misuses a shared function has a finding of its own."""

import json
from pathlib import Path

import numpy as np
import pytest
from shell_support import BAD_CALLER, LIBRARY, MISMATCH, write

SECOND_CALL = "layer(np.zeros((3, 5)), np.ones((2, 7)))\n"
MODEL = """\
import numpy as np

class Dense:
    def __init__(self, inputs, outputs):
        self.W = np.random.randn(inputs, outputs)

    def forward(self, x):
        return x @ self.W
"""
MODEL_CALLER = "import numpy as np\nfrom lib import Dense\n\nDense(3, 2).forward(np.eye(7, 5))\n"
TENSOR = """\
import numpy as np

def wrap(value):
    return value if isinstance(value, Tensor) else Tensor(value)

class Tensor:
    def __init__(self, data):
        self.data = data

    def __matmul__(self, other):
        right = wrap(other).data
        return Tensor(self.data @ right)

    def dot(self, other):
        return Tensor(np.dot(self.data, other.data))

    def reshape(self, *shape):
        return Tensor(self.data.reshape(shape))
"""
BASELINE = ("--baseline", "accepted.json")


@pytest.mark.parametrize(("library", "caller"), [(LIBRARY, BAD_CALLER), (MODEL, MODEL_CALLER)])
def test_each_script_is_reported(found, library, caller):
    write({"lib.py": library, "a.py": caller, "b.py": caller})
    assert found() == [("a.py", 4, MISMATCH), ("b.py", 4, MISMATCH)]


def test_each_call_in_one_script_is_reported(found):
    write({"lib.py": LIBRARY, "a.py": BAD_CALLER + SECOND_CALL + SECOND_CALL})
    assert found() == [("a.py", line, MISMATCH) for line in (4, 5, 6)]


def test_each_caller_of_loss_function_is_warned(found):
    loss = "import numpy as np\n\ndef loss(predicted, y):\n    return np.mean((predicted - y) ** 2)\n"
    calls = "loss(np.eye(9, 3) @ np.eye(3, 1), np.ones(9))\n" * 2
    write({"a.py": loss + calls})
    assert found() == [("a.py", line, "outer-broadcast") for line in (5, 6)]


def test_fault_of_shared_function_is_reported_once(found):
    library = MODEL.replace("x @ self.W", "x @ self.W @ np.eye(9)")
    caller = MODEL_CALLER.replace("7, 5", "7, 3")
    write({"lib.py": MODEL.replace("x @ self.W", "x * self.W"), "a.py": caller, "b.py": caller})
    assert found() == [("lib.py", 8, "broadcast-mismatch")]
    write(
        {"lib.py": library, "a.py": "", "b.py": caller.replace("Dense(3, 2)", "model = Dense(3, 2)\nmodel")}
    )
    with open("b.py", "a") as script:
        script.write("model.forward(np.eye(4, 3))\n")
    assert found() == [("lib.py", 8, MISMATCH)]


@pytest.mark.parametrize("expression", ["x @ w", "x.dot(w)", "x.reshape(4, 4)"])
def test_finding_in_wrapper_leads_with_its_caller(cli, expression):
    body = f"    x, w = Tensor(np.eye(7, 2)), Tensor(np.eye(3, 5))\n    return {expression}\n"
    write({"tensor.py": TENSOR, "main.py": f"from tensor import Tensor, np\n\ndef run():\n{body}run()\n"})
    (row,) = json.loads(cli("check", "--output-format", "json").out)
    assert (row["path"], row["line"], row["caller"]["line"]) == ("main.py", 5, 5)
    assert row["related"][0]["path"] == "tensor.py"


@pytest.mark.parametrize(("library", "caller"), [(LIBRARY, BAD_CALLER), (MODEL, MODEL_CALLER)])
def test_suppression_at_one_caller_leaves_the_other(found, library, caller):
    write({"lib.py": library, "a.py": f"{caller.rstrip()}  # shapelint: ignore[{MISMATCH}]\n"})
    assert found() == []
    write({"b.py": caller})
    assert found() == [("b.py", 4, MISMATCH)]
    write({"a.py": caller, "pyproject.toml": f"[tool.shapelint.per-file-ignores]\n'b.py' = ['{MISMATCH}']"})
    assert found() == [("a.py", 4, MISMATCH)]


def test_suppression_at_operation_covers_every_caller(found):
    write({"lib.py": LIBRARY.rstrip() + "  # shapelint: ignore\n", "a.py": BAD_CALLER, "b.py": BAD_CALLER})
    assert found() == found("a.py") == []


@pytest.mark.parametrize(("library", "caller"), [(LIBRARY, BAD_CALLER), (MODEL, MODEL_CALLER)])
def test_baseline_does_not_hide_later_caller(cli, found, library, caller):
    write({"lib.py": library, "z.py": caller})
    cli("check", *BASELINE, "--update-baseline")
    write({"a.py": caller})
    assert found(*BASELINE) == [("a.py", 4, MISMATCH)]
    assert len(found("a.py", *BASELINE)) == 1
    cli("check", "lib.py", *BASELINE, "--update-baseline")
    assert found("z.py", *BASELINE) == []


def test_baseline_row_without_caller_accepts_one_caller(cli, found):
    rows = [{"path": "lib.py", "rule": MISMATCH, "code": "W@X"}]
    write(
        {"lib.py": LIBRARY, "a.py": BAD_CALLER, "accepted.json": json.dumps({"version": 1, "findings": rows})}
    )
    assert found(*BASELINE) == []
    write({"b.py": BAD_CALLER})
    assert found(*BASELINE) == [("b.py", 4, MISMATCH)]
    cli("check", "a.py", *BASELINE, "--update-baseline")
    (row,) = json.loads(Path("accepted.json").read_text())["findings"]
    assert row["caller_path"] == "a.py"


def test_finding_cites_data_file(cli):
    Path("datasets").mkdir()
    np.save("datasets/train.npy", np.zeros((9, 12)))
    write({"net.py": "import numpy as np\nX = np.load('datasets/train.npy')\nZ = (X / 255) @ np.eye(5, 3)\n"})
    assert "X is (9, 12), from datasets/train.npy" in cli("check").out
