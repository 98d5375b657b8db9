"""Each array operation is verified, assumed or unchecked."""

import pytest
from engine_support import analyze_program

from shapelint.limits import LIMITS


def get_statuses(files):
    """Return the status of each unverified operation, by its file's name and its line."""
    return {
        (operation.location.path.rpartition("/")[2], operation.location.line): operation.status
        for operation in analyze_program(files).coverage.unverified
    }


@pytest.mark.parametrize(
    ("statement", "expected_status"),
    [
        ("Z = W @ np.ones((2, 7))", None),
        ("Z = np.sqrt(2.0) * 3", None),
        ("Z = W @ load()", "assumed"),
        ("Z = np.ones((load().shape[0], 2)) + W", "assumed"),
        ("Z = np.ones((load().shape[0], 2)).reshape(3, 2)", "assumed"),
        ("Z = W[np.arange(3)]", None),
        ("Z = W[np.random.randint(3)]", None),
        ("Z = W[np.random.randint(4)]", "assumed"),
        ("Z = W[np.random.randint(8 / 2)]", "assumed"),
        ("Z = W[np.loadtxt('absent', dtype=int, ndmin=2)]", "assumed"),
        ("Z = np.exp(load())", "unchecked"),
        ("W[0] = load()", "unchecked"),
        ("if False: Z = W @ W", "unchecked"),
        ("with pytest.raises(ValueError): Z = W @ W", "unchecked"),
    ],
)
def test_status_of_operation(statement, expected_status):
    program = f"import numpy as np, pytest\nfrom elsewhere import load\nW = np.ones((3, 2))\n{statement}\n"
    assert get_statuses(program) == ({("main.py", 4): expected_status} if expected_status else {})


def test_operation_must_be_verified_in_every_real_call():
    library = "import numpy as np\ndef activate(x):\n    return np.tanh(x)\n"
    known = "import numpy as np\nfrom library import activate\nactivate(np.ones(3))\n"
    unknown = "from elsewhere import load\nfrom library import activate\nactivate(load())\n"
    assert get_statuses({"library.py": library, "known.py": known}) == {}
    assert get_statuses({"library.py": library, "known.py": known, "unknown.py": unknown}) == {
        ("library.py", 3): "unchecked"
    }


def test_branch_that_only_another_file_reaches_is_verified():
    library = (
        "import numpy as np\ndef make(wide=False):\n    if wide:\n        return np.ones(2) * np.exp(4)\n"
    )
    assert get_statuses({"library.py": library}) == {("library.py", 4): "unchecked"}
    assert get_statuses({"library.py": library, "main.py": "from library import make\nmake(True)\n"}) == {}


def test_exhausted_budget_is_reported():
    report = analyze_program("import numpy as np\nx = 0\n" + "x += 1\n" * (LIMITS.script_stall_steps + 1))
    assert report.budget_exhaustion_count == 1
    assert any("step limit" in operation.reason for operation in report.coverage.unverified)
