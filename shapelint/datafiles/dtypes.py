"""NumPy dtypes, by their one-character `dtype.kind`."""

from collections.abc import Iterable

from shapelint.datafiles.streams import DataFileError
from shapelint.ir.data import ArrayInfo, Unreadable

MAX_RANK = 64
DTYPE_KINDS = frozendict(b="b", i="i", u="i", f="f", c="f")


def describe_array(shape: Iterable[int], numpy_kind: str) -> ArrayInfo | Unreadable:
    """An element or a field of an object or structured array has a shape of its own, so those are unknown."""
    sizes = tuple(map(int, shape))
    if len(sizes) > MAX_RANK or not all(0 <= size < 2**63 for size in sizes):
        raise DataFileError("declares an invalid shape")
    if numpy_kind in ("O", "V"):
        return Unreadable("contains an array of objects or records")
    return ArrayInfo(sizes, DTYPE_KINDS.get(numpy_kind, ""))
