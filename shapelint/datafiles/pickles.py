"""Pickles, read as opcodes. Nothing that a pickle names is imported or called."""

import codecs
import io
import pickletools
from dataclasses import dataclass
from typing import Any, NamedTuple

from shapelint.datafiles.dtypes import describe_array
from shapelint.datafiles.streams import BoundedFile, DataFileError
from shapelint.datafiles.summary import UNSUPPORTED_VALUE, Summarizer
from shapelint.ir.data import ArrayInfo, Content, ObjectArrayInfo
from shapelint.limits import LIMITS

_OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
_LENGTH_PREFIX_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_CONSTANTS = frozendict(NONE=None, NEWTRUE=True, NEWFALSE=False)
_PYTHON_2_STRINGS = ("STRING", "BINSTRING", "SHORT_BINSTRING")


class _Global(NamedTuple):
    """A class or function that the pickle refers to, by its top-level package and its name."""

    package: str
    name: str


@dataclass(slots=True, eq=False)
class _Object:
    """The result of a call that is not made. With no `constructor`, any value that is not tracked."""

    constructor: object = None
    arguments: object = None
    state: object = None


def read_pickle(file: BoundedFile, encoding: str = "ASCII") -> Content:
    """`encoding` is the argument of `pickle.load`: "bytes" leaves the strings of Python 2 undecoded."""
    try:
        document = _PickleReader(file, encoding).read_document()
    except ValueError:  # from pickletools, for an argument that is malformed or cut short
        if file.read(1):
            raise
        raise EOFError from None
    return Summarizer(_describe_object, retains_text=False).summarize(document)


class _PickleReader:
    """The unpickler's stack machine, with a record in place of each call."""

    def __init__(self, file: BoundedFile, encoding: str) -> None:
        self._file, self._encoding = file, encoding
        self._stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[object, object] = {}

    def read_document(self) -> object:
        for _ in range(LIMITS.max_pickle_opcodes):
            code = self._file.read(1)
            if not code:
                raise EOFError
            opcode = _OPCODES[code]
            if opcode.name == "STOP":
                return self._stack.pop()
            self._execute_opcode(opcode, self._read_argument(opcode))
        raise DataFileError(f"has more than the limit of {LIMITS.max_pickle_opcodes:,} pickle opcodes")

    def _read_argument(self, opcode: pickletools.OpcodeInfo) -> Any:
        """Long strings, which hold the elements of arrays, are skipped."""
        if opcode.arg is None:
            return None
        if prefix_bytes := _LENGTH_PREFIX_BYTES.get(opcode.arg.n):
            prefix = self._file.read(prefix_bytes)
            length = int.from_bytes(prefix, "little")
            if length > LIMITS.max_data_string_length:
                self._file.seek(length, io.SEEK_CUR)
                return _Object()
            return opcode.arg.reader(io.BytesIO(prefix + self._file.read(length)))
        if opcode.name == "STRING":  # the reader in pickletools accepts only ASCII
            return codecs.escape_decode(self._file.readline().strip()[1:-1])[0].decode("latin-1")
        return opcode.arg.reader(self._file)  # type: ignore[arg-type]

    def _pop_operands(self, opcode: pickletools.OpcodeInfo) -> list[Any]:
        if pickletools.markobject in opcode.stack_before:
            start = self._marks.pop() - opcode.stack_before.index(pickletools.markobject)
        else:
            start = len(self._stack) - len(opcode.stack_before)
        operands = self._stack[start:]
        del self._stack[start:]
        return operands

    def _execute_opcode(self, opcode: pickletools.OpcodeInfo, argument: Any) -> None:
        match opcode.name:
            case "MARK":
                self._marks.append(len(self._stack))
            case "MEMOIZE":
                self._memo[len(self._memo)] = self._stack[-1]
            case "PUT" | "BINPUT" | "LONG_BINPUT":
                self._memo[argument] = self._stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                self._stack.append(self._memo[argument])
            case "DUP":
                self._stack.append(self._stack[-1])
            case name:
                operands = self._pop_operands(opcode)
                if opcode.stack_after:
                    self._stack.append(self._build_value(name, argument, operands))

    def _build_value(self, opcode_name: str, argument: Any, operands: list[Any]) -> object:
        match opcode_name:
            case "EMPTY_LIST" | "LIST":
                return operands
            case "EMPTY_TUPLE" | "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(operands)
            case "EMPTY_DICT" | "DICT":
                return _set_items({}, operands)
            case "SETITEM" | "SETITEMS":
                return _set_items(operands[0], operands[1:])
            case "APPEND" | "APPENDS":
                if isinstance(operands[0], list):
                    operands[0].extend(operands[1:])
                return operands[0]
            case "GLOBAL" | "STACK_GLOBAL":
                module, name = operands or argument.split(" ", 1)
                return _Object(_Global(module.partition(".")[0], name))
            case "REDUCE":
                return _record_call(*operands)
            case "BUILD":
                if isinstance(operands[0], _Object):
                    operands[0].state = operands[1]
                return operands[0]
            case "EXT1" | "EXT2" | "EXT4" | "PERSID" | "INST":
                return _Object()
        if opcode_name in _PYTHON_2_STRINGS and isinstance(argument, str) and self._encoding == "bytes":
            return argument.encode("latin-1")
        return _CONSTANTS.get(opcode_name, _Object()) if argument is None else argument


def _set_items(target: object, keys_and_values: list[object]) -> object:
    if isinstance(target, dict):
        for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
            # Hashing a deeply nested tuple can overflow the C stack.
            target[_Object() if isinstance(key, tuple) else key] = value
    return target


def _record_call(function: object, arguments: object) -> object:
    match function, arguments:
        case _Object(_Global("collections", "OrderedDict"), None), ():
            return {}
        case _Object(_Global("_codecs", "encode"), None), (str(text), "latin1"):  # bytes, before protocol 3
            return text.encode("latin-1")
        case _Object(_Global() as name, None), tuple():
            return _Object(name, arguments)
    return _Object()


def _get_numpy_kind(dtype: object) -> str:
    match dtype:
        case _Object(_Global("numpy", "dtype"), (str(code), *_)):
            return code[:1]
        case _Object(_Global("numpy", "dtype"), (bytes(code), *_)):
            return code[:1].decode()
    return "V"


def _describe_object(summarizer: Summarizer, value: object) -> Content:
    """Recognize the calls by which NumPy pickles an array or a scalar."""
    match value:
        case _Object(
            _Global("numpy", "_reconstruct"),
            (_Object(_Global("numpy", "ndarray")), *_),
            (*_, tuple(shape), dtype, _, elements),
        ):
            kind = _get_numpy_kind(dtype)
            if kind == "O" and len(shape) <= 1 and isinstance(elements, list):
                return ObjectArrayInfo(summarizer.summarize(elements if shape else elements[0]), len(shape))
            return describe_array(shape, kind)
        case _Object(_Global("numpy", "_frombuffer"), (_, dtype, tuple(shape), "C" | "F")):
            return describe_array(shape, _get_numpy_kind(dtype))
        case _Object(_Global("numpy", "scalar"), (dtype, _)):
            scalar = describe_array((), _get_numpy_kind(dtype))
            return scalar if isinstance(scalar, ArrayInfo) and scalar.dtype_kind else UNSUPPORTED_VALUE
    return UNSUPPORTED_VALUE
