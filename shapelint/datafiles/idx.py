"""Raw binary files, and the header of those in MNIST's IDX format."""

import math
import struct

from shapelint.datafiles.streams import BoundedFile, check_not_truncated
from shapelint.ir.data import BytesInfo

MAX_IDX_RANK = 4
_ITEM_SIZES = frozendict({0x08: 1, 0x09: 1, 0x0B: 2, 0x0C: 4, 0x0D: 4, 0x0E: 8})  # by type code


def read_bytes(file: BoundedFile) -> BytesInfo:
    """Return the size of any file. Only an IDX header, which consists of sizes, is retained."""
    prefix = file.read(4 + 4 * MAX_IDX_RANK)
    file_size = file.measure_size()
    match tuple(prefix[:4]):
        case 0, 0, type_code, rank if type_code in _ITEM_SIZES and 1 <= rank <= MAX_IDX_RANK:
            header_size = 4 + 4 * rank
            check_not_truncated(file_size, header_size)
            shape = struct.unpack_from(f">{rank}I", prefix, 4)
            check_not_truncated(file_size, header_size + math.prod(shape) * _ITEM_SIZES[type_code])
            return BytesInfo(file_size, prefix[:header_size])
    return BytesInfo(file_size)
