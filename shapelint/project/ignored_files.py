"""Decides which entries of a directory git ignores: by asking git, or else from .gitignore files."""

import os
import unicodedata
from collections.abc import Container
from itertools import takewhile
from typing import NamedTuple

from shapelint.project import git
from shapelint.project.paths import Patterns, iterate_ancestors


class IgnoreFilter(NamedTuple):
    """The filter in force in one directory of a walk."""

    tracked_only: bool
    listed_paths: Container[str] | None  # the files that git lists and their parents; None without git
    gitignores: tuple[Patterns, ...] = ()  # used without git, the nearest first

    def is_ignored(self, path: str, is_directory: bool) -> bool:
        if self.listed_paths is not None:
            return _normalize_path(path) not in self.listed_paths
        effects = (patterns.match_entry(path, is_directory) for patterns in self.gitignores)
        return next((effect for effect in effects if effect is not None), False)

    def enter_directory(self, directory: str, names: Container[str]) -> IgnoreFilter:
        """Return the filter for the subdirectory `directory`, whose entries are `names`."""
        if ".git" in names:
            return create_ignore_filter(directory, self.tracked_only)
        if self.listed_paths is None and ".gitignore" in names:
            return self._replace(gitignores=(*_read_gitignore(directory), *self.gitignores))
        return self


def create_ignore_filter(top: str, tracked_only: bool) -> IgnoreFilter:
    """Return the filter for a walk from `top`. A .gitignore file that ignores `top` itself is overruled."""
    if (files := git.list_files(top, tracked_only=tracked_only)) is not None:
        listed_paths: set[str] = set()
        for path in map(_normalize_path, files):
            listed_paths.update(takewhile(lambda entry: entry not in listed_paths, iterate_ancestors(path)))
        return IgnoreFilter(tracked_only, listed_paths)
    root = git.find_repository_root(top) or top
    directories = takewhile(lambda directory: len(directory) >= len(root), iterate_ancestors(top))
    gitignores = (patterns for directory in directories for patterns in _read_gitignore(directory))
    return IgnoreFilter(
        tracked_only, None, tuple(p for p in gitignores if not p.matches_path(top, is_directory=True))
    )


def _normalize_path(path: str) -> str:
    """Return a key under which git's and the file system's spellings of `path` are equal, on macOS too."""
    return os.path.normcase(unicodedata.normalize("NFC", path))


def _read_gitignore(directory: str) -> list[Patterns]:
    """Return the patterns of the .gitignore file in `directory` without malformed lines, which git skips."""
    path = os.path.join(directory, ".gitignore")
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return [Patterns(directory, list(filter(_is_valid_pattern, file.read().splitlines())))]
    except OSError:
        return []


def _is_valid_pattern(line: str) -> bool:
    try:
        Patterns(os.curdir, [line])
    except ValueError:
        return False
    return True
