"""Notebooks and cell scripts, compared with IPython itself."""

import json
import sys
from pathlib import Path

import pytest
from shell_support import BAD, GOOD, MISMATCH, execute_checked, notebook, write

SETUP = "import numpy as np\nX = np.ones((2, 7))\nW = np.ones((3, 2))"
FILES = {
    "lib/make data.py": "import numpy as np\nX = np.ones((2, 5))\nif __name__ == '__main__': X = X[:, :4]\n",
    "lib/helpers.py": "def layer(W, X):\n    return W @ X\n",
    "rows.txt": "1 2 3\n4 5 6\n7 8 9\n",
    "lib/rows.txt": "1 2 3\n4 5 6\n",
    "flip.py": "X = X.T\n",
    "flip.ipynb": notebook("X = X.T"),
    "sized.py": "import sys\nimport numpy as np\nX = np.ones((2 if len(sys.argv) > 1 else 9, 4))\n",
}
# The cells after SETUP. The shape of `out` must be inferred exactly, and each failing cell must be reported.
EXACT_CASES = {
    "timeit line": ["%timeit -n1 -r1 X = W.T", "out = W @ X"],
    "timeit statements": ["%timeit -q -n 1 -r 1 X = W.T; Y = X @ W", "out = W @ X"],
    "timeit loop": ["for _ in range(2):\n    %timeit -n1 -r1 for X in [W]: X.T\n", "out = W @ X"],
    "timeit cell": ["%%timeit -n1 -r1\nX = W.T\nX @ W", "out = W @ X"],
    "timeit setup": ["%%timeit -n1 -r1 X = W.T\nX @ W", "out = W @ X"],
    "timeit error": ["%timeit -n1 -r1 Z = X @ W"],
    "timeit setup error": ["%%timeit -n1 -r1 V = W.T\nV @ X"],
    "time line": ["%time X = X[:, :4]", "out = W @ X"],
    "time result": ["out = %time W @ X"],
    "time cell": ["%%time\nX = X.T", "out = W @ X"],
    "capture": ["%%capture log\nX = X[:, :4]", "out = W @ X"],
    "prun cell": ["%%prun -q\nX = X[:, :4]", "out = W @ X"],
    "foreign cell": ["%%html\nX = X.T", "out = W @ X"],
    "run path": ['%run "lib/make data.py"', "out = W @ X"],
    "run as module": ['%run -n "./lib/make data.py"', "out = W @ X"],
    "run without suffix": ["%run lib/helpers", "out = layer(W, X)"],
    "run automagic": ["run lib/helpers.py", "out = layer(W, X)"],
    "run interactive": ["%run -i flip.py", "out = W @ X"],
    "run notebook": ["%run flip.ipynb", "out = X @ W.T"],
    "run in block": ["if W.ndim == 2:\n    %run ./flip.ipynb", "out = W @ X"],
    "run after cd": ["%cd lib\n%run helpers.py\n%cd ..", "out = layer(W, X)"],
    "data after cd": ["%cd -q lib\nout = W @ np.loadtxt('rows.txt')\n%cd .."],
    "prompts": [">>> for _ in range(1):\n...     X = X[:, :4]\n...\n>>> out = (W @\n...        X)"],
    "indented prompts": ["  >>> Y = X.T\n  >>> out = W @ Y"],
    "IPython prompts": ["In [3]: if W.ndim:\n   ...:     out = W @ X"],
    "prompt in docstring": ['def f():\n    """\n    >>> f()\n    """\n    ...\nout = W @ X'],
    "syntax error": ["def backward(dZ):\n    X = \n    return X", "out = W @ X"],
    "syntax error, then mismatch": ["Z = np.dot(W, X", "out = X @ W"],
}
# These cells change a variable in a way that is not analyzed, after which the last cell is correct.
UNKNOWN_CASES = {
    "run with arguments": ["%run sized.py --rows 2", "out = W @ X"],
    "run variable": ["name = 'flip.ipynb'\n%run $name", "out = X @ W.T"],
    "timeit result": ["W = %timeit -n1 -r1 -o X.T", "out = np.array(W.timings) @ np.ones((1, 4))"],
    "timeit mutation": ["rows = []\n%timeit -n2 -r1 rows.append(1)", "out = np.ones(len(rows)) @ X"],
    "store": ["%load_ext storemagic\nX = X.T\n%store X\nX = X.T\n%store -r X", "out = X @ W.T"],
}


@pytest.fixture(scope="module")
def ipython_outcomes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ipython")
    write(FILES, directory)
    notebooks = json.dumps({name: [SETUP, *cells] for name, cells in (EXACT_CASES | UNKNOWN_CASES).items()})
    script = Path(__file__).with_name("run_in_ipython.py")
    return json.loads(execute_checked(sys.executable, script, directory, input=notebooks, cwd=directory))


def check_notebook(cli, document):
    write(FILES | {"n.ipynb": document})
    return json.loads(cli("check", "n.ipynb", "--output-format", "json").out)


def edit_cells(document, key, values):
    """Return the notebook with `key` set in each code cell."""
    content = json.loads(document)
    for cell, value in zip(content["cells"][1:], values, strict=True):
        cell[key] = value
    return json.dumps(content)


@pytest.mark.parametrize("name", EXACT_CASES)
def test_findings_and_shapes_match_ipython(cli, ipython_outcomes, name):
    failed_cells, expected_shape = ipython_outcomes[name]
    findings = check_notebook(cli, notebook(SETUP, *EXACT_CASES[name]))
    assert [finding["cell"] - 2 for finding in findings] == failed_cells
    assert failed_cells or expected_shape
    if expected_shape:
        rows = json.loads(cli("show", "n.ipynb", "--output-format", "json").out)
        assert [row["shapes"] for row in rows if row["name"] == "out"] == [[expected_shape]]


