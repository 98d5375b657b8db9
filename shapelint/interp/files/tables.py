"""The functions that read delimited text: `loadtxt`, `genfromtxt`, `pandas.read_csv` and the `csv` module."""

from collections.abc import Mapping

from shapelint.dims.dim import ONE, SymbolicInt
from shapelint.interp.arrays import apply_shape_function
from shapelint.interp.files.contents import create_file_array, create_file_dim
from shapelint.interp.files.handles import attach_reader, consume_source, is_file_object, write_to_file
from shapelint.interp.files.register import file_model
from shapelint.interp.files.sources import (
    FileSource,
    FromDisk,
    FromProgram,
    ReadResult,
    create_unread_value,
    infer_compression,
    read_file,
    to_constants,
)
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_value
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.coerce import to_kind
from shapelint.ops.kinds import get_dtype_name
from shapelint.values.arrays import Array, ColumnLabels, Dims, PandasValue, Unknown, UnrankedShape
from shapelint.values.containers import Dict, IterableValue, List, UnknownStr, create_repeated_items
from shapelint.values.heap import Value
from shapelint.values.objects import External
from shapelint.values.type_guards import is_tuple_of
lazy from shapelint.ir.data import TableInfo

type Options = dict[str, object]

_LOADTXT_PARAMETERS = "dtype comments delimiter converters skiprows usecols unpack ndmin encoding max_rows"
_GENFROMTXT_PARAMETERS = "dtype comments delimiter skip_header skip_footer converters"
_NUMPY_OPTIONS = {"comments", "delimiter", "usecols", "max_rows", "quotechar", "skip_footer", "encoding"}
_NUMPY_VALUE_OPTIONS = {"dtype", "converters", "missing_values", "filling_values", "autostrip"}
_PANDAS_OPTIONS = {"delimiter", "header", "names", "usecols", "index_col", "nrows", "encoding"}
_PANDAS_OPTIONS |= {"quotechar", "comment", "skipinitialspace"}
# These affect the values in a frame, but not its shape.
_PANDAS_VALUE_OPTIONS = {
    "dtype",
    "engine",
    "low_memory",
    "memory_map",
    "float_precision",
    "thousands",
    "decimal",
}
_PANDAS_VALUE_OPTIONS |= {"na_values", "keep_default_na", "na_filter", "true_values", "false_values"}
_PANDAS_VALUE_OPTIONS |= {"dayfirst", "date_format", "infer_datetime_format"}
_CSV_OPTIONS = {"delimiter", "quotechar", "skipinitialspace"}


def _open_table(vm: Interpreter, file: Value) -> FileSource:
    source = consume_source(vm, file)
    return source if is_file_object(file) else source._replace(compression=infer_compression(file))


def _add_source_options(source: FileSource, options: Options | None, skipped_lines: object) -> Options | None:
    """Add the reader's options that depend on the state of the file. Return None if they are unknown."""
    if options is None or source.position is None or not isinstance(skipped_lines, int):
        return None
    if source.position and source.encoding is None:  # a byte offset
        return None
    encoding = source.encoding or options.get("encoding") or "utf-8"
    return options | {"encoding": encoding, "skipped_lines": source.position + skipped_lines}


def _get_table(result: ReadResult) -> TableInfo | None:
    return result.content if isinstance(result, FromDisk) and isinstance(result.content, TableInfo) else None


def _create_table_dims(vm: Interpreter, result: ReadResult) -> Dims | None:
    table = _get_table(result)
    if table is None or table.column_count is None or not isinstance(result, FromDisk):
        return None
    return tuple(
        create_file_dim(vm, size, result.data_path) for size in (table.row_count, table.column_count)
    )


def _without(arguments: Mapping[str, Value], names: set[str]) -> dict[str, Value]:
    return {name: value for name, value in arguments.items() if name not in names}


