"""Copies what a call returned and wrote, with other values in place of its inputs."""

from copy import copy
from typing import cast

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import IntExpr, Symbol, allocate_id, substitute
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.memoization.fingerprint import CONSTANT_TYPES, NotMemoizableError
from shapelint.values.arrays import Array, Unknown, UnrankedShape
from shapelint.values.containers import Dict, Items, List, UnknownStr
from shapelint.values.heap import HeapObject, Value
from shapelint.values.objects import Class, Function, Instance, OptionalValue


class Copier:
    """Copies the values that were created after `start_time`. `replacements` maps input ids to values."""

    def __init__(self, vm: Interpreter, replacements: dict[int, Value], start_time: int) -> None:
        self._vm, self._copies, self._start_time = vm, replacements, start_time
        self._symbols: dict[Symbol, Symbol] = {}

    def copy_value(self, value: Value) -> Value:
        """Return a copy of `value`. Raises NotMemoizableError for a closure, an iterator or a view."""
        if id(value) in self._copies:
            return self._copies[id(value)]
        if type(value) in CONSTANT_TYPES or type(value) is float or _is_global_definition(value):
            return value
        match value:
            case SymbolicInt():
                result: Value = self._copy_dim(value)
            case Array():
                result = self._copy_array(value)
            case Items():
                return Items._make(map(self.copy_value, value))
            case tuple() if type(value) is tuple:
                return tuple(map(self.copy_value, value))
            case OptionalValue():
                return OptionalValue(self.copy_value(value.value))
            case UnknownStr(length=None):
                return UnknownStr()
            case Unknown(may_alias=(), alternatives=()) if not isinstance(value.parts, HeapObject):
                result = self._copies[id(value)] = twin = value.create_sibling()
                twin.name = value.name
                twin.as_array = value.as_array and cast("Array", self.copy_value(value.as_array))
            case List() | Dict() | Instance():
                return self._copy_object(value)
            case _:
                raise NotMemoizableError
        self._copies[id(value)] = result
        return result

    def _copy_dim(self, dim: SymbolicInt) -> SymbolicInt:
        if type(dim.size) is int:
            return dim
        size = substitute(self._vm.constraints.resolve(dim.size), self._copy_symbol)
        return (
            dim
            if size == dim.size
            else SymbolicInt(size, dim.site, dim.name, dim.loops, evidence=dim.evidence)
        )

    def _copy_symbol(self, symbol: Symbol) -> IntExpr | None:
        """Return a new symbol for one that the call created, such as the count of a mask."""
        if symbol.allocation_id < self._start_time or symbol.definition:
            return None
        if symbol not in self._symbols:
            self._symbols[symbol] = twin = copy(symbol)
            twin.allocation_id, twin.derived = allocate_id(), None
        return self._symbols[symbol].size

    def _copy_unranked_shape(self, shape: UnrankedShape) -> UnrankedShape:
        if shape.allocation_id < self._start_time:
            return cast("UnrankedShape", self._copies.get(id(shape), shape))
        result = self._copies.setdefault(id(shape), UnrankedShape(shape.site, shape.name, shape.max_rank))
        return cast("UnrankedShape", result)

    def _copy_array(self, array: Array) -> Array:
        """The copy keeps the operation and the inputs of `array`, so rules can follow its history."""
        result, shape = array.__copy__(), self._vm.shape(array)
        if isinstance(shape, UnrankedShape):
            result.shape = self._copy_unranked_shape(shape)
        else:
            result.shape = tuple([cast("SymbolicInt", self.copy_value(dim)) for dim in shape])
            result.evidence = self._vm.get_rank_evidence(array)
        if array.has_known_elements and shape != ():
            raise NotMemoizableError  # a store into the copy would have to reach its views
        result.identity = array.identity and allocate_id()
        return result

    def _copy_object(self, original: List | Dict | Instance) -> HeapObject:
        if original.may_alias or original.allocation_id < self._start_time:
            raise NotMemoizableError
        result = self._copies[id(original)] = copy(original)
        result.allocation_id = allocate_id()
        for key, value in original.items():
            if type(key) not in CONSTANT_TYPES and not isinstance(key, (int, str)):
                raise NotMemoizableError
            result[key] = self.copy_value(value)
        return result


def _is_global_definition(value: Value) -> bool:
    if isinstance(value, Class):
        return all(map(_is_global_definition, value.methods))
    return isinstance(value, Function) and value.scope.parent is None
