"""Path arithmetic, and patterns in the syntax of .gitignore."""

import os
import re
from collections.abc import Iterator, Sequence

lazy from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

_TRAILING_GLOBSTAR = r"(?<=/\*\*)(?=/? *$)"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def iterate_ancestors(directory: str) -> Iterator[str]:
    """Yield `directory`, then each of its parents up to the file system root."""
    yield directory
    while (parent := os.path.dirname(directory)) != directory:
        yield (directory := parent)


def is_within(path: str, directory: str) -> bool:
    return path == directory or path.startswith(os.path.join(directory, ""))


def get_relative_path(path: str, directory: str = os.curdir) -> str:
    """Return `path` relative to `directory`, with forward slashes. A path on another drive stays absolute."""
    try:
        return os.path.relpath(path, directory).replace(os.sep, "/")
    except ValueError:
        return path


class Patterns:
    """The `lines` of a .gitignore file in the directory `base`. Raises ValueError for a malformed line."""

    def __init__(self, base: str, lines: Sequence[str]) -> None:
        self._prefix = os.path.join(base, "")
        # pathspec's expressions also match everything below a directory, so each is anchored at the end of
        # the path. `a/**` is then spelled `a/**/*`.
        parsed = (GitIgnoreSpecPattern.pattern_to_regex(re.sub(_TRAILING_GLOBSTAR, "/*", x)) for x in lines)
        try:
            self._rules = [(re.compile(rf"{regex}\Z"), is_ignored) for regex, is_ignored in parsed if regex]
        except re.PatternError as error:
            raise ValueError(f"invalid pattern: {error.msg}") from error

    def match_entry(self, path: str, is_directory: bool) -> bool | None:
        """Return the effect of the last pattern that matches `path` itself: False for `!`, None for none."""
        if not path.startswith(self._prefix):
            return None
        name = path[len(self._prefix) :].replace(os.sep, "/") + "/" * is_directory
        return next((is_ignored for regex, is_ignored in reversed(self._rules) if regex.search(name)), None)

    def matches_path(self, path: str, *, is_directory: bool = False) -> bool:
        """Return whether git would ignore `path`, by its own name or by that of a parent directory."""
        return any(
            self.match_entry(entry, is_directory or entry != path) for entry in iterate_ancestors(path)
        )
