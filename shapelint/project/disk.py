"""One run's consistent view of the disk, and atomic writes."""

import errno
import os
import stat
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

# Bounds memory use. The parser has lower limits, which it reports to the user.
MAX_FILE_BYTES = 200 * 2**20


class Dependencies(NamedTuple):
    """The result of every query that one analysis made of the disk, by path."""

    digests: dict[str, str]
    files: dict[str, bool]
    directories: dict[str, bool]
    data_versions: dict[str, str]


def compute_digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def format_error_version(error: OSError) -> str:
    return f"error {error.errno}"


class Disk:
    """`overlays` holds text that is not saved: standard input, or an editor's buffers."""

    def __init__(self, overlays: Mapping[str, bytes] | None = None) -> None:
        self.overlays = dict(overlays or {})
        self._results = Dependencies({}, dict.fromkeys(self.overlays, True), {}, {})

    def read(self, path: str) -> bytes:
        if path in self.overlays:
            return self.overlays[path]
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, f"Larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        with open(path, "rb", buffering=0) as file:
            return file.read()

    def size(self, path: str) -> int:
        try:
            return len(self.overlays[path]) if path in self.overlays else os.path.getsize(path)
        except OSError:
            return 0

    def digest(self, path: str) -> str:
        if path not in self._results.digests:
            try:
                self._results.digests[path] = compute_digest(self.read(path))
            except OSError as error:
                self._results.digests[path] = format_error_version(error)
        return self._results.digests[path]

    def is_file(self, path: str) -> bool:
        if path not in self._results.files:
            self._results.files[path] = os.path.isfile(path)
        return self._results.files[path]

    def is_dir(self, path: str) -> bool:
        if path not in self._results.directories:
            self._results.directories[path] = os.path.isdir(path)
        return self._results.directories[path]

    def get_data_version(self, path: str) -> str:
        """Return a string that changes when the file changes, without reading it."""
        if path not in self._results.data_versions:
            try:
                status = os.stat(path)
                version = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            except OSError as error:
                version = format_error_version(error)
            self._results.data_versions[path] = version
        return self._results.data_versions[path]

    def are_dependencies_unchanged(self, reads: Dependencies) -> bool:
        return (
            all(self.digest(path) == recorded for path, recorded in reads.digests.items())
            and all(self.is_file(path) == recorded for path, recorded in reads.files.items())
            and all(self.is_dir(path) == recorded for path, recorded in reads.directories.items())
            and all(self.get_data_version(path) == recorded for path, recorded in reads.data_versions.items())
        )


def write_atomically(path: str, data: bytes, like: os.stat_result | None = None) -> None:
    """Replace the file at `path` with `data`. With `like`, copy its mode and owner, and sync to disk."""
    temporary_path = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary_path, "xb") as file:
            if like is not None:
                if hasattr(os, "chown"):
                    with suppress(PermissionError):
                        os.chown(temporary_path, like.st_uid, like.st_gid)
                os.chmod(temporary_path, stat.S_IMODE(like.st_mode))
            file.write(data)
            if like is not None:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temporary_path, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary_path)
        raise
