"""The Loader for a project on disk. It records each file that an analysis depends on, for the cache."""

import os
from functools import cached_property

from shapelint.ir.loader import UnreadableError
from shapelint.ir.nodes import Module
from shapelint.project.cache import Cache, NoCache
from shapelint.project.discovery import Entry
from shapelint.project.disk import Dependencies, Disk, compute_digest, format_error_version
from shapelint.project.paths import is_within
lazy from shapelint.ir.codec import decode, encode
lazy from shapelint.ir.data import Content, DataRequest, Unreadable
lazy from shapelint.project.data_files import DataFiles
lazy from shapelint.syntax import parse

# A tree takes about 15 times the memory of its text.
MAX_RETAINED_CHARACTERS = 10_000_000


class TreeCache:
    """Parsed files: the most recently used in memory, all of them in the cache."""

    def __init__(self, cache: Cache | None = None) -> None:
        self._cache = cache or NoCache()
        self._recent_modules: dict[str, tuple[str, Module]] = {}
        self._character_count = 0

    @cached_property
    def data_files(self) -> DataFiles:
        """The parsed data files, which have the same lifetime and cache as the trees."""
        return DataFiles(self._cache)

    def get_from_memory(self, path: str, version: str) -> Module | None:
        """Return the tree of `path` if `version` of it is in memory, and mark it as recently used."""
        retained = self._recent_modules.get(path)
        if retained is None or retained[0] != version:
            return None
        self._recent_modules[path] = self._recent_modules.pop(path)
        return retained[1]

    def get(self, path: str, data: bytes, version: str) -> Module:
        module = self.get_from_memory(path, version) or self._load_or_parse(path, data, version)
        if path in self._recent_modules:
            self._evict_module(path)
        self._recent_modules[path] = version, module
        self._character_count += len(module.source.text)
        while self._character_count > MAX_RETAINED_CHARACTERS:
            self._evict_module(next(iter(self._recent_modules)))
        return module

    def __reduce__(self) -> tuple[type[TreeCache], tuple[Cache]]:
        """A spawned worker receives the cache, and not the trees in memory."""
        return TreeCache, (self._cache,)

    def _evict_module(self, path: str) -> None:
        self._character_count -= len(self._recent_modules.pop(path)[1].source.text)

    def _load_or_parse(self, path: str, data: bytes, version: str) -> Module:
        stored = self._cache.get(f"tree {path}", version)
        if stored is not None:
            return decode(stored, path)
        module = parse.parse(path, data)
        if not isinstance(self._cache, NoCache):
            self._cache.put(f"tree {path}", encode(module), version)
        return module


class ProjectLoader:
    """The Loader for one entry, which sees each file as it was at the first request for it."""

    def __init__(self, entry: Entry, disk: Disk | None = None, trees: TreeCache | None = None) -> None:
        self.root = entry.root
        self.import_roots = entry.import_roots
        self.checks_imported_modules = entry.is_named
        self.reads = Dependencies({}, {}, {}, {})
        self._reads_data = entry.reads_data
        self._disk = disk or Disk()
        self._trees = trees or TreeCache()
        self._loaded: dict[str, Module | UnreadableError] = {}

    def is_file(self, path: str) -> bool:
        return self.reads.files.setdefault(path, self._disk.is_file(path))

    def is_dir(self, path: str) -> bool:
        return self.reads.directories.setdefault(path, self._disk.is_dir(path))

    def load(self, path: str) -> Module:
        if path not in self._loaded:
            try:
                self._loaded[path] = self._read_module(path)
            except UnreadableError as error:
                self._loaded[path] = error
        loaded = self._loaded[path]
        if isinstance(loaded, UnreadableError):
            raise loaded
        return loaded

    def read_data(self, path: str, request: DataRequest) -> Content:
        if not self._reads_data:
            return Unreadable("was not read, since `read-data` is off", is_missing=True)
        version = self.reads.data_versions[path] = self._disk.get_data_version(path)
        real_path = os.path.realpath(path)
        if not is_within(real_path, os.path.realpath(self.root)):
            return Unreadable("is outside the project", is_missing=not self.is_file(path))
        return self._trees.data_files.read(real_path, request, version)

    def _read_module(self, path: str) -> Module:
        self.reads.digests[path] = version = self._disk.digest(path)
        if module := self._trees.get_from_memory(path, version):
            return module
        try:
            data = self._disk.read(path)
        except OSError as error:
            self.reads.digests[path] = format_error_version(error)
            raise UnreadableError(f"cannot read it: {error.strerror}") from error
        self.reads.digests[path] = version = compute_digest(data)
        return self._trees.get(path, data, version)
