"""The contents of a data file, as plain data. `datafiles` produces it and the interpreter reads it."""

from typing import Literal, NamedTuple

from msgspec import Struct


class DataRequest(NamedTuple):
    """How the program reads a file. `options` are keyword arguments of the reader for `format`."""

    format: str
    options: frozendict[str, object] = frozendict()
    compression: str = ""  # "gzip", "bz2", "lzma", "zip", or "" for none


class _Info(Struct, frozen=True, tag=True):
    """The base of the records below. The tag lets the cache store their union."""


class Unreadable(_Info, frozen=True):
    """A file, or a part of one, whose shape is unknown."""

    reason: str  # a predicate whose subject is the file: "is truncated"
    is_missing: bool = False


class ArrayInfo(_Info, frozen=True):
    """An array or, with the shape (), a number whose value is not retained."""

    shape: tuple[int, ...]
    dtype_kind: str  # "f", "i", "b", or "" for any other dtype


class ObjectArrayInfo(_Info, frozen=True):
    """An array of dtype object, with 0 or 1 dimensions."""

    elements: Content  # the result of `tolist()`
    rank: int


class TextInfo(_Info, frozen=True):
    """A string whose characters are not retained."""


class BytesKey(_Info, frozen=True):
    """A dict key of type bytes."""

    value: bytes


class SequenceInfo(_Info, frozen=True):
    items: tuple[Content, ...]
    is_tuple: bool = False


class RepeatedInfo(_Info, frozen=True):
    """A long sequence. `item` describes every one of its items."""

    item: Content
    length: int
    is_tuple: bool = False


class MappingInfo(_Info, frozen=True):
    entries: tuple[tuple[Key, Content], ...]
    container: Container = "dict"


class LargeMappingInfo(_Info, frozen=True):
    """A dict whose keys are not retained."""

    length: int
    container: Container = "dict"


class TableInfo(_Info, frozen=True):
    row_count: int
    column_count: int | None  # None if the rows differ in length
    labels: tuple[str | int, ...] | None = None


class CorpusInfo(_Info, frozen=True):
    length: int  # in characters
    alphabet_size: int


class BytesInfo(_Info, frozen=True):
    size: int
    header: bytes = b""  # the magic number and dimensions of an IDX file; empty for any other file


type Container = Literal["dict", "archive", "hdf5"]  # the type of mapping that the library returns
type Key = bool | int | str | BytesKey | None
type Content = (
    bool
    | int
    | float
    | str
    | Unreadable
    | ArrayInfo
    | ObjectArrayInfo
    | TextInfo
    | SequenceInfo
    | RepeatedInfo
    | MappingInfo
    | LargeMappingInfo
    | TableInfo
    | CorpusInfo
    | BytesInfo
    | None
)
