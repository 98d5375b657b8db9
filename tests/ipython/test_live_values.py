"""What the extension reads from a live IPython shell, and that it changes nothing there."""

import ast
import gc
import logging
import re
import sys
import weakref
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from shapelint.ipython import extension

FIXTURES = Path(__file__).parents[2] / "fixtures"


class Notebook:
    def __init__(self, shell):
        self.shell, self.displayed = shell, []
        shell.display_pub.publish = lambda data: self.displayed.append(data["text/plain"])

    def run_cell(self, code):
        """Return the text that the extension displays for `code`, and whether `code` ran without error."""
        self.displayed.clear()
        result = self.shell.run_cell(code, store_history=True)
        return "".join(self.displayed), result.success

    def list_rules(self, code):
        return re.findall(r"^(?:error|warning)\[(.*?)\]", self.run_cell(code)[0], re.MULTILINE)


@pytest.fixture
def notebook(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    caplog.set_level(logging.DEBUG, "shapelint")
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    shell.showtraceback = lambda *args, **kwargs: None
    notebook = Notebook(shell)
    notebook.run_cell("%load_ext shapelint\nimport numpy as np")
    yield notebook
    assert [record.getMessage() for record in caplog.get_records("call") if record.name == "shapelint"] == []


# Each setup cell defines an expression that evaluates to an array of shape (5, 3).
LIVE_EXPRESSIONS = {
    "array": ("X = np.ones((5, 3))", "X"),
    "int": ("m = 5", "np.ones((m, 3))"),
    "numpy int": ("m = np.int64(5)", "np.ones((m, 3))"),
    "containers": ("data = {'train': [(np.ones((5, 3)), 1)]}", "data['train'][0][0]"),
    "long list": ("data = [np.ones((5, 3))] * 1000", "data[0]"),
    "list of numbers": ("data = [0.5] * 1500", "np.array(data).reshape(100, 5, 3)[0]"),
    "frame": ("import pandas as pd; frame = pd.DataFrame(np.ones((5, 3)))", "frame.values"),
    "imported function": ("from numpy import ones", "ones((5, 3))"),
    "imported method": ("from numpy.random import randn", "randn(5, 3)"),
    "generator": ("rng = np.random.default_rng()", "rng.normal(size=(5, 3))"),
    "global and default": ("def create(n=3): return np.ones((m, n))\nm = 5", "create()"),
    "closure": ("def bind(m): return lambda: np.ones((m, 3))\ncreate = bind(5)", "create()"),
    "decorator": (
        "def flip(f):\n    def call(): return f().T\n    return call\n"
        "@flip\ndef create(): return np.ones((3, 5))",
        "create()",
    ),
    "partial": ("from functools import partial; create = partial(np.ones, (5, 3))", "create()"),
    "namespace": ("import argparse; args = argparse.Namespace(m=5)", "np.ones((args.m, 3))"),
    "inheritance": (
        "class Base:\n    def __init__(self): self.__W = np.ones((3, 5))\n"
        "    def get(self): return self.__W\n"
        "class Layer(Base):\n    @property\n    def weights(self): return super().get().T\nlayer = Layer()",
        "layer.weights",
    ),
    "new instance": (
        "class Layer:\n    def __init__(self, m): self.m = m\n"
        "    def __call__(self): return self.create(self.m)\n"
        "    @staticmethod\n    def create(m): return np.ones((m, 3))",
        "Layer(5)()",
    ),
    "library base": (
        "import json\nclass Model(json.JSONDecoder):\n    def get(self): return self.W\n"
        "model = Model(); model.W = np.ones((5, 3))",
        "model.get()",
    ),
    "slots": ("class Layer: __slots__ = ('W', 'b')\nlayer = Layer(); layer.W = np.ones((5, 3))", "layer.W"),
    "dataclass": (
        "from dataclasses import dataclass\n@dataclass\nclass Config:\n    m: int = 2\n    n: int = 3",
        "np.ones((Config(5).m, Config().n))",
    ),
    "named tuple": (
        "from collections import namedtuple; size = namedtuple('Size', 'm n')(5, 3)",
        "np.ones((size.m, size[1]))",
    ),
    "timed": ("X = np.ones((5, 3))", "%time X"),
}


@pytest.mark.parametrize(("setup", "expression"), LIVE_EXPRESSIONS.values(), ids=LIVE_EXPRESSIONS)
def test_live_value_reveals_a_mismatch(notebook, setup, expression):
    assert notebook.run_cell(setup) == ("", True)
    assert notebook.run_cell(f"Z = {expression} @ np.ones((3, 2))") == ("", True)
    assert notebook.list_rules(f"Z = {expression} @ np.ones((4, 2))") == ["matmul-mismatch"]


@pytest.mark.parametrize(
    "cell",
    [
        "X = X.T\nX @ np.ones(5)",
        "alias.append(X.T)\nlayers[-1] @ np.ones(5)",
        "if 'm' not in globals():\n    m = 4\nX.T @ np.ones(m)",
        "def multiply():\n    return X @ np.ones(4)",
        "own @ np.ones(4)",
        "X @ np.ones(4)  # shapelint: ignore[matmul-mismatch]",
        "X @ (",
    ],
)
def test_cell_without_a_reportable_bug_is_silent(notebook, cell):
    notebook.run_cell(
        "X, m = np.ones((5, 3)), 5\nalias = layers = [X]\nown = X.view(type('T', (np.ndarray,), {}))"
    )
    assert notebook.run_cell(cell)[0] == ""


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("networks/*.py")), ids=lambda path: path.stem)
def test_correct_network_is_silent_with_one_statement_per_cell(notebook, path):
    for statement in ast.parse(path.read_text()).body:
        assert notebook.run_cell(ast.unparse(statement)) == ("", True)


