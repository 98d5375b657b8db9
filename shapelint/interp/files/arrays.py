"""The functions that read and write array files: NumPy's own, HDF5, MATLAB and safetensors."""

from collections.abc import Mapping

from shapelint.interp.arrays import call_numpy
from shapelint.interp.file_system import record_write
from shapelint.interp.files.archives import Archive
from shapelint.interp.files.contents import ContentConverter
from shapelint.interp.files.handles import consume_source, write_to_file
from shapelint.interp.files.register import file_model
from shapelint.interp.files.sources import (
    FromDisk,
    FromProgram,
    create_unread_value,
    read_file,
    to_constants,
)
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Array, Unknown
from shapelint.values.containers import List
from shapelint.values.heap import Value
from shapelint.values.objects import External


def copy_deeply(vm: Interpreter, value: Value) -> Value:
    return call_value(vm, External("copy.deepcopy"), [value], {})


def load_binary(
    vm: Interpreter,
    file: Value,
    data_format: str,
    library: str,
    arguments: Mapping[str, Value] = frozendict(),
) -> Value:
    """Return what the function `library` loads from `file`. `arguments` are the options of the reader."""
    source = consume_source(vm, file)
    result = read_file(vm, source, data_format, to_constants(vm, arguments) if source.position == 0 else None)
    if isinstance(result, FromDisk):
        return ContentConverter(vm, result.data_path, library).convert(result.content)
    if isinstance(result, FromProgram):
        return result.value if isinstance(result.value, Archive) else copy_deeply(vm, result.value)
    return create_unread_value(vm, result, library)


@file_model("load", "numpy")
def _load(
    vm: Interpreter,
    file: Value,
    mmap_mode: Value = None,
    allow_pickle: Value = False,
    fix_imports: Value = None,
    encoding: Value = "ASCII",
    **_: Value,
) -> Value:
    arguments = {"allow_pickle": allow_pickle, "encoding": encoding}
    return load_binary(vm, file, "numpy", "numpy.load", arguments)


def _convert_to_saved_array(vm: Interpreter, value: Value) -> Value:
    if isinstance(value, (Array, List)):
        return call_numpy(vm, "numpy.array", value)
    return Unknown(vm.site, "the program saves a value that is not known to be an array", "numpy.load")


def _add_suffix(file: Value, suffix: str) -> Value:
    return file.removesuffix(suffix) + suffix if isinstance(file, str) else file


@file_model("save", "numpy")
def _save(vm: Interpreter, file: Value, arr: Value, *_: Value, **__: Value) -> Value:
    write_to_file(vm, _add_suffix(file, ".npy"), "numpy", _convert_to_saved_array(vm, arr))
    return None


@file_model("savez savez_compressed", "numpy")
def _save_archive(
    vm: Interpreter, file: Value, *args: Value, allow_pickle: Value = None, **named: Value
) -> Value:
    archive, path = Archive(), _add_suffix(file, ".npz")
    archive.data_path = path if isinstance(path, str) else ""
    for name, value in (named | {f"arr_{index}": value for index, value in enumerate(args)}).items():
        archive[name] = _convert_to_saved_array(vm, value)
    write_to_file(vm, path, "numpy", archive)
    return None


@file_model("File", "h5py")
def _open_hdf5(vm: Interpreter, name: Value, mode: Value = "r", *_: Value, **__: Value) -> Value:
    if mode != "r":
        record_write(vm, name, "hdf5", Unknown(vm.site, "the program writes the HDF5 file", "h5py.File"))
        raise UndecidedError
    return load_binary(vm, name, "hdf5", "h5py.File")


@file_model("loadmat matlab.loadmat", "scipy.io")
def _load_matlab(vm: Interpreter, file_name: Value, *, squeeze_me: Value = False, **options: Value) -> Value:
    if options.keys() - {"struct_as_record", "mat_dtype", "spmatrix"}:
        raise UndecidedError
    if isinstance(file_name, str) and "." not in file_name.rpartition("/")[2]:
        file_name += ".mat"
    return load_binary(vm, file_name, "matlab", "scipy.io.loadmat", {"squeeze_me": squeeze_me})


@file_model("load_file", "safetensors.numpy")
def _load_safetensors(vm: Interpreter, filename: Value) -> Value:
    return load_binary(vm, filename, "safetensors", "safetensors.numpy.load_file")


@file_model("safe_open", "safetensors")
def _open_safetensors(vm: Interpreter, filename: Value, framework: Value, device: Value = None) -> Value:
    if framework not in ("np", "numpy"):
        raise UndecidedError
    return load_binary(vm, filename, "safetensors", "safetensors.safe_open", {"container": "archive"})
