"""Bytes read from a file, as MNIST's IDX files are: `struct.unpack`, `frombuffer` and `fromfile`."""

import struct
from typing import NamedTuple

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.interp.arrays import apply_shape_function
from shapelint.interp.constants import to_native
from shapelint.interp.files.contents import create_file_array, create_file_dim
from shapelint.interp.files.handles import FileContents, consume_source
from shapelint.interp.files.register import file_model
from shapelint.interp.files.sources import FromDisk, read_file
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ITEM
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.errors import UndecidedError
from shapelint.ops.kinds import get_dtype_name
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import SliceValue
from shapelint.values.heap import Value
lazy from shapelint.datafiles.binary_dtypes import parse_dtype
lazy from shapelint.ir.data import BytesInfo

_ALL_ITEMS = SymbolicInt(-1)
_BYTE_ORDERS = frozendict({">": ">", "big": ">", "B": ">", "<": "<", "little": "<", "L": "<"})


class _ByteRange(NamedTuple):
    size: int
    header_bytes: bytes  # the start of the range, as far as it lies in an IDX header
    data_path: str


def _read_byte_range(vm: Interpreter, contents: Value) -> _ByteRange | None:
    if not isinstance(contents, FileContents) or contents.source.encoding or contents.source.position is None:
        return None
    result = read_file(vm, contents.source, "bytes")
    if not (isinstance(result, FromDisk) and isinstance(result.content, BytesInfo)):
        return None
    start = contents.source.position
    span = slice(start, None if contents.length is None else start + contents.length)
    return _ByteRange(len(range(result.content.size)[span]), result.content.header[span], result.data_path)


@GET_ITEM.register(FileContents)
def _get_contents_item(vm: Interpreter, contents: FileContents, key: Value) -> Value:
    source, bounds = contents.source, to_native(vm, tuple(key)) if isinstance(key, SliceValue) else None
    if source.encoding is None and source.position is not None:
        match bounds:
            case int() | None as start, int() | None as stop, None if min(start or 0, stop or 0) >= 0:
                start = start or 0
                ends = [end for end in (stop, contents.length) if end is not None]
                length = max(min(ends) - start, 0) if ends else None
                return FileContents(vm, source._replace(position=source.position + start), length)
    return GET_ITEM[Unknown](vm, contents, key)


def _unpack_header(vm: Interpreter, layout: Value, contents: Value, offset: Value, is_exact: bool) -> Value:
    """Return the ints that `struct` unpacks from an IDX header. `is_exact` forbids bytes after them."""
    byte_range, start = _read_byte_range(vm, contents), to_native(vm, offset)
    if byte_range is None or not isinstance(layout, str) or not isinstance(start, int) or start < 0:
        raise UndecidedError
    try:
        values = struct.unpack_from(layout, byte_range.header_bytes, start)
    except struct.error, ValueError:
        raise UndecidedError from None
    if (is_exact and struct.calcsize(layout) != byte_range.size) or set(map(type, values)) != {int}:
        raise UndecidedError
    return tuple(create_file_dim(vm, value, byte_range.data_path) for value in values)


@file_model("unpack", "struct")
def _unpack(vm: Interpreter, layout: Value, buffer: Value, /) -> Value:
    return _unpack_header(vm, layout, buffer, ZERO, is_exact=True)


@file_model("unpack_from", "struct")
def _unpack_from(vm: Interpreter, layout: Value, /, buffer: Value, offset: Value = ZERO) -> Value:
    return _unpack_header(vm, layout, buffer, offset, is_exact=False)


@file_model("int.from_bytes", "builtins")
def _int_from_bytes(vm: Interpreter, contents: Value, byteorder: Value = "big", **_: Value) -> Value:
    byte_range = _read_byte_range(vm, contents)
    if byte_range is None or byteorder != "big" or len(byte_range.header_bytes) != byte_range.size:
        raise UndecidedError
    return create_file_dim(vm, int.from_bytes(byte_range.header_bytes), byte_range.data_path)


def _register_new_byte_order(name: str, code: str) -> None:
    @file_model(f"{name}.newbyteorder", "numpy")
    def new_byte_order(vm: Interpreter, new_order: Value = None) -> Value:
        if not isinstance(new_order, str) or new_order not in _BYTE_ORDERS:
            raise UndecidedError
        return _BYTE_ORDERS[new_order] + code


for _name, _code in frozendict(uint8="u1", ubyte="u1", int32="i4", uint32="u4").items():
    _register_new_byte_order(_name, _code)


def _decode_array(
    vm: Interpreter, contents: Value, dtype: Value, count: Value, offset: Value
) -> Array | None:
    """Return the array that NumPy makes of the bytes in `contents`, or None if its length is unknown."""
    dtype_name = "float" if dtype is None else get_dtype_name(dtype)
    max_count, start = to_native(vm, count), to_native(vm, offset)
    if dtype_name is None or type(max_count) is not int or type(start) is not int:
        return None
    byte_range = _read_byte_range(vm, contents)
    if byte_range is None or not 0 <= start <= byte_range.size or (parsed := parse_dtype(dtype_name)) is None:
        return None
    length = (byte_range.size - start) // parsed.item_size
    length = length if max_count < 0 else min(length, max_count)
    array = create_file_array(vm, (create_file_dim(vm, length, byte_range.data_path),), parsed.dtype_kind)
    header_bytes = byte_range.header_bytes[start : start + 4 * length]
    if parsed.is_big_endian_int32 and len(header_bytes) == 4 * length:
        sizes = struct.unpack(f">{length}I", header_bytes)
        array.known_elements = tuple(create_file_dim(vm, size, byte_range.data_path) for size in sizes)
    return array


@file_model("frombuffer", "numpy")
def _frombuffer(
    vm: Interpreter, buffer: Value, dtype: Value = None, count: Value = _ALL_ITEMS, offset: Value = ZERO
) -> Value:
    return _decode_array(vm, buffer, dtype, count, offset) or apply_shape_function(
        vm, SHAPE_FUNCTIONS["numpy.frombuffer"], [buffer, dtype, count, offset], {}
    )


@file_model("fromfile", "numpy")
def _fromfile(
    vm: Interpreter,
    file: Value,
    dtype: Value = None,
    count: Value = _ALL_ITEMS,
    sep: Value = "",
    offset: Value = ZERO,
) -> Value:
    source = consume_source(vm, file)
    is_raw = sep == "" and not source.compression  # NumPy bypasses decompression
    contents = FileContents(vm, source) if is_raw else None
    return _decode_array(vm, contents, dtype, count, offset) or apply_shape_function(
        vm, SHAPE_FUNCTIONS["numpy.fromfile"], [source.path, dtype], {}
    )
