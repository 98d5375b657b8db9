"""Discovery compared with `git ls-files`, the hook's command, and report paths inside a repository."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
import yaml
from shell_support import BAD, GIT, GOOD, MISMATCH, REPOSITORY, execute_checked, notebook, write

from shapelint.project.config import Configuration
from shapelint.project.discovery import discover_entries

DIRECTORIES = ["", "a/", "a/b/", "a/b/a/", "b/", "é c/", "d.py/"]
FILES = [directory + name for directory in DIRECTORIES for name in ("x.py", "y.ipynb", "#z.py")]
PATTERNS = [
    *("*", "**", "*/", "*.py", "a", "a/", "/a", "b/", "a/*", "a/**", "a/**/", "**/b", "a/**/x.py", "/x.py"),
    *("b/*.py", "[xy].*", "?.py", "\\#z.py", "#z.py", "é c", "x.py ", "d.py/", "*/*/"),
]


@pytest.fixture(autouse=True)
def isolate_git_configuration(in_empty_project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("XDG_CONFIG_HOME", os.getcwd())


def run_git(*arguments):
    return execute_checked(*GIT, *arguments)


def list_git_sources(*arguments):
    output = run_git("ls-files", "-z", "--cached", "--others", "--exclude-standard", *arguments)
    return sorted(name for name in output.split("\0") if name.endswith((".py", ".ipynb")))


def discover_paths(*paths, **options):
    return [os.path.relpath(entry.path) for entry in discover_entries(paths, Configuration(), **options)]


@pytest.mark.parametrize("seed", range(40))
def test_discovery_matches_git_ls_files(seed, monkeypatch):
    generator = random.Random(seed)

    def generate_patterns():
        lines = generator.sample(PATTERNS, generator.randint(1, 5))
        return "\n".join(generator.choice(["", "!"]) + line for line in lines)

    write(dict.fromkeys(FILES, "") | {".gitignore": generate_patterns(), "a/.gitignore": generate_patterns()})
    run_git("init")
    expected = list_git_sources()
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert discover_paths(".") == expected
    tracked = sorted(generator.sample(FILES, 4))
    run_git("add", "--force", *tracked)
    write({".git/info/exclude": generate_patterns()})
    assert discover_paths(".") == list_git_sources()
    assert discover_paths(".", tracked_only=True) == tracked


def test_allowlist_gitignore_keeps_subdirectories(found):
    write({".gitignore": "*\n!*/\n!*.py\n", "src/deep/net.py": BAD, "src/n.ipynb": notebook(BAD)})
    assert found() == [("src/deep/net.py", 5, MISMATCH)]
    run_git("init")
    assert found() == found("src") == [("src/deep/net.py", 5, MISMATCH)]


def test_named_directory_is_checked_even_if_ignored(monkeypatch):
    write(dict.fromkeys(("[s]rc/a.py", "[s]rc/a_pb2.py", "src/c.py", "out/deep/b.py"), ""))
    write({".gitignore": "*_pb2.py\nout/\n"})
    run_git("init")
    assert discover_paths("[s]rc", "out/deep") == ["[s]rc/a.py", "out/deep/b.py"]
    monkeypatch.chdir("[s]rc")
    assert discover_paths(".") == ["a.py"]


def test_nested_repository_uses_its_own_index(monkeypatch):
    write(dict.fromkeys(("a.py", "deleted.py", "sub/b.py", "sub/c.py", ".virtual_documents/n.ipynb"), ""))
    write({"sub/.gitignore": "*.py"})
    run_git("init")
    run_git("add", "deleted.py")
    Path("deleted.py").unlink()
    run_git("init", "sub")
    run_git("-C", "sub", "add", "--force", "b.py")
    monkeypatch.setenv("GIT_INDEX_FILE", os.path.abspath(".git/index"))  # as in a hook
    assert discover_paths(".") == ["a.py", "sub/b.py"]


def test_discovery_does_not_run_the_configured_file_system_monitor():
    write({"a.py": ""})
    run_git("init")
    run_git("add", ".")
    run_git("config", "core.fsmonitor", "touch monitor_ran")
    assert discover_paths(".") == ["a.py"]
    assert not Path("monitor_ran").exists()


def test_hook_command_skips_untracked_files(cli):
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    arguments = hook["entry"].split()[1:]
    write({"net.py": GOOD, "scratch.py": BAD})
    run_git("init")
    run_git("add", "net.py")
    assert cli(*arguments).status == 0
    run_git("add", "scratch.py")
    assert cli(*arguments).status == 1


@pytest.mark.parametrize("output_format", ["github", "gitlab", "sarif"])
def test_report_is_identical_from_any_working_directory(cli, monkeypatch, tmp_path, output_format):
    write({"repo/src/net.py": BAD})
    run_git("init", "repo")

    def render_from(directory):
        monkeypatch.chdir(tmp_path / directory)
        return cli("check", str(tmp_path / "repo/src"), "--no-cache", "--output-format", output_format).out

    expected = render_from("repo")
    assert "src/net.py" in expected
    assert render_from("repo/src") == render_from(".") == expected
    shutil.rmtree(tmp_path / "repo/.git")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path / "repo"))
    assert render_from("repo/src") == expected


def test_sarif_doubles_braces_and_keeps_notebook_alerts_distinct(cli):
    write({"n.ipynb": notebook(BAD, "V = np.ones((5, 5))\nassert V.shape in {(2, 2)} and V.shape == (1,)")})
    write({"a.py": "import numpy as np\nassert np.ones(3).shape == {0: (2,)}[0]\n"})
    (run,) = json.loads(cli("check", "--output-format", "sarif").out)["runs"]
    assert "{{0: (2,)}}" in run["results"][0]["message"]["text"]
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}) == 3
