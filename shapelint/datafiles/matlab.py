"""MATLAB files up to version 7.2, through SciPy, which is an optional dependency."""

from importlib.util import find_spec

lazy from scipy.io.matlab import matfile_version, whosmat  # type: ignore[import-untyped]

from shapelint.datafiles.dtypes import describe_array
from shapelint.datafiles.streams import BoundedFile, DataFileError, check_not_truncated
from shapelint.datafiles.summary import UNSUPPORTED_VALUE, Summarizer
from shapelint.ir.data import Content

_VERSION_5_HEADER_BYTES = 128
_VERSION_5_METADATA = ("__header__", "__version__", "__globals__")
_FLOAT_CLASSES = ("double", "single")


def read_matlab(file: BoundedFile, squeeze_me: bool = False) -> Content:
    if find_spec("scipy") is None:
        raise DataFileError("is a MATLAB file; install `shapelint[matlab]` to read it")
    variables: dict[str, Content] = {}
    if matfile_version(file)[0] == 1:
        _check_version_5_size(file)
        variables = dict.fromkeys(_VERSION_5_METADATA, UNSUPPORTED_VALUE)
    for name, shape, matlab_class in whosmat(file):
        variables[name] = _describe_variable(shape, matlab_class, squeeze_me)
    return Summarizer(lambda _, content: content).summarize(variables)  # type: ignore[arg-type, return-value]


def _check_version_5_size(file: BoundedFile) -> None:
    """Follow the byte counts of the variables. `whosmat` does not notice a truncated one."""
    file_size = file.measure_size()
    file.seek(0)
    is_little_endian = file.read(_VERSION_5_HEADER_BYTES).endswith(b"IM")
    while tag := file.read(8):
        byte_count = int.from_bytes(tag[4:], "little" if is_little_endian else "big")
        if not byte_count:
            raise DataFileError("is truncated")
        check_not_truncated(file_size, file.seek(file.tell() + byte_count))
    file.seek(0)


def _describe_variable(shape: tuple[int, ...], matlab_class: str, squeeze_me: bool) -> Content:
    """A logical may be sparse, and MATLAB stores a double that has integer values as an integer."""
    if matlab_class not in _FLOAT_CLASSES and not matlab_class.startswith(("int", "uint")):
        return UNSUPPORTED_VALUE
    if squeeze_me:
        shape = (0,) if 0 in shape else tuple(size for size in shape if size != 1)
    return describe_array(shape, "" if matlab_class in _FLOAT_CLASSES else "i")
