"""The extension in a real kernel, driven by nbclient."""

import sys

import nbformat
import pytest
from nbclient import NotebookClient

CELLS = {
    "definition": """
import numpy as np
def predict(X, w):
    return X @ w
""",
    "load": "%load_ext shapelint",
    "data": "X, y, w = eval('np.ones((20, 3)), np.ones(20), np.ones((3, 1))')",
    "broadcast": "print('training')\nloss = np.mean((predict(X, w) - y) ** 2)  # <b>",
    "shapes": "%shapes",
    "crash": "predict(X.T, w)",
    "correct": "loss = np.mean((predict(X, w).ravel() - y) ** 2)\nfloat(loss)",
    "unload": "%unload_ext shapelint",
    "unchecked": "loss = np.mean((predict(X, w) - y) ** 2)",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS.values())))
    directory = tmp_path_factory.mktemp("kernel")
    client = NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": str(directory)}})
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv[0] = sys.executable
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(directory))
        client.execute(cleanup_kc=True)
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def test_warning_precedes_the_output_of_its_cell(outputs):
    warning, printed = outputs["broadcast"]
    assert printed.text == "training\n"
    assert "warning[outer-broadcast]" in warning.data["text/plain"]
    assert "In[4]:2:" in warning.data["text/plain"]
    assert "\x1b" not in warning.data["text/plain"] + warning.data["text/html"]
    assert "warning[outer-broadcast]</span>" in warning.data["text/html"]
    assert "# &lt;b&gt;" in warning.data["text/html"]


def test_cell_runs_after_an_error_is_reported(outputs):
    finding, error = outputs["crash"]
    assert "error[matmul-mismatch]" in finding.data["text/plain"]
    assert "return X @ w" in finding.data["text/plain"]
    assert error.ename == "ValueError"


def test_correct_cell_shows_only_its_result(outputs):
    assert [output.data["text/plain"] for output in outputs["correct"]] == ["4.0"]
    assert outputs["load"] == outputs["data"] == []


def test_shapes_magic_shows_the_last_cell(outputs):
    (listing,) = outputs["shapes"]
    assert "print('training')" in listing.data["text/plain"]


def test_unloaded_extension_is_silent(outputs):
    assert outputs["unload"] == outputs["unchecked"] == []
