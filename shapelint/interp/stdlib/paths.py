"""`os.path` and `pathlib`, for imports and data files. A `pathlib` path is represented by its string."""

import os
from collections.abc import Callable
lazy from pathlib import PurePath

from shapelint.interp.file_system import change_directory, resolve_path
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE
from shapelint.interp.stdlib.register import model
from shapelint.ops.errors import UndecidedError
from shapelint.values.containers import UnknownStr
from shapelint.values.heap import Value

_PATH_PROPERTIES: dict[str, Callable[[PurePath], Value]] = {
    "parent": lambda path: str(path.parent),
    "parents": lambda path: tuple(map(str, path.parents)),
    "name": lambda path: path.name,
    "stem": lambda path: path.stem,
    "suffix": lambda path: path.suffix,
}


@GET_ATTRIBUTE.register(str)
def _get_string_attribute(vm: Interpreter, text: str, name: str) -> Value:
    if name in _PATH_PROPERTIES:
        return _PATH_PROPERTIES[name](PurePath(text))
    return GET_ATTRIBUTE[object](vm, text, name)


def _register_path_function(names: str, prefix: str, function: Callable[..., Value]) -> None:
    """Model a pure `function` of strings by calling it."""

    @model(names, prefix)
    def call_function(vm: Interpreter, *args: Value) -> Value:
        if not all(isinstance(arg, str) for arg in args):
            return vm.unknown() if function in (os.path.split, os.path.splitext) else UnknownStr()
        try:
            return function(*args)
        except TypeError, ValueError:
            raise UndecidedError from None


_register_path_function("path.join", "os", os.path.join)
_register_path_function("path.dirname", "os", os.path.dirname)
_register_path_function("path.basename", "os", os.path.basename)
_register_path_function("path.normpath", "os", os.path.normpath)
_register_path_function("path.split", "os", os.path.split)
_register_path_function("path.splitext", "os", os.path.splitext)
_register_path_function("fspath", "os", os.fspath)
_register_path_function("Path PurePath PosixPath", "pathlib", lambda *parts: str(PurePath(*parts)))
_register_path_function("joinpath as_posix", "str", lambda *parts: str(PurePath(*parts)))
_register_path_function("with_name", "str", lambda path, name: str(PurePath(path).with_name(name)))
_register_path_function("with_suffix", "str", lambda path, suffix: str(PurePath(path).with_suffix(suffix)))


@model("path.expanduser", "os")
@model("expanduser", "str")
def _expand_user(vm: Interpreter, path: Value) -> Value:
    return path if isinstance(path, str) and not path.startswith("~") else UnknownStr()


@model("path.abspath path.realpath", "os")
@model("resolve absolute", "str")
def _make_absolute(vm: Interpreter, path: Value) -> Value:
    return next(iter(resolve_path(vm, path)), UnknownStr())


@model("getcwd", "os")
@model("Path.cwd", "pathlib")
def _get_working_directory(vm: Interpreter) -> Value:
    return _make_absolute(vm, os.curdir)


@model("chdir", "os")
def _change_directory(vm: Interpreter, path: Value) -> Value:
    change_directory(vm, path)
    return None


@model("path.append path.insert", "sys")
def _extend_search_path(vm: Interpreter, *args: Value) -> Value:
    if args and isinstance(directory := _make_absolute(vm, args[-1]), str):
        vm.state.search_path.insert(0 if len(args) > 1 else len(vm.state.search_path), directory)
    return None
