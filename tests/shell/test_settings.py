import os
from pathlib import Path

import pytest
from shell_support import BAD, BAD_CALLER, GOOD, LIBRARY, MISMATCH, notebook, write

from shapelint.project.config import Configuration
from shapelint.project.discovery import discover_entries
from shapelint.rules.catalogue import OPTIONAL_RULES


def format_table(text):
    return f"[tool.shapelint]\n{text}\n"


def discover_paths(*paths, **options):
    return [os.path.relpath(entry.path) for entry in discover_entries(paths, Configuration(), **options)]


def test_the_nearest_table_wins(found):
    write(dict.fromkeys(("a.py", "own/b.py", "plain/c.py"), BAD))
    write(
        {"pyproject.toml": format_table(f'ignore = ["{MISMATCH}"]'), "own/pyproject.toml": format_table("")}
    )
    write({"plain/pyproject.toml": "[project]\nname = 'x'\n"})
    assert [path for path, *_ in found()] == ["own/b.py"]
    assert len(found("--isolated")) == len(found("--select", MISMATCH)) == 3
    assert found("--config", "pyproject.toml") == []


def test_select_keeps_unreadable_files(found):
    write({"a.py": BAD, "b.py": "("})
    assert found("--select", "unused-ignore") == [("b.py", 1, "unreadable-file")]
    assert found("--ignore", "unreadable-file") == [("a.py", 5, MISMATCH)]


def test_opt_in_rules_reach_the_analysis_only_when_selected():
    write({"a.py": GOOD, "all/b.py": GOOD, "all/pyproject.toml": format_table('select = ["ALL"]')})
    assert [set(entry.optional_rules) for entry in discover_entries(["."], Configuration())] == [
        set(),
        OPTIONAL_RULES,
    ]


@pytest.mark.parametrize(
    "setting", ['exclude = ["main.py"]', f'per-file-ignores = {{"l*.py" = ["{MISMATCH}"]}}']
)
def test_settings_apply_to_the_file_of_the_finding(found, setting):
    write(
        {"lib.py": LIBRARY, "main.py": BAD_CALLER, "other.py": BAD, "pyproject.toml": format_table(setting)}
    )
    assert found() == [("other.py", 5, MISMATCH)]


def test_flags_match_the_keys(found):
    write(dict.fromkeys(("a.py", "b.py", "old/c.py"), BAD))
    assert found("--exclude", "./old", "--per-file-ignores", f"a.py:{MISMATCH}") == [("b.py", 5, MISMATCH)]


def test_import_roots(found):
    write({"vendor/deep/lib.py": LIBRARY, "main.py": BAD_CALLER})
    assert found() == []
    assert found("--import-roots", "vendor/deep") == [("main.py", 4, MISMATCH)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_table("exlude = []"), "unknown key `exlude`; did you mean `exclude`?"),
        (format_table('ignore = ["matmul_mismatch"]'), "did you mean `matmul-mismatch`?"),
        (format_table('select = "ALL"'), "select: expected a list of strings"),
        (format_table("per-file-ignores = []"), "expected a table"),
        (format_table("min-coverage = true"), "expected a number"),
        (format_table('exclude = ["!"]'), "exclude: "),
        (format_table("exclude = ["), "cannot read the configuration"),
        (format_table("# é").encode("latin-1"), "cannot read the configuration"),
        ("tool.shapelint = 3", "must be a table"),
    ],
)
def test_bad_configuration(cli, text, message):
    write({"pyproject.toml": text, "a.py": GOOD})
    status, out, err = cli("check")
    assert (status, out) == (2, "")
    assert message in err
    assert "pyproject.toml" in err


def test_configuration_with_a_bom_and_crlf(found):
    write(
        {"pyproject.toml": "\ufeff" + format_table('exclude = ["a.py"]').replace("\n", "\r\n"), "a.py": BAD}
    )
    assert found() == []


def test_discovery_skips_environments_and_ignored_files():
    kept = ["N.IPYNB", "a.py", "logs/keep.py", "m.ipynb", "sub/generated_by_hand.py", "ünï code/b.py"]
    skipped = [
        "env/x.py",
        "conda/x.py",
        ".ipynb_checkpoints/n.ipynb",
        "build/x.py",
        "logs/x.py",
        "generated.py",
    ]
    write(
        dict.fromkeys(
            [*kept, *skipped, "._a.py", "notes.txt", "env/pyvenv.cfg", "conda/conda-meta/history"], ""
        )
    )
    write(
        {".gitignore": "build/\r\nlogs/*\n!logs/keep.py\n!\ngenerated*\n", "sub/.gitignore": "!*_by_hand.py"}
    )
    Path("sub/loop").symlink_to("..")
    Path("self.py").symlink_to("self.py")
    assert discover_paths(".") == kept


def test_parent_gitignore_applies_unless_it_ignores_the_named_directory():
    write(dict.fromkeys((".git/HEAD", "src/a.py", "src/a_pb2.py", "out/b.py"), ""))
    write({".gitignore": "*_pb2.py\nout/\n"})
    assert discover_paths("src", "out") == ["out/b.py", "src/a.py"]


def test_named_paths_bypass_excludes_unless_forced():
    write({"pyproject.toml": format_table('exclude = ["old"]'), "old/a.py": "", "old/n.ipynb": notebook()})
    assert discover_paths(".") == discover_paths("old/a.py", "old", force_exclude=True) == []
    assert discover_paths("old/a.py") == ["old/a.py"]
    assert discover_paths("old", "old/a.py") == ["old/a.py", "old/n.ipynb"]


def test_a_package_is_importable_from_inside_itself(found, monkeypatch):
    write({"pkg/__init__.py": "", "pkg/lib.py": LIBRARY, "pkg/main.py": BAD_CALLER.replace("lib", "pkg.lib")})
    monkeypatch.chdir("pkg")
    assert found() == [("main.py", 4, MISMATCH)]


@pytest.mark.parametrize("path", ["main.py", "."])
def test_a_crash_on_import_is_found_though_nothing_uses_its_result(found, path):
    library = "import numpy as np\ndef helper():\n    pass\nunused = np.ones((3, 2)) @ np.ones((3, 2))\n"
    write({"lib.py": library, "main.py": "from lib import helper\nhelper()\n"})
    assert found(path) == [("lib.py", 4, MISMATCH)]
