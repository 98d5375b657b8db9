"""Expands the paths on the command line to the files to analyze."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shapelint.project.config import Configuration
from shapelint.project.ignored_files import create_ignore_filter
from shapelint.rules.catalogue import OPTIONAL_RULES

SUFFIXES = (".py", ".ipynb")
_SKIPPED_DIRECTORIES = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".virtual_documents", "__pycache__", "__MACOSX"}
    | {".venv", ".tox", ".nox", ".eggs", "__pypackages__", "site-packages", "node_modules"}
    | {".shapelint_cache", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
)
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})


class Entry(NamedTuple):
    """A file to analyze, with every setting that can change its result."""

    path: str
    root: str
    import_roots: tuple[str, ...]
    optional_rules: tuple[str, ...]
    is_named: bool = False  # given on the command line, so the modules that it imports may not be entries
    reads_data: bool = True


def discover_entries(
    paths: Iterable[str], config: Configuration, *, force_exclude: bool = False, tracked_only: bool = False
) -> list[Entry]:
    """Return the entries for `paths`, sorted. A missing or unreadable path is included, to be reported."""
    entries: dict[str, Entry] = {}
    for named_path in map(os.path.abspath, paths):
        is_directory = os.path.isdir(named_path)
        is_excluded = config.get_file_settings(named_path).is_excluded(named_path, is_directory=is_directory)
        if is_excluded and force_exclude:
            continue
        if is_directory:
            for path in _walk_sources(named_path, None if is_excluded else config, tracked_only):
                entries.setdefault(path, _create_entry(path, named_path, config))
        else:
            entry = _create_entry(named_path, os.path.dirname(named_path), config)
            entries.setdefault(named_path, entry._replace(is_named=True))
    return sorted(entries.values())


def _create_entry(path: str, named_directory: str, config: Configuration) -> Entry:
    settings = config.get_file_settings(path)
    optional_rules = tuple(sorted(settings.get_enabled_rules(path) & OPTIONAL_RULES))
    root = config.find_import_root(path, named_directory)
    return Entry(path, root, settings.import_roots, optional_rules, reads_data=settings.reads_data)


def _walk_sources(top: str, config: Configuration | None, tracked_only: bool) -> Iterator[str]:
    """Yield the source files under `top`. Symlinks to directories are not followed, so there is no cycle."""
    pending = [(top, create_ignore_filter(top, tracked_only))]
    while pending:
        directory, ignore_filter = pending.pop()
        try:
            with os.scandir(directory) as listing:
                children = {child.name: child for child in listing}
        except OSError:
            yield directory
            continue
        if directory != top:
            if not _ENVIRONMENT_MARKERS.isdisjoint(children):
                continue
            ignore_filter = ignore_filter.enter_directory(directory, children)
        for name, child in children.items():
            is_directory = child.is_dir(follow_symlinks=False)
            if not (name not in _SKIPPED_DIRECTORIES if is_directory else _is_source(child)):
                continue
            if ignore_filter.is_ignored(child.path, is_directory):
                continue
            if config and config.get_directory_settings(directory).is_excluded(
                child.path, is_directory=is_directory
            ):
                continue
            if is_directory:
                pending.append((child.path, ignore_filter))
            else:
                yield child.path


def _is_source(child: os.DirEntry[str]) -> bool:
    # macOS leaves binary "._name.py" files beside the real ones in archives.
    return child.name.lower().endswith(SUFFIXES) and not child.name.startswith("._") and os.path.isfile(child)
