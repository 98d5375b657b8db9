"""Data files from the command line: the cache, the `read-data` setting, `show` and `annotate`."""

import json
from pathlib import Path

import numpy as np
import pytest
from shell_support import GIT, MISMATCH, execute_checked, notebook, write

from shapelint.project import data_files

PROGRAM = """\
import numpy as np

archive = np.load("train.npz")
X = archive["X"]  # the inputs
Z = X @ np.random.randn(4, 3)
"""
ANNOTATED = PROGRAM.replace("inputs", "inputs  # shape: (9, 4)")
FINDING = [("net.py", 5, MISMATCH)]


def save_inputs(feature_count):
    np.savez("train.npz", X=np.zeros((9, feature_count)))


def get_shapes(cli):
    return {row["name"]: row["shapes"] for row in json.loads(cli("show", "--output-format", "json").out)}


def test_cache_notices_an_added_a_changed_and_a_deleted_file(found):
    write({"net.py": PROGRAM})
    assert found() == []
    save_inputs(5)
    assert found() == FINDING
    save_inputs(4)
    assert found() == []
    save_inputs(6)
    assert found() == FINDING
    Path("train.npz").unlink()
    assert found() == []


def test_unchanged_file_is_not_read_again_after_an_edit(found, monkeypatch):
    write({"net.py": PROGRAM})
    save_inputs(5)
    assert found() == FINDING
    monkeypatch.setattr(data_files, "read_content", None)
    write({"net.py": PROGRAM + "A = np.tanh(Z)\n"})
    assert found() == FINDING


def test_config_values_are_not_written_to_the_cache(found):
    write({"net.py": "import json\njson.load(open('c.json'))['n']", "c.json": '{"n": 1, "token": "hunter2"}'})
    assert found() == []
    assert not any(b"hunter2" in path.read_bytes() for path in Path(".shapelint_cache").iterdir())


def test_flag_and_config_key_turn_reading_off(found):
    write({"net.py": PROGRAM})
    save_inputs(5)
    assert (found(), found("--no-read-data")) == (FINDING, [])
    write({"pyproject.toml": "[tool.shapelint]\nread-data = false\n"})
    assert (found(), found("--read-data")) == ([], FINDING)


def test_show_names_the_missing_file_and_advises_a_comment_that_works(cli):
    program = 'import h5py, numpy as np\nf = h5py.File("train.h5")\nX = np.array(f["X"][:])\nA = np.tanh(X)\n'
    write({"net.py": program})
    rows = json.loads(cli("show", "--output-format", "json").out)
    assert {(row["reason"], row["unlock"]["line"]) for row in rows} == {("train.h5 is missing", 3)}
    write({"net.py": program.replace("[:])", "[:])  # shape: (9, 4)")})
    assert get_shapes(cli)["A"] == [[9, 4]]


def test_annotate_gives_the_same_shapes_without_the_data(cli):
    write({"net.py": PROGRAM})
    save_inputs(4)
    expected = get_shapes(cli)
    outcome = cli("annotate", "--diff")
    assert (outcome.status, Path("net.py").read_text()) == (1, PROGRAM)
    assert '+X = archive["X"]  # the inputs  # shape: (9, 4)' in outcome.out
    assert cli("annotate").status == 0
    assert Path("net.py").read_text() == ANNOTATED
    assert cli("annotate", "--diff").status == 0
    Path("train.npz").unlink()
    assert get_shapes(cli) == expected


def test_annotate_keeps_line_endings_and_handles_notebooks(cli):
    write({"net.py": PROGRAM.replace("\n", "\r\n"), "net.ipynb": notebook(PROGRAM)})
    save_inputs(4)
    cli("annotate")
    assert Path("net.py").read_bytes() == ANNOTATED.replace("\n", "\r\n").encode()
    assert Path("net.ipynb").read_text() == notebook(ANNOTATED)


def test_annotate_comments_the_callers_of_a_shared_loader(cli):
    program = "import numpy as np\ndef load(path):\n    x = np.load(path)\n    return x / 255\n"
    program += "a = load('a.npy')\nb = load(\n    'b.npy'\n)\n"
    write({"net.py": program})
    np.save("a.npy", np.zeros((2, 3)))
    np.save("b.npy", np.zeros((4, 3)))
    cli("annotate")
    expected = program.replace("'a.npy')", "'a.npy')  # shape: (2, 3)").replace("\n)", "\n)  # shape: (4, 3)")
    assert Path("net.py").read_text() == expected


def test_annotate_comments_a_tuple_target(cli):
    program = "import numpy as np\nf = np.load('d.npz')\nX, y = f['X'], f['y']\nerror = X[:, 0] - y\n"
    write({"net.py": program})
    np.savez("d.npz", X=np.zeros((5, 4)), y=np.zeros(5))
    cli("annotate")
    assert Path("net.py").read_text() == program.replace("['y']", "['y']  # shape: (5, 4), (5,)")


@pytest.mark.parametrize("is_tracked", [True, False])
def test_annotate_pins_config_sizes_only_if_git_does_not_track_the_file(cli, is_tracked):
    program = "import json, numpy as np\nW = np.zeros((json.load(open('c.json'))['n'], 2))\n"
    write({"net.py": program, "c.json": '{"n": 3}'})
    execute_checked(*GIT, "init", "-q")
    execute_checked(*GIT, "add", "c.json" if is_tracked else "net.py")
    cli("annotate")
    assert ("# shape: (3, 2)" in Path("net.py").read_text()) != is_tracked


def test_annotate_writes_neither_through_a_link_nor_to_an_imported_file(cli):
    write({"elsewhere/real.py": PROGRAM, "main.py": "from library import Z\nZ.shape", "library.py": PROGRAM})
    Path("net.py").symlink_to("elsewhere/real.py")
    save_inputs(4)
    outcome = cli("annotate", "net.py", "main.py")
    assert outcome.status == 1 and "did not annotate net.py: it is a symbolic link" in outcome.err
    assert Path("elsewhere/real.py").read_text() == Path("library.py").read_text() == PROGRAM
