import json
from pathlib import Path

import pytest
from shell_support import BAD, BAD_CALLER, GOOD, LIBRARY, MISMATCH, notebook, write

UNUSED = "unused-ignore"


@pytest.mark.parametrize(
    ("comment", "rules"),
    [
        (f"# shapelint: ignore[{MISMATCH}]", []),
        ("#shapelint:ignore", []),
        ("# shapelint: ignore because it is a demonstration", []),
        (f"# noqa: E501  # shapelint: ignore [ {MISMATCH}, ] on purpose", []),
        (f"# shapelint: ignore[{MISMATCH}, unreadable-file]", [UNUSED]),
        ("# shapelint: ignore[matmul-mismach]", [MISMATCH, UNUSED]),
        (f"# shapelint: ignore[{MISMATCH}", [MISMATCH, UNUSED]),
        ("# shapelint: ignore=unreadable-file", [MISMATCH, UNUSED]),
        ("# shapelint: ignore[]", [MISMATCH, UNUSED]),
        ("# shapelint: ignored", [MISMATCH, UNUSED]),
        ("; text = '# shapelint: ignore'", [MISMATCH]),
        ("# ask shapelint: ignore it?", [MISMATCH]),
    ],
)
def test_ignore_comment_syntax(found, comment, rules):
    write({"a.py": BAD.replace("W @ X", f"W @ X  {comment}")})
    assert [rule for *_, rule in found()] == rules


def test_comment_applies_on_any_line_of_span(found):
    write({"a.py": BAD.replace("W @ X", "np.dot(\n    W,\n    X,  # shapelint: ignore\n)")})
    assert found() == []


def test_comment_covers_only_its_own_cell(found):
    write({"n.ipynb": notebook(BAD, "\n\n\n\nx = 1  # shapelint: ignore")})
    assert found() == [("n.ipynb", 5, MISMATCH), ("n.ipynb", 5, UNUSED)]


def test_file_level_comment_in_an_imported_file(found):
    write({"lib.py": f"# shapelint: ignore-file[{MISMATCH}]\n{LIBRARY}", "main.py": BAD_CALLER})
    assert found() == found("main.py") == []


def test_unused_comment_is_a_note(cli, found):
    write({"a.py": GOOD + f"x = 1  # shapelint: ignore[{MISMATCH}]\n"})
    assert found() == [("a.py", 6, UNUSED)]
    assert cli("check").status == 0
    assert found("--ignore", MISMATCH) == found("--ignore", UNUSED) == []


def test_baseline_survives_moved_lines_and_shows_new_findings(cli, found):
    write({"a.py": BAD, "pyproject.toml": "[tool.shapelint]\nbaseline = 'accepted.json'"})
    assert cli("check", "--update-baseline").status == 0
    assert json.loads(Path("accepted.json").read_text())["version"] == 1
    moved = "\n\n" + BAD.replace("Z = W @ X", "def f():\n    return W@X  # moved")
    write({"a.py": moved})
    assert found() == []
    assert "The baseline hides 1 finding." in cli("check").out
    write({"a.py": moved + "def g():\n    return W @ X\n"})
    assert found() == [("a.py", 10, MISMATCH)]


def test_baseline_applies_from_another_directory_and_after_partial_update(cli, found, monkeypatch):
    write({"a.py": BAD, "sub/b.py": BAD, "c.py": BAD})
    cli("check", "--baseline", "accepted.json", "--update-baseline")
    write({"a.py": GOOD})
    Path("c.py").unlink()
    cli("check", "a.py", "--baseline", "accepted.json", "--update-baseline")
    assert [row["path"] for row in json.loads(Path("accepted.json").read_text())["findings"]] == ["sub/b.py"]
    monkeypatch.chdir("sub")
    assert found("--baseline", "../accepted.json") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"version": 2}', "format version 2"), ("[]", "not a shapelint baseline"), ("<<<<", "not a shapelint")],
)
def test_invalid_baseline_is_neither_used_nor_overwritten(cli, content, message):
    write({"a.py": BAD, "other.json": content})
    for extra in ([], ["--update-baseline"]):
        status, _, err = cli("check", "--baseline", "other.json", *extra)
        assert status == 2
        assert message in err
    assert Path("other.json").read_text() == content
