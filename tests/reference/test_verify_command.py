"""`shapelint verify`, with the real engine."""

import pickle
import zlib
from pathlib import Path

import nbformat
import numpy as np
import pytest

from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.reference.run_comparison import matches_shape

FIXTURES = Path(__file__).parents[2] / "fixtures"
CORRECT = sorted([*FIXTURES.glob("*networks/*.py"), *FIXTURES.glob("worked_example/*.py")])
BROKEN = FIXTURES / "broken" / "swapped_weights.py"
JSON = ("--output-format", "json")
GOOD = "import numpy as np\nW = np.zeros((3, 2))\nX = np.ones((2, 7))\nZ = W @ X\n"
BAD = GOOD.replace("W @", "W.T @")
# Loads a format whose shapes the analysis cannot read.
READER = """import pickle, zlib
import numpy as np
def read(name):
    return pickle.loads(zlib.decompress(open(name, "rb").read()))
"""


def write_source(source, name="net.py"):
    Path(name).write_text(source, encoding="utf-8")
    return name


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: path.stem)
def test_a_correct_fixture_verifies(cli, path):
    outcome = cli("verify", path, *JSON)
    assert (outcome.status, outcome.json["contradicted"]) == (0, 0), outcome.out
    skipped = [row for row in outcome.select_rows("not-checked") if "another library" not in row["detail"]]
    assert outcome.json["confirmed"] > 20 + 9 * len(skipped)
    if path.stem in ("batch", "single", "mlp_columns", "mlp_rows"):
        roles = {
            row["subject"].split()[0] for row in outcome.select_rows("confirmed") if row["kind"] == "layer"
        }
        assert roles >= {"W", "b", "Z", "A", "dZ", "dA", "dW"}


@pytest.mark.parametrize(
    "path", [path for path in CORRECT if path.parent.name != "jax_networks"], ids=lambda path: path.stem
)
def test_a_correct_fixture_runs_as_inferred(cli, path):
    outcome = cli("verify", "--run", path, *JSON)
    assert (outcome.status, outcome.json["run"]["ending"]) == (0, "finished"), outcome.out
    assert outcome.json["confirmed"] > 10 + 3 * outcome.json["not_checked"]


@pytest.mark.parametrize("mode", [(), ("--run",)])
def test_faulty_shape_function_is_detected(cli, monkeypatch, mode):
    shape_function = SHAPE_FUNCTIONS["numpy.tanh"]
    original_function = shape_function.function

    def transpose_result(*args, **kwargs):
        result = original_function(*args, **kwargs)
        result.shape = result.shape[::-1]
        return result

    name = write_source(GOOD + "A = np.tanh(Z)\n")
    assert cli("verify", *mode, name).status == 0
    monkeypatch.setattr(shape_function, "function", transpose_result)
    outcome = cli("verify", *mode, name, *JSON)
    assert outcome.status == 1
    assert {row["line"] for row in outcome.select_rows("inferred-wrongly")} == {5}
    assert outcome.json["breaks_law"] == 0
    assert "shapelint inferred wrongly\n --> net.py:5:" in cli("verify", *mode, name).out


@pytest.mark.parametrize("mode", [(), ("--run",)])
def test_a_crash_finding_really_raises(cli, mode):
    outcome = cli("verify", *mode, BROKEN, *JSON)
    assert (outcome.status, outcome.json["inferred_wrongly"]) == (1, 0)
    assert (16, "matmul-mismatch") in [
        (row["line"], row["rule"]) for row in outcome.select_rows("breaks-law")
    ]
    assert "your code breaks a law [matmul-mismatch]" in cli("verify", *mode, BROKEN).out


LAYER = """import numpy as np
class Layer:
    def forward(self, x):
        N, C, H, W = x.shape
        self.shape = x.shape
        return {}
    def backward(self, dout):
        N, C, H, W = self.shape
        return {}
layer = Layer()
layer.backward(layer.forward(np.ones((2, 3, 4, 4))))
"""


@pytest.mark.parametrize(
    ("forward", "backward", "expected_rule", "expected_detail"),
    [
        (
            "x.reshape(N, C * H * H)",
            "dout.reshape(N, C, H, W)",
            "component-mismatch",
            "NumPy raises ValueError",
        ),
        ("x.reshape(N, -1)", "dout.reshape(N, C, W, H)", "gradient-shape", "NumPy gives these shapes"),
    ],
)
def test_counterexample_is_replayed(cli, forward, backward, expected_rule, expected_detail):
    outcome = cli("verify", write_source(LAYER.format(forward, backward)), *JSON)
    (row,) = outcome.select_rows("breaks-law")
    assert (outcome.status, row["rule"]) == (1, expected_rule)
    assert expected_detail in row["detail"]
    assert row["sizes"]["x.shape[2]"] != row["sizes"]["x.shape[3]"]