def _load_text(vm: Interpreter, function: str, file: Value, arguments: dict[str, Value]) -> Value:
    """Model `numpy.loadtxt` or `numpy.genfromtxt`, named by `function`."""
    source, dtype = _open_table(vm, file), arguments.get("dtype", "float")
    constants = to_constants(vm, _without(arguments, _NUMPY_VALUE_OPTIONS)) or {}
    is_supported = len(constants) == len(_without(arguments, _NUMPY_VALUE_OPTIONS))
    unpack, min_rank = constants.pop("unpack", False), constants.pop("ndmin", 0)
    skipped_lines = constants.pop("skiprows" if function == "loadtxt" else "skip_header", 0)
    is_supported &= constants.keys() <= _NUMPY_OPTIONS and isinstance(constants.get("delimiter"), str | None)
    # A structured dtype, which genfromtxt infers for None, gives one record per row.
    is_supported &= "," not in (get_dtype_name(dtype) or ",") and min_rank in (0, 1, 2)
    dtype_kind = to_kind(dtype, "f") if is_supported else ""
    is_numeric = dtype_kind in ("f", "i") and arguments.get("converters") is None
    options = constants | {"is_numeric": is_numeric} if is_supported else None
    result = read_file(vm, source, function, _add_source_options(source, options, skipped_lines), "text")

    dims = _create_table_dims(vm, result)
    if isinstance(result, FromProgram) and not skipped_lines and not source.position:
        dims = _get_saved_dims(vm, result.value, constants)
    if dims is None:
        return _load_unread_text(vm, function, source, arguments, result)
    if min_rank != 2:
        dims = tuple(dim for dim in dims if not vm.is_one(dim)) or (ONE,) * (min_rank == 1)
    return create_file_array(vm, dims[::-1] if unpack else dims, "" if dtype_kind == "O" else dtype_kind)


def _get_saved_dims(vm: Interpreter, saved: Value, options: Options) -> Dims | None:
    """Return the rows and columns that `savetxt` wrote, if all rows are read with the same delimiter."""
    match saved:
        case tuple(dims), str(delimiter) if options.keys() <= {"delimiter", "encoding", "usecols"}:
            if (usecols := options.get("usecols")) is not None:
                dims = dims[0], SymbolicInt(len(usecols) if isinstance(usecols, tuple) else 1, vm.site)
            is_same_delimiter = delimiter.strip() == str(options.get("delimiter") or "").strip()
            if is_same_delimiter and is_tuple_of(dims, SymbolicInt) and all(map(vm.value, dims)):
                return dims
    return None


def _load_unread_text(
    vm: Interpreter, function: str, source: FileSource, arguments: dict[str, Value], result: ReadResult
) -> Value:
    """Return the symbolic result of the shape function, which records why the file was not read."""
    value = apply_shape_function(vm, SHAPE_FUNCTIONS[f"numpy.{function}"], [source.path], arguments)
    unread = create_unread_value(vm, result, f"numpy.{function}")
    if isinstance(value, Array) and isinstance(value.shape, UnrankedShape):
        value.arguments = (unread,)
    return unread if isinstance(value, Unknown) else value


@file_model("loadtxt", "numpy")
def _loadtxt(vm: Interpreter, fname: Value, *args: Value, **kwargs: Value) -> Value:
    return _load_text(
        vm, "loadtxt", fname, dict(zip(_LOADTXT_PARAMETERS.split(), args, strict=False)) | kwargs
    )


@file_model("genfromtxt", "numpy")
def _genfromtxt(vm: Interpreter, fname: Value, *args: Value, **kwargs: Value) -> Value:
    names = _GENFROMTXT_PARAMETERS.split() + [f"argument {index}" for index in range(len(args))]
    return _load_text(vm, "genfromtxt", fname, dict(zip(names, args, strict=False)) | kwargs)


@file_model("savetxt", "numpy")
def _savetxt(
    vm: Interpreter,
    fname: Value,
    X: Value,
    fmt: Value = "%e",
    delimiter: Value = " ",
    *args: Value,
    **kwargs: Value,
) -> Value:
    shape = vm.shape(X) if isinstance(X, Array) else None
    is_plain = (
        isinstance(fmt, str) and fmt.count("%") == 1 and not args and kwargs.keys() <= {"header", "footer"}
    )
    is_known = is_plain and isinstance(shape, tuple) and len(shape) in (1, 2)
    saved = ((*shape, ONE)[:2], delimiter) if is_known and isinstance(shape, tuple) else vm.unknown()
    write_to_file(vm, fname, "text", saved)
    return None


