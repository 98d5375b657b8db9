"""safetensors files: an 8-byte length, a JSON header of that length, then the tensors."""

import json
from typing import Any

from shapelint.datafiles.dtypes import describe_array
from shapelint.datafiles.streams import BoundedFile, check_not_truncated
from shapelint.ir.data import Container, Content, LargeMappingInfo, MappingInfo
from shapelint.limits import LIMITS

_NUMPY_KINDS = frozendict(BOOL="b", BF16="f")  # any other dtype starts with its kind: F32, I64, U8, C64


def read_safetensors(file: BoundedFile, container: Container = "dict") -> Content:
    file_size, header_size = file.measure_size(), int.from_bytes(file.read(8), "little")
    check_not_truncated(file_size, 8 + header_size)
    tensors = json.loads(file.read(header_size))
    tensors.pop("__metadata__", None)
    data_size = max((tensor["data_offsets"][1] for tensor in tensors.values()), default=0)
    check_not_truncated(file_size, 8 + header_size + data_size)
    if len(tensors) > LIMITS.max_mapping_entries:
        return LargeMappingInfo(len(tensors), container)
    return MappingInfo(tuple((name, _describe_tensor(info)) for name, info in tensors.items()), container)


def _describe_tensor(info: dict[str, Any]) -> Content:
    return describe_array(info["shape"], _NUMPY_KINDS.get(info["dtype"], info["dtype"][0].lower()))
