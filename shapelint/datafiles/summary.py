"""Reduces a parsed document of any size to Content of bounded size."""

from collections.abc import Callable, Sequence

from shapelint.datafiles.streams import DataFileError
from shapelint.ir.data import (
    ArrayInfo,
    BytesKey,
    Content,
    Key,
    LargeMappingInfo,
    MappingInfo,
    RepeatedInfo,
    SequenceInfo,
    TextInfo,
    Unreadable,
)
from shapelint.limits import LIMITS

UNSUPPORTED_VALUE = Unreadable("contains a value that is not an array, a container or a constant")
_HETEROGENEOUS = Unreadable("contains a long sequence whose items differ in shape")
_NUMBER_KINDS: dict[type, str] = {bool: "b", int: "i", float: "f"}


class Summarizer:
    """`describe_object` describes every value that is not a Python constant, list, tuple or dict."""

    def __init__(
        self,
        describe_object: Callable[[Summarizer, object], Content] = lambda *_: UNSUPPORTED_VALUE,
        retains_text: bool = True,
    ) -> None:
        self._describe_object, self._retains_text = describe_object, retains_text
        self._depth = self._visited_count = self._retained_count = 0

    def summarize(self, value: object) -> Content:
        self._visited_count += 1
        self._retained_count += 1
        if value is None or isinstance(value, (bool, float)):
            return value
        if isinstance(value, int):
            return value if _is_key(value) else ArrayInfo((), "i")
        if isinstance(value, str):
            return value if self._retains_text and _is_key(value) else TextInfo()
        if self._visited_count > LIMITS.max_visited_values:
            raise DataFileError(f"has more than the limit of {LIMITS.max_visited_values:,} values")
        if self._depth == LIMITS.max_data_depth:
            raise DataFileError(f"is nested deeper than the limit of {LIMITS.max_data_depth} levels")
        self._depth += 1
        if isinstance(value, (list, tuple)):
            content = self._summarize_sequence(value)
        elif isinstance(value, dict):
            content = self._summarize_mapping(value)
        else:
            content = self._describe_object(self, value)
        self._depth -= 1
        return content

    def _summarize_sequence(self, values: Sequence[object]) -> Content:
        start_count, is_tuple = self._retained_count, isinstance(values, tuple)
        items = tuple(map(self.summarize, values))
        value_count = self._retained_count - start_count
        if len(items) <= LIMITS.max_sequence_items and value_count <= LIMITS.max_sequence_values:
            return SequenceInfo(items, is_tuple)
        self._retained_count = start_count + value_count // len(items)
        return RepeatedInfo(_generalize_contents(items), len(items), is_tuple)

    def _summarize_mapping(self, mapping: dict[object, object]) -> Content:
        start_count = self._retained_count
        if len(mapping) <= LIMITS.max_mapping_entries and all(map(_is_key, mapping)):
            entries = tuple((_convert_key(key), self.summarize(item)) for key, item in mapping.items())
            if self._retained_count - start_count <= LIMITS.max_mapping_values:
                return MappingInfo(entries)
        self._retained_count = start_count
        return LargeMappingInfo(len(mapping))


def _is_key(value: object) -> bool:
    """Whether `value` is a constant that is small enough to retain and that the cache can encode."""
    if isinstance(value, int):
        return value.bit_length() < 64
    if isinstance(value, str):
        return (
            len(value) <= LIMITS.max_data_string_length and value.encode(errors="replace").decode() == value
        )
    return value is None or isinstance(value, bytes)


def _convert_key(key: object) -> Key:
    if isinstance(key, bytes):
        return BytesKey(key)
    assert key is None or isinstance(key, (int, str))
    return key


def _generalize_contents(items: Sequence[Content]) -> Content:
    """Return one Content that describes each of `items`."""
    first = items[0]
    if all(item == first for item in items):
        return first
    if kind := _get_common_number_kind(items):
        return ArrayInfo((), kind)
    if all(isinstance(item, (str, TextInfo)) for item in items):
        return TextInfo()
    sequences = [item for item in items if isinstance(item, SequenceInfo)]
    if len(sequences) == len(items) and len({(len(s.items), s.is_tuple) for s in sequences}) == 1:
        columns = zip(*(sequence.items for sequence in sequences), strict=True)
        return SequenceInfo(tuple(map(_generalize_contents, columns)), sequences[0].is_tuple)
    repeated = [item for item in items if isinstance(item, RepeatedInfo)]
    if len(repeated) == len(items) and len({(r.length, r.is_tuple) for r in repeated}) == 1:
        return RepeatedInfo(
            _generalize_contents([r.item for r in repeated]), repeated[0].length, repeated[0].is_tuple
        )
    records = [dict(item.entries) for item in items if isinstance(item, MappingInfo)]
    if len(records) == len(items) and all(record.keys() == records[0].keys() for record in records):
        return MappingInfo(
            tuple((key, _generalize_contents([r[key] for r in records])) for key in records[0])
        )
    return _HETEROGENEOUS


def _get_common_number_kind(items: Sequence[Content]) -> str:
    """Return the dtype kind that NumPy would give an array of `items`, or "" unless all are numbers."""
    kinds = {
        item.dtype_kind
        if isinstance(item, ArrayInfo) and not item.shape
        else _NUMBER_KINDS.get(type(item), "")
        for item in items
    }
    return "" if "" in kinds else next(kind for kind in "fib" if kind in kinds)