def _get_pandas_options(
    vm: Interpreter, source: FileSource, arguments: Mapping[str, Value]
) -> Options | None:
    options = to_constants(vm, _without(arguments, _PANDAS_VALUE_OPTIONS))
    if options is None:
        return None
    separator, skipped_lines = options.pop("sep"), options.pop("skiprows", 0) or 0
    delimiter = options.get("delimiter") or separator
    is_whitespace = options.pop("delim_whitespace", False) or delimiter == r"\s+"
    options["delimiter"] = None if is_whitespace else "\t" if delimiter == r"\t" else delimiter
    if options.get("header", "infer") == "infer":
        options["header"] = 0 if options.get("names") is None else None
    dates = options.pop("parse_dates", None)  # a nested list merges columns
    is_supported = (
        options.pop("compression", "infer") in ("infer", source.compression)
        and options.keys() <= _PANDAS_OPTIONS
        and (is_whitespace or (isinstance(delimiter, str) and len(str(options["delimiter"])) == 1))
        and type(options["header"]) in (int, type(None))
        and not (isinstance(dates, tuple) and tuple in map(type, dates))
    )
    return _add_source_options(source, options if is_supported else None, skipped_lines)


def _read_frame(vm: Interpreter, file: Value, arguments: dict[str, Value]) -> Value:
    source = _open_table(vm, file)
    result = read_file(vm, source, "pandas", _get_pandas_options(vm, source, arguments), "text")
    dims, table = _create_table_dims(vm, result), _get_table(result)
    if dims is not None and table is not None and table.labels is not None:
        return PandasValue(dims, ColumnLabels(table.labels, dims[0].data_path))
    frame = apply_shape_function(vm, SHAPE_FUNCTIONS["pandas.read_csv"], [source.path], arguments)
    return create_unread_value(vm, result, "pandas.read_csv") if isinstance(frame, Unknown) else frame


@file_model("read_csv", "pandas")
def _read_csv(vm: Interpreter, filepath_or_buffer: Value, sep: Value = ",", **kwargs: Value) -> Value:
    return _read_frame(vm, filepath_or_buffer, {"sep": sep, **kwargs})


@file_model("read_table", "pandas")
def _read_table(vm: Interpreter, filepath_or_buffer: Value, sep: Value = "\t", **kwargs: Value) -> Value:
    return _read_frame(vm, filepath_or_buffer, {"sep": sep, **kwargs})


def _read_rows(vm: Interpreter, file: Value, arguments: Mapping[str, Value], is_dict_reader: bool) -> Value:
    source, options = consume_source(vm, file), to_constants(vm, arguments)
    is_supported = options is not None and options.keys() <= _CSV_OPTIONS and is_file_object(file)
    options = (options or {}) | {"is_dict_reader": is_dict_reader} if is_supported else None
    result = read_file(vm, source, "csv", _add_source_options(source, options, 0), "text")
    table = _get_table(result)
    if table is None or not isinstance(result, FromDisk) or not table.column_count:
        return create_unread_value(vm, result, "csv.reader")
    labels, data_path = table.labels or (), result.data_path
    column_count = create_file_dim(vm, table.column_count, data_path)

    def create_row(_: SymbolicInt) -> Value:
        if not is_dict_reader:
            return List(create_repeated_items(UnknownStr(), column_count))
        row = Dict()
        row.update({label: UnknownStr() for label in labels})
        row.data_path = data_path
        return row

    rows = IterableValue(create_file_dim(vm, table.row_count - is_dict_reader, data_path), create_row)
    return attach_reader(vm, file, call_value(vm, External("builtins.iter"), [rows], {}))


@file_model("reader", "csv")
def _create_csv_reader(vm: Interpreter, file: Value, /, **arguments: Value) -> Value:
    return _read_rows(vm, file, arguments, is_dict_reader=False)


@file_model("DictReader", "csv")
def _create_dict_reader(vm: Interpreter, f: Value, **arguments: Value) -> Value:
    return _read_rows(vm, f, arguments, is_dict_reader=True)
