"""`pickle` and the libraries that share its interface."""

from shapelint.interp.files.arrays import copy_deeply, load_binary
from shapelint.interp.files.handles import FileContents, write_to_file
from shapelint.interp.files.register import file_method, file_model
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.library_classes import create_instance
from shapelint.ops.errors import UndecidedError
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, LibraryClass

_UNPICKLER_CLASS = LibraryClass("pickle.Unpickler", None)


def _load(vm: Interpreter, file: Value, *, encoding: Value = "ASCII", **_: Value) -> Value:
    return load_binary(vm, file, "pickle", "pickle.load", {"encoding": encoding})


def _loads(vm: Interpreter, data: Value, /, **options: Value) -> Value:
    if not isinstance(data, FileContents):
        raise UndecidedError
    return _load(vm, data, **options)


def _dump(vm: Interpreter, obj: Value, file: Value, *_: Value, **__: Value) -> Value:
    write_to_file(vm, file, "pickle", copy_deeply(vm, obj))
    return None


def _create_unpickler(vm: Interpreter, file: Value, *, encoding: Value = "ASCII", **_: Value) -> Value:
    return create_instance(_UNPICKLER_CLASS, file=file, encoding=encoding)


@file_method("load", _UNPICKLER_CLASS)
def _load_with_unpickler(vm: Interpreter, unpickler: Instance) -> Value:
    return _load(vm, unpickler.get("file"), encoding=unpickler.get("encoding"))


for _module in ("pickle", "_pickle", "cPickle", "six.moves.cPickle", "dill", "cloudpickle"):
    file_model("load", _module)(_load)
    file_model("loads", _module)(_loads)
    file_model("dump", _module)(_dump)
    file_model("Unpickler _Unpickler", _module)(_create_unpickler)
