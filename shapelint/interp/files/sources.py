"""The file that a library function is asked to read, and the lookup of its contents."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from shapelint.interp.constants import to_native
from shapelint.interp.file_system import get_written_contents, resolve_path
from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown
from shapelint.values.containers import List, Range
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import OptionalValue
from shapelint.values.type_guards import is_tuple_of
lazy from shapelint.ir.data import Content, DataRequest, Unreadable

_COMPRESSION_BY_SUFFIX = frozendict({".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zip"})


class FileSource(NamedTuple):
    """A path, or the state of an open file."""

    path: Value
    compression: str = ""
    encoding: str | None = None  # None if the file is read as bytes
    position: int | None = 0  # in bytes, or in lines if `encoding` is set; None if unknown
    translates_newlines: bool = True


class FromDisk(NamedTuple):
    content: Content
    data_path: str  # relative to the project root, for display


class FromProgram(NamedTuple):
    """The value that the program itself wrote to the file."""

    value: Value


class NotRead(NamedTuple):
    reason: str


type ReadResult = FromDisk | FromProgram | NotRead


def infer_compression(path: Value) -> str:
    return _COMPRESSION_BY_SUFFIX.get(os.path.splitext(path)[1], "") if isinstance(path, str) else ""


def read_file(
    vm: Interpreter,
    source: FileSource,
    data_format: str,
    options: Mapping[str, object] | None = frozendict(),
    written_format: str = "",
) -> ReadResult:
    """Read `source` with the reader for `data_format`. `options` is None if the arguments are not supported.

    A value that the program wrote is returned if it was written as `written_format`, or else `data_format`.
    """
    vm.events.record_may_raise()
    paths = resolve_path(vm, source.path)
    if not paths:
        return NotRead("it is read from a URL, or from a file whose path is not known")
    name = _format_path(vm, paths[0])
    written_format = written_format or data_format
    written = get_written_contents(vm, paths[0], written_format)
    if options is None:
        return NotRead(f"{name} is read with arguments, or from a position, that are not modelled")
    if written is None or isinstance(written, OptionalValue):
        on_disk = _read_from_disk(
            vm, paths, DataRequest(data_format, frozendict(options), source.compression)
        )
        if written is None:
            return _reject_unreadable(on_disk)
        # It is written on some paths only. On the others, reading a missing file raises.
        written = written.value if _is_missing(on_disk.content) else None
    if type(written) is tuple and written[0] == written_format:
        return FromProgram(written[1])
    return NotRead(f"the program may write {name} before it reads it")


def _read_from_disk(vm: Interpreter, paths: list[str], request: DataRequest) -> FromDisk:
    results = [FromDisk(vm.loader.read_data(path, request), _format_path(vm, path)) for path in paths]
    first, *others = [result for result in results if not _is_missing(result.content)] or results[:1]
    for other in others:
        if other.content != first.content:
            reason = f"differs from {other.data_path}, and the working directory decides which is read"
            return FromDisk(Unreadable(reason), first.data_path)
    return first


def _is_missing(content: Content) -> bool:
    return isinstance(content, Unreadable) and content.is_missing


def _reject_unreadable(result: FromDisk) -> FromDisk | NotRead:
    content = result.content
    return NotRead(f"{result.data_path} {content.reason}") if isinstance(content, Unreadable) else result


def _format_path(vm: Interpreter, absolute_path: str) -> str:
    return absolute_path.removeprefix(os.path.join(vm.loader.root, "")).replace(os.sep, "/")


def create_unread_value(vm: Interpreter, result: ReadResult, library: str) -> Unknown:
    """Return the result of the function `library` where `result` does not determine it."""
    reason = result.reason if isinstance(result, NotRead) else "the file's contents do not determine it"
    return Unknown(vm.site, reason, library)


def to_constants(vm: Interpreter, arguments: Mapping[str, Value]) -> dict[str, object] | None:
    """Return `arguments` as Python constants, with tuples for lists and ranges. None if any is unknown."""
    constants = {name: _to_constant(vm, value) for name, value in arguments.items()}
    return None if any(constant is ABSENT for constant in constants.values()) else constants


def _to_constant(vm: Interpreter, value: Value) -> object:
    if isinstance(value, Range):
        bounds = to_native(vm, tuple(value))
        if not is_tuple_of(bounds, int) or not bounds[2] or range(*bounds)[LIMITS.max_option_items :]:
            return ABSENT
        return tuple(range(*bounds))
    return to_native(vm, value.content.head if isinstance(value, List) and value.content.is_exact else value)
