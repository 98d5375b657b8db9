"""Byte streams that enforce the limits on reading, for every format."""

import io
from collections.abc import Buffer
from typing import IO, override
lazy import bz2
lazy import gzip
lazy import lzma
lazy import zipfile

from shapelint.limits import LIMITS

MIB = 2**20
MAX_CONFIG_BYTES = MIB // 4  # of YAML, TOML and INI, whose parsers are written in Python


class DataFileError(Exception):
    """The message is a predicate whose subject is the file. It never quotes the file's contents."""


class BoundedFile(io.BufferedIOBase):
    """A seekable binary stream that raises DataFileError past the limit on scanned or buffered bytes."""

    def __init__(self, stream: IO[bytes] | io.BufferedIOBase, is_compressed: bool = False) -> None:
        self._stream, self._is_compressed = stream, is_compressed
        self._scanned_bytes = 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def read(self, size: int | None = -1, /) -> bytes:
        return self._count_bytes(self._stream.read(_clamp_size(size)))

    @override
    def read1(self, size: int = -1, /) -> bytes:
        return self.read(size)

    @override
    def readinto(self, buffer: Buffer, /) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    @override
    def readline(self, size: int | None = -1, /) -> bytes:
        return self._count_bytes(self._stream.readline(_clamp_size(size)))

    @override
    def tell(self) -> int:
        return self._stream.tell()

    @override
    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if not self._is_compressed:
            return self._stream.seek(offset, whence)
        if whence == io.SEEK_END:
            while self.read(MIB):
                pass
        target = offset if whence == io.SEEK_SET else self.tell() + offset
        check_scan_size(target)
        return self._stream.seek(target)

    def measure_size(self) -> int:
        """Return the length of the stream after decompression, and keep the position."""
        position, size = self.tell(), self.seek(0, io.SEEK_END)
        self.seek(position)
        return size

    def read_text(self, limit: int, encoding: str) -> str:
        """Decode the rest of the stream, less a BOM. Raise DataFileError if it exceeds `limit` bytes."""
        data = self.read(limit + 1)
        if len(data) > limit:
            raise DataFileError(f"is larger than the limit of {limit // 1024:,} KiB for its format")
        return data.decode(encoding).removeprefix("\ufeff")

    def _count_bytes(self, data: bytes) -> bytes:
        if len(data) > LIMITS.max_buffered_bytes:
            raise DataFileError(
                f"has a record larger than the limit of {LIMITS.max_buffered_bytes // MIB} MiB"
            )
        self._scanned_bytes += len(data)
        check_scan_size(self._scanned_bytes)
        return data


def _clamp_size(size: int | None) -> int:
    return (
        size if size is not None and 0 <= size <= LIMITS.max_buffered_bytes else LIMITS.max_buffered_bytes + 1
    )


def check_scan_size(byte_count: int) -> None:
    if byte_count > LIMITS.max_scanned_bytes:
        raise DataFileError(f"is larger than the limit of {LIMITS.max_scanned_bytes // MIB:,} MiB")


def check_not_truncated(actual_size: int, expected_size: int) -> None:
    if actual_size < expected_size:
        raise DataFileError("is truncated")


def open_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> BoundedFile:
    # zipfile decompresses its other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataFileError("uses an unsupported zip compression method")
    return BoundedFile(archive.open(member), is_compressed=True)


def open_decompressed(file: BoundedFile, compression: str) -> BoundedFile:
    """`compression` is as in DataRequest. A zip archive must have exactly one member, as pandas requires."""
    match compression:
        case "gzip":
            return BoundedFile(gzip.GzipFile(fileobj=file, mode="rb"), is_compressed=True)
        case "bz2":
            return BoundedFile(bz2.BZ2File(file), is_compressed=True)
        case "lzma":
            return BoundedFile(lzma.LZMAFile(file), is_compressed=True)  # type: ignore[arg-type]
        case "zip":
            archive = zipfile.ZipFile(file)
            (member,) = archive.infolist()
            return open_zip_member(archive, member)
    return file