@pytest.mark.parametrize("name", UNKNOWN_CASES)
def test_unanalyzed_effect_causes_no_finding(cli, ipython_outcomes, name):
    assert ipython_outcomes[name][0] == []
    assert check_notebook(cli, notebook(SETUP, *UNKNOWN_CASES[name])) == []


@pytest.mark.parametrize(
    ("cell", "may_assign"),
    [
        ("W = np.ones((3,", True),
        ("f(a,\nb, (W, c) = 1, (2, 3)", True),
        ("for i, W in range(3)\n    pass", True),
        ("with f() as W", True),
        ("W @= ", True),
        ("W.shape = (", True),
        ("print((W := 1)", True),
        ("def f(:\n    global W", True),
        ("from lib import (a, W", True),
        ("W[0], a[W] = ", False),
        ("Z = W @ ", False),
        ("f(W=W, ", False),
        ("def f(W:\n    W = 1", False),
        ("if W == 1  # W = 2", False),
    ],
)
def test_unparsed_cell_makes_only_its_targets_unknown(cli, cell, may_assign):
    findings = check_notebook(cli, notebook(SETUP, cell, "X @ W"))
    assert [finding["rule"] for finding in findings] == ["unreadable-file"] + [MISMATCH] * (not may_assign)


def test_unparsed_cell_keeps_its_imports_and_ignore_comments(cli):
    cells = (
        "%ls\nimport numpy as np\nf(a,",
        "x = = 1  # shapelint: ignore",
        "np.ones((2, 3)) @ np.ones((2, 3))",
    )
    unparsed, mismatch = check_notebook(cli, notebook(*cells))
    assert (unparsed["cell"], unparsed["line"], unparsed["column"], mismatch["cell"]) == (2, 3, 2, 4)
    assert "never closed" in unparsed["message"]


def test_unparsed_cell_invalidates_the_containers_that_it_uses(cli):
    findings = check_notebook(cli, notebook(SETUP, "layers = [W]", "layers.insert(0, ", "X @ layers[0]"))
    assert [finding["rule"] for finding in findings] == ["unreadable-file"]


@pytest.mark.parametrize(
    ("cell", "next_cell", "expected_cells"),
    [
        ("Z = X @ W\nX = X.T", "W @ X", []),
        ("X = X.T\nZ = W @ X", "W @ X", [4]),
        ("def f():\n    return X @ W\nf()", "W @ X", []),
        ("open('missing')\nX = X.T", "W @ X", []),
        ("print(", "X @ W", [4]),
    ],
)
def test_cell_tagged_raises_exception_stops_at_its_error(cli, cell, next_cell, expected_cells):
    document = edit_cells(
        notebook(SETUP, cell, next_cell), "metadata", [{}, {"tags": ["raises-exception"]}, {}]
    )
    assert [finding["cell"] for finding in check_notebook(cli, document)] == expected_cells


@pytest.mark.parametrize(
    ("execution_counts", "expected_order"),
    [
        ([1, 2, 4, 3], "cells 2, 3, 5, 4"),
        ([9, 2, 4, 3], "cells 3, 5, 4, 2"),
        ([1, 2, None, 3], "cells 2, 3, 5"),
        ([1, 2, 3, 4], None),
        ([2, 1, 3, 4], None),
        ([1, 9, 2, 3], None),
        ([1, 2, 3, None], None),
        ([None] * 4, None),
    ],
)
def test_finding_names_the_cell_order_that_avoids_it(cli, execution_counts, expected_order):
    document = notebook(*SETUP.split("\n", 1), "X = X.T", "Z = W @ X")
    (finding,) = check_notebook(cli, edit_cells(document, "execution_count", execution_counts))
    if expected_order:
        assert f"({expected_order})" in finding["help"]
        assert finding["fix"] is None
    else:
        assert "execution counts" not in finding["help"]


@pytest.mark.parametrize(
    "header",
    [
        "# %%\n%matplotlib inline\n# %% [markdown]\n# Title\n# %%\n",
        "#%% setup\n%%bash\necho 'a\n\n#%%\n",
        '"""Automatically generated by Colab."""\n!pip install numpy\nfiles = !ls\n\n\n',
        "# In[1]:\nif True:\n# In[2]:\n    %cd data\n\n",
    ],
)
def test_script_with_magics_is_checked(found, header):
    write({"bad.py": header + BAD.rstrip(), "good.py": f"{header}{GOOD}%timeit X = W\nW @ X\n"})
    assert found() == [("bad.py", 10, MISMATCH)]


def test_syntax_error_in_a_script_cell_spares_the_other_cells(cli):
    write({"net.py": f"# %%\na = 1\n# %%\nif a:\nb\n# %%\n{BAD}", "plain.py": f"a = 1\n/ 2\n{BAD}"})
    rows = json.loads(cli("check", "--output-format", "json").out)
    assert [(row["path"], row["line"]) for row in rows] == [("net.py", 5), ("net.py", 11), ("plain.py", 2)]
    assert rows[0]["message"].endswith("on line 4")


@pytest.mark.parametrize(
    ("call", "is_reported"),
    [
        ("run_cell_magic('time', '', 'X = X.T\\n')", False),
        ("run_line_magic('time', 'X = X.T')", False),
        ("run_line_magic('run', '-i flip.py')", False),
        ("run_line_magic('timeit', 'X = X.T')", True),
        ("run_line_magic('matplotlib', 'inline')", True),
    ],
)
def test_magic_exported_by_nbconvert_may_assign_variables(found, call, is_reported):
    write(FILES | {"net.py": f"{SETUP}\nget_ipython().{call}\nX @ W.T\n"})
    assert found("net.py") == [("net.py", 5, MISMATCH)] * is_reported
