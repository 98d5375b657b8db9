"""Reads data files for the loader, at most once per version of a file."""

import errno
import os
import stat
from contextlib import suppress

import msgspec

from shapelint.datafiles.catalogue import FORMATS, read_content
from shapelint.ir.data import Content, DataRequest, Unreadable
from shapelint.project.cache import Cache


class DataFiles:
    """Keeps what it has read in memory and, except for config files, in `cache`."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._contents: dict[str, tuple[str, Content]] = {}

    def read(self, path: str, request: DataRequest, version: str) -> Content:
        """`version` is from `Disk.get_data_version`."""
        key = f"data {path} {request}"  # `request` itself would equate the options False and 0
        known_version, content = self._contents.get(key, ("", None))
        if known_version != version:
            content = self._read_through_cache(key, path, request, version)
            self._contents[key] = version, content
        return content

    def _read_through_cache(self, key: str, path: str, request: DataRequest, version: str) -> Content:
        if (stored := self._cache.get(key, version)) is not None:
            cached: Content = msgspec.msgpack.decode(stored, type=Content)
            return cached
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                return Unreadable("is not a regular file")
            with open(path, "rb") as stream:
                content = read_content(stream, request)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR):
                return Unreadable("is missing", is_missing=True)
            return Unreadable(f"cannot be read: {error.strerror}")
        if not FORMATS[request.format].is_config:
            with suppress(UnicodeEncodeError):  # a key with a lone surrogate
                self._cache.put(key, msgspec.msgpack.encode(content), version)
        return content
