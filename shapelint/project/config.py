"""The settings for a file: the nearest `[tool.shapelint]`, overridden by flags."""

import os
from typing import NamedTuple

from shapelint.project.errors import UsageError
from shapelint.project.options import Options, read_options
from shapelint.project.paths import is_within, iterate_ancestors
from shapelint.rules.catalogue import OPTIONAL_RULES, RULE_NAMES

_ROOT_MARKERS = (".git", "pyproject.toml", "setup.py")
_NO_RULES: frozenset[str] = frozenset()


class Settings(NamedTuple):
    root: str | None  # the project root, if one of _ROOT_MARKERS identifies it
    table: Options
    flags: Options

    def get_enabled_rules(self, path: str) -> frozenset[str]:
        """Return the rules that are enabled for `path`. `select` always includes `unreadable-file`."""
        rules = frozenset(RULE_NAMES) - OPTIONAL_RULES
        for options in (self.table, self.flags):
            if options.select is not None:
                rules = options.select | {"unreadable-file"}
            rules = (rules | (options.extend_select or _NO_RULES)) - (options.ignore or _NO_RULES)
        for options in (self.table, self.flags):
            for patterns, ignored in options.per_file_ignores or ():
                if patterns.matches_path(path):
                    rules -= ignored
        return rules

    def is_excluded(self, path: str, *, is_directory: bool = False) -> bool:
        return any(
            options.exclude and options.exclude.matches_path(path, is_directory=is_directory)
            for options in (self.table, self.flags)
        )

    @property
    def reads_data(self) -> bool:
        return self.table.read_data is not False if self.flags.read_data is None else self.flags.read_data

    @property
    def import_roots(self) -> tuple[str, ...]:
        return (self.flags.import_roots or ()) + (self.table.import_roots or ())


class Configuration:
    """`file` replaces the search for the nearest pyproject.toml. `isolated` disables that search."""

    def __init__(self, flags: Options | None = None, file: str | None = None, isolated: bool = False) -> None:
        self._flags = flags or Options()
        self._searches_for_table = file is None and not isolated
        self._default_table = Options()
        self._settings_by_directory: dict[str, Settings] = {}
        if file is not None:
            table = read_options(os.path.abspath(file))
            if table is None:
                raise UsageError(f"{file} has no [tool.shapelint] table")
            self._default_table = table

    def get_file_settings(self, path: str) -> Settings:
        return self.get_directory_settings(os.path.dirname(path))

    def get_directory_settings(self, directory: str) -> Settings:
        if directory not in self._settings_by_directory:
            self._settings_by_directory[directory] = self._resolve_settings(directory)
        return self._settings_by_directory[directory]

    def find_import_root(self, path: str, named: str) -> str:
        """Return the highest directory to search for the imports of `path`, found under `named`."""
        root = self.get_file_settings(path).root
        if root is not None:
            return root
        top = os.getcwd() if is_within(path, os.getcwd()) else named
        # A package's modules import each other through its parent directory.
        return next(
            (f for f in iterate_ancestors(top) if not os.path.isfile(os.path.join(f, "__init__.py"))), top
        )

    def _resolve_settings(self, directory: str) -> Settings:
        manifest = os.path.join(directory, "pyproject.toml")
        table = read_options(manifest) if self._searches_for_table and os.path.isfile(manifest) else None
        if table is not None:
            return Settings(directory, table, self._flags)
        parent = os.path.dirname(directory)
        # Installed code is not part of the enclosing project.
        if os.path.basename(directory) == "site-packages":
            return Settings(directory, self._default_table, self._flags)
        parent_settings = (
            Settings(None, self._default_table, self._flags)
            if parent == directory
            else self.get_directory_settings(parent)
        )
        if any(os.path.exists(os.path.join(directory, marker)) for marker in _ROOT_MARKERS):
            return parent_settings._replace(root=directory)
        return parent_settings
