"""The reader of each format, and the entry point that turns any failure into `Unreadable`."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import IO, NamedTuple

from shapelint.datafiles.streams import BoundedFile, DataFileError, open_decompressed
from shapelint.ir.data import Content, DataRequest, Unreadable

_GIT_LFS_PREFIX = b"version https://git-lfs.github.com/spec/"


class Format(NamedTuple):
    module: str  # in this package; imported only when a file of this format is read
    function: str  # takes a BoundedFile and the options of the request, and returns Content
    description: str
    is_config: bool = False  # its Content retains string values, so it is never written to the cache


FORMATS = frozendict(
    numpy=Format("npy", "read_numpy", "NumPy"),
    hdf5=Format("hdf5", "read_hdf5", "HDF5"),
    matlab=Format("matlab", "read_matlab", "MATLAB"),
    safetensors=Format("safetensors", "read_safetensors", "safetensors"),
    pickle=Format("pickles", "read_pickle", "pickle"),
    bytes=Format("idx", "read_bytes", "binary"),
    corpus=Format("plain_text", "read_corpus", "text"),
    loadtxt=Format("numpy_text", "read_loadtxt", "numeric text"),
    genfromtxt=Format("numpy_text", "read_genfromtxt", "numeric text"),
    pandas=Format("pandas_csv", "read_frame", "CSV"),
    csv=Format("csv_rows", "read_rows", "CSV"),
    json=Format("json_config", "read_json", "JSON", is_config=True),
    yaml=Format("yaml_config", "read_yaml", "plain YAML", is_config=True),
    toml=Format("toml_config", "read_toml", "TOML", is_config=True),
    ini=Format("ini_config", "read_ini", "INI", is_config=True),
)


def read_content(stream: IO[bytes], request: DataRequest) -> Content:
    """Describe what the seekable `stream` contains. No input makes this raise."""
    data_format = FORMATS[request.format]
    module = import_module(f"shapelint.datafiles.{data_format.module}")
    read: Callable[..., Content] = getattr(module, data_format.function)
    try:
        if stream.read(len(_GIT_LFS_PREFIX)) == _GIT_LFS_PREFIX:
            return Unreadable("is a Git LFS pointer; run `git lfs pull`")
        stream.seek(0)
        with warnings.catch_warnings(action="ignore"):
            return read(open_decompressed(BoundedFile(stream), request.compression), **request.options)
    except DataFileError as error:
        return Unreadable(str(error))
    except EOFError:
        return Unreadable("is truncated")
    except UnicodeDecodeError as error:
        return Unreadable(f"is not valid {error.encoding} text")
    except RecursionError:
        return Unreadable("is nested too deeply")
    except Exception:  # parsers raise many types on malformed input, with messages that quote the input
        return Unreadable(f"is not a valid {data_format.description} file")
