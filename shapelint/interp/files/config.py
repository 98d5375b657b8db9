"""JSON, YAML and TOML, from a file or from a string literal."""

import io

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.files.arrays import copy_deeply
from shapelint.interp.files.contents import ContentConverter
from shapelint.interp.files.handles import consume_source, write_to_file
from shapelint.interp.files.register import file_model
from shapelint.interp.files.sources import (
    FileSource,
    FromDisk,
    FromProgram,
    NotRead,
    ReadResult,
    create_unread_value,
    read_file,
)
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value
from shapelint.limits import LIMITS
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict, List, UnknownStr
from shapelint.values.heap import Value
from shapelint.values.objects import External
lazy from shapelint.datafiles.catalogue import read_content
lazy from shapelint.ir.data import DataRequest, Unreadable


def read_config(vm: Interpreter, source: FileSource, data_format: str, **options: object) -> ReadResult:
    all_options = {"encoding": source.encoding or "utf-8", **options}
    return read_file(vm, source, data_format, all_options if source.position == 0 else None)


def parse_config_literal(
    vm: Interpreter, text: str | bytes, data_format: str, **options: object
) -> ReadResult:
    vm.budget.charge(len(text) // 64)
    stream = io.BytesIO(text.encode(errors="replace") if isinstance(text, str) else text)
    content = read_content(stream, DataRequest(data_format, frozendict(options)))
    if isinstance(content, Unreadable):
        vm.events.record_may_raise()
        return NotRead(f"the text {content.reason}")
    return FromDisk(content, "")


def _load_document(vm: Interpreter, document: Value, data_format: str, object_hook: Value = None) -> Value:
    """`document` is a file object, its contents, or a literal."""
    if isinstance(document, (str, bytes)):
        result = parse_config_literal(vm, document, data_format)
    else:
        result = read_config(vm, consume_source(vm, document), data_format)
    return _convert_result(vm, result, data_format, object_hook)


def _convert_result(
    vm: Interpreter, result: ReadResult, data_format: str, object_hook: Value = None
) -> Value:
    library, site = f"{data_format}.load", vm.site

    def apply_hook(mapping: Dict) -> Value:
        value = mapping if object_hook is None else call_value(vm, object_hook, [mapping], {})
        vm.site = site
        return value

    if isinstance(result, FromDisk):
        return ContentConverter(vm, result.data_path, library, apply_hook).convert(result.content)
    if isinstance(result, FromProgram) and object_hook is None:
        return copy_deeply(vm, result.value)
    return create_unread_value(vm, result, library)


@file_model("load loads", "json")
def _load_json(vm: Interpreter, document: Value, *, object_hook: Value = None) -> Value:
    return _load_document(vm, document, "json", object_hook)


@file_model("safe_load full_load unsafe_load load", "yaml")
def _load_yaml(vm: Interpreter, stream: Value, Loader: Value = None) -> Value:
    # The base loaders leave every scalar a string, and a custom loader may do anything.
    is_standard = isinstance(Loader, External) and not Loader.name.endswith("BaseLoader")
    if Loader is not None and not is_standard:
        raise UndecidedError
    return _load_document(vm, stream, "yaml")


@file_model("load loads", "tomllib")
@file_model("load loads", "tomli")
@file_model("loads", "toml")
def _load_toml(vm: Interpreter, document: Value, /) -> Value:
    return _load_document(vm, document, "toml")


@file_model("load", "toml")
def _load_toml_path(vm: Interpreter, f: Value) -> Value:
    return _convert_result(vm, read_config(vm, consume_source(vm, f), "toml"), "toml")


def _survives_round_trip(value: Value) -> bool:
    """Whether `value` is built only of the types that JSON and YAML load as they were written."""
    pending = [value]
    for item in pending:
        if type(item) is Dict and item.is_exact and all(isinstance(key, str) for key in item):
            pending += item.values()
        elif isinstance(item, List) and item.kind == "list":
            pending += item.content.members
        elif item is not None and not isinstance(item, (SymbolicInt, float, bool, str, UnknownStr)):
            return False
        if len(pending) > LIMITS.max_written_values:
            return False
    return True


def _dump_document(vm: Interpreter, value: Value, file: Value, data_format: str) -> None:
    unknown = Unknown(vm.site, "the program writes the file before it reads it", f"{data_format}.load")
    write_to_file(vm, file, data_format, copy_deeply(vm, value) if _survives_round_trip(value) else unknown)


@file_model("dump", "json")
def _dump_json(vm: Interpreter, obj: Value, fp: Value, **_: Value) -> Value:
    _dump_document(vm, obj, fp, "json")
    return None


@file_model("dump safe_dump", "yaml")
def _dump_yaml(vm: Interpreter, data: Value, stream: Value = None, **_: Value) -> Value:
    if stream is None:
        return UnknownStr()
    _dump_document(vm, data, stream, "yaml")
    return None
