"""Checksummed bytes kept between runs. An unreadable or corrupt item is a cache miss."""

import os
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from typing import Protocol

import shapelint
from shapelint.project.disk import Disk, write_atomically

CACHE_DIRECTORY_NAME = ".shapelint_cache"
_MARKERS = {
    ".gitignore": b"*\n",
    "CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55\n",
}
_CHECKSUM_BYTES = sha256().digest_size


class Cache(Protocol):
    """A key holds one item, which a newer version replaces, so edits do not make a cache grow."""

    def get(self, key: str, version: str = "") -> bytes | None: ...

    def put(self, key: str, data: bytes, version: str = "") -> None: ...


class NoCache:
    def get(self, key: str, version: str = "") -> bytes | None:
        return None

    def put(self, key: str, data: bytes, version: str = "") -> None:
        pass


class MemoryCache:
    def __init__(self) -> None:
        self._items: dict[str, tuple[str, bytes]] = {}

    def get(self, key: str, version: str = "") -> bytes | None:
        item = self._items.get(key)
        return item[1] if item and item[0] == version else None

    def put(self, key: str, data: bytes, version: str = "") -> None:
        self._items[key] = version, data


class DirectoryCache:
    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._installation_hash = _hash_installation()

    def get(self, key: str, version: str = "") -> bytes | None:
        try:
            stored = Disk().read(self._get_item_path(key))
        except OSError:
            return None
        data = stored[_CHECKSUM_BYTES:]
        return data if stored[:_CHECKSUM_BYTES] == self._compute_checksum(key, version, data) else None

    def put(self, key: str, data: bytes, version: str = "") -> None:
        with suppress(OSError):
            self._create_directory()
            write_atomically(self._get_item_path(key), self._compute_checksum(key, version, data) + data)

    def _create_directory(self) -> None:
        with suppress(FileExistsError):
            os.makedirs(self._directory)
            # These hide the directory from git and from backups, so an existing one does not get them.
            for name, content in _MARKERS.items():
                with open(os.path.join(self._directory, name), "wb") as marker:
                    marker.write(content)

    def _get_item_path(self, key: str) -> str:
        return os.path.join(self._directory, sha256(ascii(key).encode()).hexdigest()[:32])

    def _compute_checksum(self, key: str, version: str, data: bytes) -> bytes:
        return sha256(ascii((self._installation_hash, key, version)).encode() + data).digest()


@cache
def _hash_installation() -> str:
    """Return a hash that changes with Python, with libcst, and with any edit to this package."""
    parser = find_spec("libcst")
    sources = [parser.origin] if parser and parser.origin else []
    for directory, subdirectories, names in os.walk(shapelint.__path__[0]):
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__"]
        sources += (os.path.join(directory, name) for name in names if name.endswith(".py"))
    stamps = [(path, (status := os.stat(path)).st_mtime_ns, status.st_size) for path in sorted(sources)]
    return sha256(ascii((shapelint.__version__, sys.version, stamps)).encode()).hexdigest()