def test_jax_semantics_are_not_wrong_inferences(cli):
    script = write_source("""import jax.numpy as jnp
from einops import rearrange
x = jnp.ones((3, 1))
x += jnp.ones((3, 4))
row = x[7]
y = rearrange(x.at[0].set(row), "a (b c) -> c a b", b=2)
""")
    assert cli("verify", script).status == 0
    outcome = cli("verify", "--run", script, *JSON)
    assert [row["detail"] for row in outcome.select_rows("confirmed")] == [
        "(3, 1)",
        "(3, 4)",
        "(4,)",
        "(2, 3, 2)",
    ]


def test_an_ignored_finding_does_not_fail(cli):
    assert cli("verify", write_source(BAD)).status == 1
    assert cli("verify", "net.py", "--ignore", "matmul-mismatch").status == 0
    assert cli("verify", write_source(BAD.rstrip() + "  # shapelint: ignore\n")).status == 0


def test_code_that_only_resembles_a_layer_is_not_contradicted(cli):
    source = (
        "import numpy as np\nX, W = np.ones((7, 3)), np.random.randn(3, 5)\nZ = X @ W + np.zeros((7, 1))\n"
    )
    assert cli("check", write_source(source)).status == cli("verify", "net.py").status == 0


def test_the_code_is_not_run(cli, tmp_path):
    write_source("open('imported', 'w')\n", "helper.py")
    write_source(f"import helper\nopen('ran', 'w')\n{GOOD}np.save('saved', Z)\nZ.tofile('dumped')\n")
    assert cli("verify").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["helper.py", "net.py"]


def test_huge_sizes_are_verified(cli):
    source = GOOD.replace("3, 2", "10**6, 10**7").replace("2, 7", "10**7, 10**5")
    outcome = cli("verify", write_source(source), *JSON)
    assert outcome.status == 0
    assert outcome.json["confirmed"] >= 3 and outcome.json["not_checked"] == 0


@pytest.mark.parametrize("mode", [(), ("--run",)])
def test_program_without_arrays_passes(cli, mode):
    outcome = cli("verify", *mode, write_source("x = 1\n"))
    assert outcome.status == 0
    assert "Nothing to verify" in outcome.out


def test_workers_give_the_same_result(cli):
    assert cli("verify", FIXTURES, "-j", "2", *JSON) == cli("verify", FIXTURES, "-j", "1", *JSON)


def test_an_unreadable_file_is_named_and_the_rest_are_verified(cli):
    outcome = cli("verify", write_source(GOOD), write_source("def (", "bad.py"), "missing.py", *JSON)
    assert outcome.status == 2
    assert outcome.json["confirmed"] > 0
    assert "bad.py was not verified" in outcome.err and "missing.py was not verified" in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        "--run missing.py",
        "--run .",
        "--run n.ipynb",
        "--run net.py --timeout 0",
        "--run net.py --timeout nan",
        "--timeout 5",
        "--write-shapes",
        "-o net.py",
        "-o NET.PY",
    ],
)
def test_invalid_arguments_are_a_usage_error(cli, arguments):
    write_source(GOOD)
    outcome = cli("verify", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("shapelint: ") and "internal error" not in outcome.err


def test_text_is_escaped(cli):
    outcome = cli("verify", "-v", write_source(BAD.rstrip() + "  # \x1b[2J\n", "a\x1b[31m.py"))
    assert "\x1b" not in outcome.out and "a\\x1b[31m.py" in outcome.out and "\\x1b[2J" in outcome.out
    assert "\x1b" not in cli("verify", "--run", write_source("raise KeyError('\\x1b[2J')")).out


def test_the_help_says_that_run_executes(cli):
    assert "EXECUTE this script" in cli("verify", "--help").out


def save_pickle(name, value):
    Path(name).write_bytes(zlib.compress(pickle.dumps(value)))


def list_comments(name):
    return [line.strip() for line in Path(name).read_text().splitlines() if "# shape" in line]


def test_written_comment_reveals_a_finding(cli):
    save_pickle("X.z", np.zeros((5, 4)))
    source = READER + "X = read('X.z')\nS = X.T\nT = S + np.ones((4, 6))\n"
    assert cli("check", write_source(source)).status == 0
    outcome = cli("verify", "--run", "net.py", *JSON)
    assert [(row["name"], row["comment"]) for row in outcome.json["suggestions"]] == [
        ("X", "# shape: (5, 4)")
    ]
    assert [row["line"] for row in outcome.select_rows("breaks-law")] == [7]
    assert Path("net.py").read_text() == source
    assert "Added 1 shape comment." in cli("verify", "--run", "net.py", "--write-shapes").out
    assert Path("net.py").read_text() == source.replace("z')", "z')  # shape: (5, 4)")
    assert cli("check", "net.py").status == 1


def test_comments_go_where_data_is_loaded(cli):
    save_pickle("data.z", (np.zeros((5, 4)), "name", np.zeros(5)))
    for row_count in (2, 3):
        save_pickle(f"{row_count}.z", np.zeros((row_count, 4)))
    script = write_source(f"""{READER}
X, title, y = read("data.z")
y = y.reshape(1, -1)
positive = X[X[:, 0] > 0]
W = np.zeros((X.shape[1], 3))
def load_split(name):
    data = read(name)
    return data / 255
train = load_split("3.z")
test = load_split("2.z")
for name in "23":
    batch = read(name + ".z")
    Z = batch @ W
""")
    assert cli("verify", "--run", script, "--write-shapes").status == 0
    assert list_comments(script) == [
        'X, title, y = read("data.z")  # shape: (5, 4), _, (5,)',
        'train = load_split("3.z")  # shape: (3, 4)',
        'test = load_split("2.z")  # shape: (2, 4)',
        'batch = read(name + ".z")  # shape: (?, 4)',
    ]
    outcome = cli("verify", "--run", script, *JSON)
    assert (outcome.status, outcome.json["suggestions"]) == (0, [])
    assert {row["subject"] for row in outcome.select_rows("not-checked")} <= {"data"}


def test_file_that_changes_during_the_run_is_not_written(cli):
    save_pickle("X.z", np.zeros((5, 4)))
    script = write_source(READER + "X = read('X.z')\nopen(__file__, 'w').write('edited = 1')\n")
    outcome = cli("verify", "--run", script, "--write-shapes")
    assert (outcome.status, Path(script).read_text()) == (2, "edited = 1")
    assert "did not write net.py: it changed during the run" in outcome.err


def test_notebook_runs_in_its_directory_and_gets_comments(cli):
    Path("lab").mkdir()
    save_pickle("lab/X.z", np.zeros((5, 4)))
    notebook = nbformat.v4.new_notebook(
        cells=[
            nbformat.v4.new_markdown_cell("# Title"),
            nbformat.v4.new_code_cell("%matplotlib inline\n" + READER),
            nbformat.v4.new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]}),
            nbformat.v4.new_code_cell("%%time\nX = read('X.z')\nW = np.zeros((3, 2))"),
            nbformat.v4.new_code_cell("W @ W"),
        ]
    )
    nbformat.write(notebook, "lab/n.ipynb")
    outcome = cli("verify", "--run", "lab/n.ipynb", "--write-shapes", *JSON)
    assert [(row["cell"], row["line"]) for row in outcome.select_rows("confirmed")] == [(4, 3)]
    assert [(row["cell"], row["rule"]) for row in outcome.select_rows("breaks-law")] == [
        (5, "matmul-mismatch")
    ]
    notebook.cells[3].source = notebook.cells[3].source.replace("z')", "z')  # shape: (5, 4)")
    assert nbformat.read("lab/n.ipynb", 4) == notebook


