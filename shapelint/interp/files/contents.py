"""Converts the contents of a data file to abstract values."""

from collections.abc import Callable
from dataclasses import dataclass

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.evidence import Evidence
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.files.archives import Archive, Hdf5Group
from shapelint.interp.interpreter import Interpreter
from shapelint.ops.registry import record_result
from shapelint.values.arrays import OBJECTS, Array, Dims, Unknown, create_scalar
from shapelint.values.containers import (
    LENGTH,
    UNLISTED_VALUES,
    Dict,
    List,
    UnknownStr,
    create_exact_items,
    create_repeated_items,
)
from shapelint.values.heap import Value
from shapelint.values.objects import create_constant_function
lazy from shapelint.ir import data

FILE_OPERATION = "read_file"  # the `op` of an array whose shape was read from a file
_MAPPING_TYPES = frozendict(dict=Dict, archive=Archive, hdf5=Hdf5Group)


def create_file_dim(vm: Interpreter, size: int, data_path: str) -> SymbolicInt:
    """An empty `data_path` stands for a string literal in the program."""
    evidence = Evidence.FILE if data_path else Evidence.SOURCE
    return SymbolicInt(size, vm.site, evidence=evidence, data_path=data_path)


def create_file_array(vm: Interpreter, dims: Dims, dtype_kind: str) -> Array:
    array = Array(dims, dtype_kind)
    array.evidence = Evidence.FILE
    vm.start_operation()
    return record_result(vm, array, FILE_OPERATION, (), ())


@dataclass(frozen=True)
class ContentConverter:
    """Creates the value that the function `library` returns for the contents of the file at `data_path`."""

    vm: Interpreter
    data_path: str
    library: str
    mapping_hook: Callable[[Dict], Value] = lambda mapping: mapping  # as `object_hook` in `json.load`

    def convert(self, content: data.Content) -> Value:
        vm = self.vm
        match content:
            case None | bool() | float() | str():
                return content
            case int():
                return self._create_dim(content)
            case data.TextInfo():
                return UnknownStr()
            case data.ArrayInfo((), dtype_kind):
                return create_scalar(dtype_kind) if dtype_kind else self._create_unknown("contains a scalar")
            case data.ArrayInfo(shape, dtype_kind):
                return create_file_array(vm, tuple(map(self._create_dim, shape)), dtype_kind)
            case data.ObjectArrayInfo():
                return self._convert_object_array(content)
            case data.SequenceInfo(items, is_tuple):
                vm.budget.charge(len(items) // 16)
                values = tuple(map(self.convert, items))
                return values if is_tuple else List(create_exact_items(values))
            case data.RepeatedInfo(item, length, is_tuple):
                repeated = create_repeated_items(self.convert(item), self._create_dim(length))
                return List(repeated, "tuple" if is_tuple else "list")
            case data.MappingInfo():
                return self.mapping_hook(self._convert_mapping(content))
            case data.LargeMappingInfo(length, container):
                mapping = _MAPPING_TYPES[container]()
                mapping[UNLISTED_VALUES] = self._create_unknown("has too many keys to track")
                mapping[LENGTH] = self._create_dim(length)
                return self.mapping_hook(mapping)
        assert isinstance(content, data.Unreadable)
        return self._create_unknown(content.reason)

    def _create_dim(self, size: int) -> SymbolicInt:
        return create_file_dim(self.vm, size, self.data_path)

    def _create_unknown(self, reason: str) -> Unknown:
        return Unknown(self.vm.site, f"{self.data_path or 'the text'} {reason}", self.library)

    def _convert_mapping(self, content: data.MappingInfo) -> Dict:
        self.vm.budget.charge(len(content.entries) // 16)
        mapping = _MAPPING_TYPES[content.container]()
        mapping.data_path = self.data_path
        for key, item in content.entries:
            value = mapping[key.value if isinstance(key, data.BytesKey) else key] = self.convert(item)
            if isinstance(key, str) and key.isidentifier():
                assign_display_name(value, key)
        return mapping

    def _convert_object_array(self, content: data.ObjectArrayInfo) -> Unknown:
        """Return an unknown value of which only the ways to reach the elements are known."""
        elements = self.convert(content.elements)
        array = Unknown(self.vm.site, f"{self.data_path} contains an array of objects", OBJECTS)
        array.parts = {"tolist": create_constant_function(elements)}
        if content.rank == 0:
            array.parts["item"] = create_constant_function(elements)
        elif isinstance(elements, List):
            array.parts |= {("item", index): item for index, item in enumerate(elements.content.head)}
        return array
