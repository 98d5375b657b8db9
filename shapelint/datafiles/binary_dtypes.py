"""The dtypes in which a program decodes raw bytes."""

from typing import NamedTuple

import numpy as np

from shapelint.datafiles.dtypes import DTYPE_KINDS


class BinaryDtype(NamedTuple):
    item_size: int
    dtype_kind: str
    is_big_endian_int32: bool  # the type of the fields in an IDX header


def parse_dtype(name: str) -> BinaryDtype | None:
    """Return None unless `name` is a numeric dtype, such as "uint8" or ">i4"."""
    try:
        dtype = np.dtype(name)
    except TypeError, ValueError, SyntaxError:
        return None
    if dtype.kind not in DTYPE_KINDS:
        return None
    return BinaryDtype(dtype.itemsize, DTYPE_KINDS[dtype.kind], dtype.str in (">i4", ">u4"))
