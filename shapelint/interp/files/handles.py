"""`open` and its variants, file objects, and the functions that copy or move files."""

from shapelint.dims.dim import ZERO, SymbolicInt
from shapelint.interp.constants import to_native
from shapelint.interp.file_system import record_write
from shapelint.interp.files.register import file_method, file_model
from shapelint.interp.files.sources import FileSource
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, LibraryClass

_FILE_CLASS = LibraryClass("io.IOBase", None)
# Attributes of a file object that the program cannot name.
_STATE, _POSITION = "<decoding>", "<position>"
_LAZY_READER = "<reader>"
_UNKNOWN_CONTENTS = "it is parsed by the program's own code from a file"


class FileContents(Unknown):
    """The result of `read()`: `length` bytes of `source`, or all that follow its position."""

    __slots__ = ("length", "source")

    def __init__(self, vm: Interpreter, source: FileSource, length: int | None = None) -> None:
        super().__init__(vm.site, _UNKNOWN_CONTENTS, "io")
        self.source, self.length = source, length


def is_file_object(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls is _FILE_CLASS


def get_source(vm: Interpreter, file: Value) -> FileSource:
    """Return the source for a path, a file object or all its contents. Otherwise its path is unknown."""
    if isinstance(file, FileContents) and file.length is None:
        return file.source
    if not (isinstance(file, Instance) and is_file_object(file)):
        return FileSource(file)
    position = to_native(vm, file[_POSITION])
    match file[_STATE]:
        case str(compression), str() | None as encoding, bool(translates_newlines):
            known_position = position if isinstance(position, int) else None
            return FileSource(file["name"], compression, encoding, known_position, translates_newlines)
    return FileSource(file["name"], position=None)


def consume_source(vm: Interpreter, file: Value) -> FileSource:
    """As `get_source`, for a function that leaves a file object at an unknown position."""
    source = get_source(vm, file)
    _set_position(vm, file, None)
    return source


def _set_position(vm: Interpreter, file: Value, position: int | None) -> None:
    if isinstance(file, Instance) and is_file_object(file):
        invalidate_reachable(vm, [file.get(_LAZY_READER)])
        vm.change(file, _POSITION, vm.unknown() if position is None else SymbolicInt(position))


def attach_reader(vm: Interpreter, file: Value, reader: Value) -> Value:
    """Return the iterator `reader`, which reads `file` lazily. Any other use of `file` invalidates it."""
    if isinstance(file, Instance):
        vm.change(file, _LAZY_READER, reader)
    return reader


def write_to_file(vm: Interpreter, file: Value, data_format: str, value: Value) -> None:
    """Record that `value` is serialized to a path, or to a file object that may have been written to."""
    source = consume_source(vm, file)
    if source.position == 0:
        record_write(vm, source.path, data_format, value)


def _create_file(
    vm: Interpreter, path: Value, mode: Value, encoding: Value, newline: Value, compression: str = ""
) -> Value:
    vm.events.record_may_raise()
    if not isinstance(mode, str) or set(mode) & set("wax+"):
        record_write(vm, path)
    if not isinstance(mode, str):
        raise UndecidedError
    is_text = "t" in mode if compression else "b" not in mode
    file = Instance(_FILE_CLASS)
    file["name"] = path
    file[_STATE] = compression, (encoding or "utf-8") if is_text else None, newline is None
    file[_POSITION] = vm.unknown() if "a" in mode else ZERO
    return file


@file_model("open", "builtins")
@file_model("open", "io")
@file_model("open", "str")
def _open(
    vm: Interpreter,
    file: Value,
    mode: Value = "r",
    buffering: Value = None,
    encoding: Value = None,
    *,
    newline: Value = None,
    **_: Value,
) -> Value:
    return _create_file(vm, file, mode, encoding, newline)


@file_model("open", "codecs")
def _open_with_codec(vm: Interpreter, filename: Value, mode: Value = "r", encoding: Value = None) -> Value:
    if encoding is None or not isinstance(mode, str):
        return _open(vm, filename, mode)
    return _create_file(vm, filename, mode.replace("b", ""), encoding, newline="")


def _register_compressed_open(module: str, class_name: str) -> None:
    @file_model(f"open {class_name}", module)
    def open_compressed(
        vm: Interpreter,
        filename: Value = None,
        mode: Value = "rb",
        *,
        fileobj: Value = None,
        **options: Value,
    ) -> Value:
        source = consume_source(vm, filename if fileobj is None else fileobj)
        path = source.path if source.position == 0 and not source.compression else vm.unknown()
        return _create_file(vm, path, mode, options.get("encoding"), options.get("newline"), module)


_register_compressed_open("gzip", "GzipFile")
_register_compressed_open("bz2", "BZ2File")
_register_compressed_open("lzma", "LZMAFile")


@file_model("read_text", "str")
def _read_text(
    vm: Interpreter, path: Value, encoding: Value = None, *, newline: Value = None, **_: Value
) -> Value:
    return _read(vm, _create_file(vm, path, "r", encoding, newline))


@file_model("read_bytes", "str")
def _read_bytes(vm: Interpreter, path: Value) -> Value:
    return _read(vm, _create_file(vm, path, "rb", None, None))


@file_model("write_text write_bytes", "str")
def _write_path(vm: Interpreter, path: Value, *_: Value, **__: Value) -> Value:
    record_write(vm, path)
    return vm.unknown()


@file_model("copy copy2 copyfile move", "shutil")
@file_model("rename replace", "os")
def _copy_file(vm: Interpreter, src: Value, dst: Value) -> Value:
    record_write(vm, dst)
    return vm.unknown()


@file_method("__enter__", _FILE_CLASS)
def _enter(vm: Interpreter, file: Value) -> Value:
    return file


@file_method("__exit__ close flush", _FILE_CLASS)
def _exit(vm: Interpreter, file: Value, *_: Value) -> Value:
    return None


@file_method("__getattr__ __iter__ readlines write writelines", _FILE_CLASS)
def _consume_file(vm: Interpreter, file: Value, *_: Value) -> Value:
    vm.events.record_may_raise()
    _set_position(vm, file, None)
    return Unknown(vm.site, _UNKNOWN_CONTENTS, "io")


@file_method("__next__ readline", _FILE_CLASS)
def _read_line(vm: Interpreter, file: Value, size: Value = None) -> Value:
    source = get_source(vm, file)
    line = _consume_file(vm, file)
    if source.encoding and source.position is not None and size is None:
        _set_position(vm, file, source.position + 1)
    return line


@file_method("read", _FILE_CLASS)
def _read(vm: Interpreter, file: Value, size: Value = None) -> Value:
    vm.events.record_may_raise()
    source, length = consume_source(vm, file), to_native(vm, size)
    if length is None or length == -1:
        return FileContents(vm, source)
    if source.encoding or source.position is None or not isinstance(length, int) or length < 0:
        return FileContents(vm, source._replace(position=None))
    _set_position(vm, file, source.position + length)
    return FileContents(vm, source, length)


@file_method("seek", _FILE_CLASS)
def _seek(vm: Interpreter, file: Value, offset: Value, whence: Value = ZERO) -> Value:
    source, position = consume_source(vm, file), to_native(vm, offset)
    # A text file's position counts lines, so only the offset 0 is known there.
    if isinstance(position, int) and to_native(vm, whence) == 0 and not (source.encoding and position):
        _set_position(vm, file, position)
    return vm.create_unknown_dim()
