"""Paths for CI systems, which resolve them from the repository root and not from the working directory."""

import os

from shapelint.project.git import find_repository_root
from shapelint.project.paths import get_relative_path, is_within

# The checkout directory, for a job whose checkout has no `.git`.
_WORKSPACE_VARIABLES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")


def find_report_root(path: str) -> str:
    """Return the root of the checkout that contains `path`, or else the working directory.

    The working directory's repository comes first, so a file in a submodule keeps the submodule's prefix.
    """
    roots = (
        find_repository_root(os.getcwd()),
        find_repository_root(os.path.dirname(path)),
        *map(os.environ.get, _WORKSPACE_VARIABLES),
    )
    return next((root for root in roots if root and is_within(path, root)), os.curdir)


def format_repository_path(path: str) -> str:
    return get_relative_path(path, find_report_root(path))
