"""Programs and helpers that the tests of the command line share."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "shapelint"]
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
MISMATCH = "matmul-mismatch"

GOOD = """\
import numpy as np

W = np.zeros((3, 2))
X = np.ones((2, 7))
Z = W @ X
"""
BAD = GOOD.replace("(3, 2)", "(3, 4)")  # reported at 5:5

# One edit alone mends this: the other sizes are all held by asserts.
FIXABLE = """\
import numpy as np

W = np.zeros((3, 2))
X = np.ones((2, 7))
assert W.shape == (3, 2) and X.shape == (2, 7)
Z = W.T @ X
assert Z.shape == (3, 7)
"""
FIXED = FIXABLE.replace("W.T", "W")

LIBRARY = "def layer(W, X):\n    return W @ X\n"
CALLER = "import numpy as np\nfrom lib import layer\n\nlayer(np.zeros((3, 2)), np.ones((2, 7)))\n"
BAD_CALLER = CALLER.replace("(3, 2)", "(3, 4)")

NETWORK = """\
import numpy as np

X = np.ones((2, 7))
W1, b1 = np.random.randn(3, 2), np.zeros((3, 1))
W2, b2 = np.random.randn(1, 3), np.zeros((1, 1))
Z1 = W1 @ X + b1
A1 = np.tanh(Z1)
Z2 = W2 @ A1 + b2
A2 = 1 / (1 + np.exp(-Z2))
"""


def notebook(*sources):
    """One Markdown cell, then a code cell for each source."""
    code = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": source.splitlines(keepends=True)}
        for source in sources
    ]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": "# Title"}, *code]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def write(files, directory=Path()):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def execute(*command, env=None, **options):
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        env=environment,
        timeout=300,
        **options,
    )


def execute_checked(*command, **options):
    """Run `command`, assert that it exits with 0, and return its stdout."""
    process = execute(*command, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def execute_with(prelude, *arguments):
    """Runs shapelint in a new process, after the statements in `prelude`."""
    return execute(
        sys.executable, "-c", f"{prelude}\nfrom shapelint.__main__ import main\nmain()", *arguments
    )
