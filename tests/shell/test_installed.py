"""shapelint as users get it: from a wheel, from a git URL, as a hook and as an action."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml
from shell_support import (
    BAD,
    BAD_CALLER,
    CALLER,
    GIT,
    LIBRARY,
    MISMATCH,
    NETWORK,
    REPOSITORY,
    execute,
    execute_checked,
    notebook,
    write,
)

pytestmark = pytest.mark.integration


@pytest.fixture(autouse=True)
def unset_python_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository that holds the present state of this one, committed or not."""
    directory = tmp_path_factory.mktemp("clone")
    shutil.copytree(
        REPOSITORY / "shapelint", directory / "shapelint", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml"):
        shutil.copy(REPOSITORY / name, directory)
    for words in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        execute_checked(*GIT, *words, cwd=directory)
    return directory


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_install(clone, origin):
    execute_checked(sys.executable, "-m", "venv", "env")
    source = f"git+{clone.as_uri()}"
    if origin == "wheel":
        execute_checked("env/bin/pip", "wheel", "--no-deps", "--wheel-dir", "dist", clone)
        (source,) = Path("dist").glob("*.whl")
    execute_checked("env/bin/pip", "install", source)

    write({"net.py": NETWORK, "bad.py": BAD})
    shapelint = "env/bin/shapelint"
    assert execute(shapelint, "check").stdout.count(f"error[{MISMATCH}]") == 1
    assert "<svg" in execute_checked(shapelint, "show", "net.py", "--output-format", "html")
    assert "confirmed" in execute_checked(shapelint, "verify", "net.py")
    without_extra = execute(shapelint, "server")
    assert without_extra.returncode == 2
    assert "`lsp` extra" in without_extra.stderr


def test_hook_blocks_a_commit(clone, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
    revision = execute_checked("git", "rev-parse", "HEAD", cwd=clone).strip()
    config = {"repos": [{"repo": str(clone), "rev": revision, "hooks": [{"id": "shapelint"}]}]}
    execute_checked(*GIT, "init")
    execute_checked(sys.executable, "-m", "pre_commit", "install")

    def commit(files):
        write(files)
        execute_checked(*GIT, "add", ".")
        process = execute(*GIT, "commit", "-m", "Change")
        return process.returncode, f"error[{MISMATCH}]" in process.stderr

    passes, blocked = (0, False), (1, True)
    assert (
        commit({".pre-commit-config.yaml": yaml.dump(config), "lib.py": LIBRARY, "main.py": CALLER}) == passes
    )
    assert (
        commit({"lib.py": LIBRARY.replace("W @", "W.T @")}) == blocked
    )  # wrong only for the unchanged caller
    assert commit({"lib.py": LIBRARY, "n.ipynb": notebook(BAD_CALLER)}) == blocked
    assert commit({"n.ipynb": notebook(CALLER)}) == passes
    assert execute_checked(*GIT, "status", "--porcelain") == ""
    write({"untracked.py": BAD})
    execute_checked(*GIT, "commit", "--allow-empty", "-m", "Change")


def test_script_of_the_action(clone, tmp_path_factory):
    script = yaml.safe_load((clone / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    write({"my models/net.py": BAD, "my models/old_net.py": BAD, "old_other.py": BAD})
    environment = {
        "PYTHON": sys.executable,
        "PATHS": "my models\n",
        "ARGS": "--exclude old_*",
        "SHAPELINT_OUTPUT_FORMAT": "github",
        "RUNNER_TEMP": str(tmp_path_factory.mktemp("runner")),
        "GITHUB_ACTION_PATH": str(clone),
    }
    process = execute("bash", "-eo", "pipefail", "-c", script, env=environment)
    (annotation,) = process.stdout.splitlines()
    assert process.returncode == 1
    assert "file=my models/net.py,line=5," in annotation
