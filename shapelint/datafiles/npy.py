"""The files that `numpy.load` reads: .npy, .npz and pickles. Only headers are read."""

import math
lazy import zipfile

from numpy.lib import format as npy_format

from shapelint.datafiles.dtypes import describe_array
from shapelint.datafiles.streams import BoundedFile, DataFileError, check_not_truncated, open_zip_member
from shapelint.datafiles.summary import UNSUPPORTED_VALUE
from shapelint.ir.data import Content, LargeMappingInfo, MappingInfo
from shapelint.limits import LIMITS
lazy from shapelint.datafiles.pickles import read_pickle


def read_numpy(file: BoundedFile, allow_pickle: bool = False, encoding: str = "ASCII") -> Content:
    prefix = file.read(len(npy_format.MAGIC_PREFIX))
    file.seek(0)
    if prefix == npy_format.MAGIC_PREFIX:
        return _read_array(file, file.measure_size(), encoding)
    if prefix.startswith(b"PK"):
        return _read_archive(file, encoding)
    if not allow_pickle:
        raise DataFileError("is not a .npy or .npz file")
    return read_pickle(file, encoding)


def _read_array(file: BoundedFile, file_size: int, encoding: str) -> Content:
    # Version 3 differs from version 2 only in the encoding of field names.
    is_version_1 = npy_format.read_magic(file) == (1, 0)
    read_header = npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.kind == "O":
        return read_pickle(file, encoding)
    check_not_truncated(file_size, file.tell() + math.prod(shape) * dtype.itemsize)
    return describe_array(shape, dtype.kind)


def _read_archive(file: BoundedFile, encoding: str) -> Content:
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile:  # the directory is at the end of the archive
        raise DataFileError("is truncated") from None
    members = archive.infolist()
    if len(members) > LIMITS.max_mapping_entries:
        return LargeMappingInfo(len(members), "archive")
    return MappingInfo(
        tuple((m.filename.removesuffix(".npy"), _read_member(archive, m, encoding)) for m in members),
        "archive",
    )


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, encoding: str) -> Content:
    if not member.filename.endswith(".npy"):
        return UNSUPPORTED_VALUE
    return _read_array(open_zip_member(archive, member), member.file_size, encoding)
