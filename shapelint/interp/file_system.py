"""The interpreted program's changes to the file system. They are on the heap, so each branch has its own."""

import os
import sys
from typing import Final

from shapelint.interp.interpreter import Interpreter
from shapelint.limits import LIMITS
from shapelint.values.heap import Value

_WORKING_DIRECTORY: Final = object()
_MODELLED_LIBRARIES = sys.stdlib_module_names | {"str"}  # those of their functions that write files


def resolve_path(vm: Interpreter, path: Value) -> list[str]:
    """Return the absolute paths that `path` may refer to, or an empty list if it is unknown or a URL.

    Until the program changes it, the working directory is the script's directory or the project root.
    """
    if (
        not isinstance(path, str)
        or len(path) > LIMITS.max_path_length
        or not path.isprintable()
        or "://" in path
    ):
        return []
    path = path.replace("\\", "/")
    directory = vm.state.file_system.get(_WORKING_DIRECTORY)
    if directory is None or os.path.isabs(path):
        directories = [vm.main.directory, vm.loader.root]
    else:
        directories = [directory] if isinstance(directory, str) else []
    return list(dict.fromkeys(os.path.normpath(os.path.join(base, path)) for base in directories))


def change_directory(vm: Interpreter, path: Value) -> None:
    _write_entry(vm, _WORKING_DIRECTORY, next(iter(resolve_path(vm, path)), None) or vm.unknown())


def record_write(vm: Interpreter, path: Value, data_format: str = "", value: Value = None) -> None:
    """Record that the file at `path` now holds `value`. Without a `data_format`, its contents are unknown."""
    contents = (data_format, value) if data_format else vm.unknown()
    paths = resolve_path(vm, path)
    if data_format and not paths:  # it may replace any file of this format
        paths = [
            key for key in vm.state.file_system if isinstance(key, str) and _has_format(vm, key, data_format)
        ]
        contents = vm.unknown()
        _write_entry(vm, (data_format,), contents)
    for absolute_path in paths:
        _write_entry(vm, absolute_path, contents)


def record_possible_writes(vm: Interpreter, library: str, arguments: list[Value]) -> None:
    """Assume that an unmodelled function of `library` writes every file name among its `arguments`."""
    if library.partition(".")[0] in _MODELLED_LIBRARIES:
        return
    for argument in arguments:
        if isinstance(argument, str) and os.path.splitext(argument)[1][1:].isalnum():
            record_write(vm, argument)


def get_written_contents(vm: Interpreter, absolute_path: str, data_format: str) -> Value:
    """Return None if the file is as on disk, or else a `(data_format, value)` pair or an unknown value."""
    contents = vm.state.file_system.get(absolute_path)
    return vm.state.file_system.get((data_format,)) if contents is None else contents


def _has_format(vm: Interpreter, absolute_path: str, data_format: str) -> bool:
    contents = vm.state.file_system[absolute_path]
    return contents is not None and (type(contents) is not tuple or contents[0] == data_format)


def _write_entry(vm: Interpreter, key: object, value: Value) -> None:
    # With None as the initial value, a write on only one branch joins to an OptionalValue.
    vm.state.file_system.setdefault(key, None)
    vm.heap.write(vm.state.file_system, key, value)