def test_project_function_is_followed_only_while_its_file_is_unchanged(notebook):
    source = "import numpy as np\nSIZE = 9\ndef create():\n    return np.ones(SIZE)\n"
    Path("live_layers.py").write_text(source)
    notebook.run_cell("import live_layers\nlive_layers.SIZE = 3")
    del sys.modules["live_layers"]
    assert notebook.run_cell("live_layers.create() @ np.ones(3)") == ("", True)
    assert notebook.list_rules("live_layers.create() @ np.ones(4)") == ["matmul-mismatch"]
    Path("live_layers.py").write_text(source.replace("(SIZE)", "(SIZE + 1)"))
    assert notebook.run_cell("live_layers.create() @ np.ones(3)") == ("", True)


def test_no_user_hook_is_triggered(notebook):
    notebook.run_cell("""
calls = []
def record(*args):
    calls.append(args[1:])
    raise AttributeError
class Meta(type):
    __getattr__ = __getattribute__ = __eq__ = __instancecheck__ = record
    __hash__ = type.__hash__
class Proxy(metaclass=Meta):
    __getattr__ = __getattribute__ = __len__ = __iter__ = __eq__ = __bool__ = __call__ = record
    __class__ = __dict__ = shape = property(record)
class Mapping(dict):
    items = keys = __len__ = __iter__ = __getitem__ = record
class Tensor(np.ndarray):
    shape = dtype = property(record)
values = [Proxy(), Proxy, Mapping(), np.ones(3).view(Tensor)]
calls.clear()
""")
    assert notebook.run_cell("first = values[:1]\nif len(calls):\n    values[0].shape") == ("", True)
    assert notebook.shell.user_ns["calls"] == []


def test_no_array_is_kept_alive(notebook):
    notebook.run_cell("class Model: pass\nmodel = Model(); model.W = np.ones((5, 3)); model.me = model")
    reference = weakref.ref(notebook.shell.user_ns["model"].W)
    gc.disable()
    try:
        assert notebook.list_rules("loss = np.mean((model.W @ np.ones((3, 1)) - np.ones(5)) ** 2)")
        notebook.run_cell("del model.W")
        assert reference() is None
    finally:
        gc.enable()


def test_internal_error_does_not_reach_the_cell(notebook, monkeypatch, caplog, capsys):
    monkeypatch.setattr(extension, "check_cell", lambda *args: 1 / 0)
    assert notebook.run_cell("print(1)") == ("", True)
    assert tuple(capsys.readouterr()) == ("1\n", "")
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_configuration_applies_and_its_error_is_shown_once(notebook):
    Path("pyproject.toml").write_text("[tool.shapelint]\nignore = ['matmul-mismatch']")
    assert notebook.run_cell("np.ones(3) @ np.ones(4)") == ("", False)
    Path("pyproject.toml").write_text("[tool.shapelint]\nselekt = []")
    assert "did you mean `select`" in notebook.run_cell("x = 1")[0]
    assert notebook.run_cell("x = 1") == ("", True)


def test_shapes_magic_shows_shapes_and_the_model_without_running_code(notebook):
    assert notebook.run_cell("%shapes") == ("", False)
    notebook.run_cell("X, W1, b1 = np.ones((7, 2)), np.random.randn(2, 3), np.zeros(3)")
    notebook.run_cell("H = np.tanh(X @ W1 + b1)")
    listing = notebook.run_cell("%shapes")[0]
    assert re.search(r"H: .*\(7, 3\)", listing) and "9 parameters" in listing
    assert notebook.run_cell("%shapes")[0] == listing
    assert re.search(r"G: .*\(3, 7\)", notebook.run_cell("%shapes G = H.T")[0])
    assert re.search(r"G: .*\(7,\)", notebook.run_cell("%%shapes\nG = H[:, 0]")[0])
    assert re.search(r"result: .*\(3, 3\)", notebook.run_cell("%shapes H.T @ H")[0])
    assert "G" not in notebook.shell.user_ns