def test_violated_annotation_is_not_a_wrong_inference(cli):
    save_pickle("X.z", np.zeros((5, 4)))
    outcome = cli(
        "verify", "--run", write_source(READER + "X = read('X.z')  # shape: (m, 3)\nS = X.T\n"), *JSON
    )
    assert [row["line"] for row in outcome.select_rows("breaks-law")] == [5]
    assert (outcome.status, outcome.json["inferred_wrongly"]) == (1, 0)


def test_shapes_from_an_imported_files_top_level_are_expected(cli):
    write_source(
        "import numpy as np\ndef double(x):\n    y = x * 2\n    return y\nunused = double(np.ones(3))\n",
        "lib.py",
    )
    script = write_source("from lib import double, np\nz = double(np.ones((4, 2)))\n")
    outcome = cli("verify", "--run", script, "--output-format", "json")
    assert {row["detail"] for row in outcome.select_rows("confirmed")} == {"(3,)", "(4, 2)"}
    assert outcome.status == 0


@pytest.mark.parametrize(
    ("statement", "is_contradiction"),
    [
        ("float(cost)", True),
        ("print('%f' % cost)", True),
        ("print(f'{cost:.2f}')", True),
        ("np.zeros(3)[0] = cost", True),
        ("float([cost])", False),
    ],
)
def test_refused_scalar_conversion_is_a_shape_crash(cli, statement, is_contradiction):
    script = write_source(f"import numpy as np\ncost = eval('np.ones((1, 1))')\n{statement}\n")
    outcome = cli("verify", "--run", script, *JSON)
    assert outcome.json["run"]["ending"] == "failed"
    assert [row["line"] for row in outcome.select_rows("breaks-law")] == [3] * is_contradiction


def test_arguments_reach_the_script(cli):
    outcome = cli("verify", "--run", write_source("import sys\nprint(sys.argv[1:])"), "--", "-v", "x y")
    assert outcome.err == "['-v', 'x y']\n"


@pytest.mark.parametrize(
    ("inferred", "matching_shape", "mismatching_shape"),
    [
        ((3, "m"), (3, 9), (4, 9)),
        (("m", "m"), (2, 2), (2, 3)),
        ((None, None), (2, 3), (2,)),
        ((2, "...", 3), (2, 3), (2,)),
        (("...", 3), (5, 4, 3), (3, 4)),
    ],
)
def test_symbolic_shape_matches_only_its_instances(inferred, matching_shape, mismatching_shape):
    assert matches_shape(inferred, matching_shape)
    assert not matches_shape(inferred, mismatching_shape)
