"""Converts live numbers, arrays, frames and containers to abstract values."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.interp.constants import from_native
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.interpreter import Interpreter
from shapelint.ipython.introspection import get_qualified_name, has_type
from shapelint.ops.catalogue import register_library
from shapelint.ops.registry import record_result
from shapelint.values.arrays import ANY_LABEL, OBJECTS, OWN_TENSOR, Array, PandasValue, Unknown, create_scalar
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    Items,
    List,
    Range,
    SliceValue,
    UnknownStr,
    create_exact_items,
    to_dict_key,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External

MAX_CONTAINER_ITEMS = 256  # of a larger container, only the length and the first items are known
LEADING_ITEM_COUNT = 2
MAX_CONVERTED_ITEMS = 4_096  # over all containers and objects, for one cell
MAX_DEPTH = 40
MAX_STRING_LENGTH = 1_000
MAX_SCANNED_NUMBERS = 100_000

LIVE_OPERATION = "live_value"  # the `op` of an array whose shape was read from the kernel

_ELEMENT_KINDS = frozendict(f="f", i="i", u="i", b="b")
_PANDAS_TYPES = ("pandas.DataFrame", "pandas.Series")
_GENERATOR_TYPES = (np.random.Generator, np.random.RandomState)


def _is_exactly(value: object, *types: type) -> bool:
    return any(type(value) is candidate for candidate in types)


class DataConverter:
    """Converts objects for the interpreter `vm`. It keeps no reference to any of them."""

    def __init__(self, vm: Interpreter) -> None:
        self.vm = vm
        self._converted: dict[int, Value] = {}  # by `id`, so that aliases remain aliases
        self._remaining_items = MAX_CONVERTED_ITEMS
        self._depth = 0

    def convert(self, value: Any) -> Value:
        if value is None or value is ... or _is_exactly(value, bool, float):
            constant: Value = value
            return constant
        if _is_exactly(value, str, bytes):
            return value if len(value) <= MAX_STRING_LENGTH else self._convert_long_string(value)
        if _is_exactly(value, int, complex):
            number = from_native(self.vm, value)
            if isinstance(number, SymbolicInt):
                number.evidence = Evidence.RUNTIME
            return number
        if id(value) not in self._converted:
            self._depth += 1
            try:
                is_too_deep = self._depth > MAX_DEPTH
                self.register(value, self.create_unknown(value))  # what a reference cycle sees
                if not is_too_deep:
                    self.register(value, self.convert_object(value))
            finally:
                self._depth -= 1
        return self._converted[id(value)]

    def convert_named(self, value: object, name: object) -> Value:
        """Convert `value`, which the program stores under the variable, attribute or key `name`."""
        converted = self.convert(value)
        return assign_display_name(converted, name) if type(name) is str else converted

    def register[V: Value](self, value: object, converted: V) -> V:
        """Make `converted` stand for `value`. Call this before converting members that may refer to it."""
        self._converted[id(value)] = converted
        return converted

    def reserve_items(self, count: int) -> bool:
        """Return whether `count` more items may be converted, and if so count them."""
        if count > min(MAX_CONTAINER_ITEMS, self._remaining_items):
            return False
        self._remaining_items -= count
        return True

    def create_unknown(self, value: object) -> Unknown:
        type_name = get_qualified_name(type(value))
        library = OWN_TENSOR if has_type(value, np.ndarray) else type_name
        return Unknown(self.vm.site, f"its value in the kernel is a `{type_name}`", library)

    def convert_object(self, value: Any) -> Value:
        """Convert `value`, which has an identity. A subclass extends this to more types."""
        if _is_exactly(value, np.ndarray, np.matrix, np.memmap):
            return self._convert_array(value)
        if _is_exactly(value, list, tuple, set, frozenset):
            return self._convert_sequence(value)
        if _is_exactly(value, dict, OrderedDict, defaultdict):
            return self._convert_mapping(value)
        if _is_exactly(value, range):
            return Range(*map(self._create_dim, (value.start, value.stop, value.step)))
        if _is_exactly(value, slice):
            return SliceValue(*map(self.convert, (value.start, value.stop, value.step)))
        if _is_exactly(value, *_GENERATOR_TYPES):
            return External("numpy.random")
        type_name = get_qualified_name(type(value))
        if has_type(value, np.generic) and type_name.startswith("numpy."):
            return self._convert_array(value)
        if type_name.startswith("jaxlib.") and type_name.endswith(".ArrayImpl"):
            self.vm.record_import("jax")
            return self._convert_array(value)
        if type_name == "sklearn.utils.Bunch":
            return self._convert_mapping(value)
        return self._convert_frame(value) if type_name in _PANDAS_TYPES else self.create_unknown(value)

    def _create_dim(self, size: int) -> SymbolicInt:
        return SymbolicInt(size, self.vm.site, evidence=Evidence.RUNTIME)

    def _convert_long_string(self, text: str | bytes) -> Value:
        return UnknownStr(self._create_dim(len(text))) if type(text) is str else self.create_unknown(text)

    def _convert_array(self, value: Any) -> Value:
        if value.dtype.kind in "OV":
            return Unknown(self.vm.site, "its elements are objects or records", OBJECTS)
        dims = tuple(map(self._create_dim, value.shape))
        array = Array(dims, _ELEMENT_KINDS.get(value.dtype.kind, ""), type(value) is np.matrix)
        array.evidence, array.dtype_name = Evidence.RUNTIME, value.dtype.name
        if has_type(value, np.integer):
            array.as_size = self._create_dim(int(value))
        self.vm.start_operation()
        return record_result(self.vm, array, LIVE_OPERATION, (), ())

    def _convert_frame(self, value: Any) -> PandasValue:
        register_library("pandas")
        dtypes = value.dtypes if value.ndim == 2 else [value.dtype]
        has_objects = any(dtype == np.dtype(object) for dtype in dtypes)
        dims = tuple(map(self._create_dim, value.shape))
        return PandasValue(dims, nested_labels=frozenset([ANY_LABEL] if has_objects else []))

    def _convert_sequence(self, value: Any) -> Value:
        is_set = _is_exactly(value, set, frozenset)
        sequence = List(create_exact_items(()), "set" if is_set else type(value).__name__)
        if type(value) is not tuple:
            self.register(value, sequence)
        if self.reserve_items(len(value)):
            items = tuple(map(self.convert, tuple(value)))
            sequence[0] = create_exact_items(items)
            return items if type(value) is tuple else sequence
        head = () if is_set else tuple(map(self.convert, value[:LEADING_ITEM_COUNT]))
        sequence[0] = Items(head, self._summarize_items(value, len(value)), (), self._create_dim(len(value)))
        return sequence

    def _convert_mapping(self, value: dict[Any, Any]) -> Dict:
        mapping = self.register(value, Dict())
        if type(value) is defaultdict:
            mapping.factory = self.convert(value.default_factory)
        for key, item in list(value.items()) if self.reserve_items(len(value)) else ():
            if (converted_key := to_dict_key(self.convert(key))) is not ABSENT:
                mapping[converted_key] = self.convert_named(item, key)
        if len(mapping) != len(value):
            mapping[UNLISTED_VALUES] = self._summarize_items(value.values(), len(value))
            mapping[LENGTH] = self._create_dim(len(value))
        return mapping

    def _summarize_items(self, items: Iterable[object], count: int) -> Value:
        """Return a value that stands for each of the `count` `items` of a container."""
        if count <= MAX_SCANNED_NUMBERS and set(map(id, map(type, items))) <= {id(int), id(float)}:
            return create_scalar("")
        return Unknown(self.vm.site, "it is an item of a container that is too large to inspect")
