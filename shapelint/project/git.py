"""Queries on the git repository that contains a path."""

import os
lazy import subprocess

from shapelint.project.paths import iterate_ancestors

# A repository's own configuration may name a monitor program, which git would run.
_COMMAND = ("git", "-c", "core.fsmonitor=false")
# git sets these for a hook. They describe the repository in the working directory and no other.
_REPOSITORY_VARIABLES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})


def find_repository_root(directory: str) -> str | None:
    """Return the nearest of `directory` and its parents that contains `.git`."""
    return next(
        (path for path in iterate_ancestors(directory) if os.path.exists(os.path.join(path, ".git"))), None
    )


def list_files(directory: str, *, tracked_only: bool) -> list[str] | None:
    """Return the paths under `directory` that git tracks or, unless `tracked_only`, does not ignore.

    A nested repository is listed as one path. Return None if git has no answer: `directory` is not in a
    repository, it is itself ignored, or git is missing or refuses to read the repository.
    """
    real_directory = os.path.realpath(directory)
    root = find_repository_root(real_directory)
    if root is None:
        return None
    prefix = "" if root == real_directory else os.path.relpath(real_directory, root).replace(os.sep, "/")
    if prefix and _run_git(root, "check-ignore", "--no-index", "--quiet", f"./{prefix}") is not None:
        return None
    options = () if tracked_only else ("--others", "--exclude-standard")
    output = _run_git(root, "--literal-pathspecs", "ls-files", "-z", "--cached", *options, f"./{prefix}")
    if output is None:
        return None
    names = (name[len(prefix) :].strip("/") for name in output.split("\0") if name)
    return [os.path.normpath(os.path.join(directory, name)) for name in names]


def _run_git(root: str, *arguments: str) -> str | None:
    """Return the output of git in the directory `root`, or None if it fails."""
    inherited = os.environ.keys() - (() if root == os.getcwd() else _REPOSITORY_VARIABLES)
    environment = {name: os.environ[name] for name in inherited}
    try:
        process = subprocess.run([*_COMMAND, *arguments], cwd=root, env=environment, capture_output=True)
    except OSError:
        return None
    return None if process.returncode else os.fsdecode(process.stdout)
