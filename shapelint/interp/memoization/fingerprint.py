"""Describes the values that a call can reach, so that two calls can be compared."""

from collections.abc import Iterable

from shapelint.dims.dim import SymbolicInt
from shapelint.dims.poly import Kind, get_symbols
from shapelint.interp.effects import get_effects
from shapelint.interp.interpreter import Interpreter
from shapelint.ir.nodes import AugAssign
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape
from shapelint.values.containers import Dict, IndexedStr, Items, List, Range, SliceValue, UnknownStr
from shapelint.values.heap import Absent, HeapObject, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Imported,
    Instance,
    Module,
    OptionalValue,
    Partial,
    Scope,
)

CONSTANT_TYPES = frozenset([type(None), bool, str, bytes, External, type(...), object, Absent])


class NotMemoizableError(Exception):
    """A call reaches too many values, or creates one that cannot be copied."""


class Fingerprint:
    """The shapes, constants and aliasing of some values, independent of which objects hold them."""

    def __init__(self, vm: Interpreter, max_size: int) -> None:
        self._vm, self._max_size = vm, max_size
        self.structure: list[object] = []  # must be equal for two calls to be equivalent
        self.scalars: list[object] = []  # floats, counters and loss histories, which seldom affect a shape
        self.references: list[Value] = []  # the arrays and mutable objects, in the order of the walk
        self.dims: list[SymbolicInt] = []  # likewise
        self._indices: dict[int, int] = {}  # into `references`, by id

    def get_index(self, value: Value) -> int | None:
        """Return the index of `value` in `references`, or None if the walk has not met it."""
        return self._indices.get(id(value))

    def compare_scalars(self, other: Fingerprint) -> frozenset[int]:
        """Return the indices at which `scalars` differ from those of `other`, whose structure is equal."""
        pairs = zip(self.scalars, other.scalars, strict=True)
        return frozenset(index for index, (a, b) in enumerate(pairs) if a != b)

    def map_to(self, other: Fingerprint) -> dict[int, Value]:
        """Map the id of each reference and dimension to its counterpart in `other`."""
        return dict(
            zip(map(id, (*self.references, *self.dims)), (*other.references, *other.dims), strict=True)
        )

    def create_extension(self) -> Fingerprint:
        """Return an empty fingerprint that describes each of `references` by its index alone."""
        extension = Fingerprint(self._vm, self._max_size)
        extension.references, extension._indices = self.references.copy(), self._indices.copy()
        return extension

    def add_values(self, values: Iterable[Value]) -> None:
        """Describe `values` and all that they reach. Raises NotMemoizableError."""
        pending, structure, indices = list(values), self.structure, self._indices
        for value in pending:
            if type(value) in CONSTANT_TYPES:
                structure.append(value)
            elif type(value) is SymbolicInt:
                self._add_int(value)
            elif type(value) is float:
                structure.append((float, value == 0, value == 1))
                self.scalars.append(value)
            elif id(value) in indices:
                structure.append((id, indices[id(value)]))
            elif type(value) is Array:
                self._add_reference(value)
                self._add_array(value)
            else:
                structure.append(type(value))
                pending += self._add_compound(value)
                if len(pending) > self._max_size:
                    raise NotMemoizableError

    def _add_reference(self, value: Value) -> None:
        """Give `value` an index, without describing its contents."""
        if id(value) not in self._indices:
            self._indices[id(value)] = len(self.references)
            self.references.append(value)

    def _add_int(self, dim: SymbolicInt) -> None:
        size = self._vm.constraints.resolve(dim.size)
        self.dims.append(dim)
        if dim.loops:  # the call may record how it uses the index of a loop
            self.structure.append((size, dim.loops))
        elif type(dim.site) is AugAssign or any(symbol.kind is Kind.VARYING for symbol in get_symbols(size)):
            self.structure.append(SymbolicInt)
            self.scalars.append(size)
        else:
            self.structure.append((size,))

    def _add_array(self, array: Array) -> None:
        shape = array.shape if type(array.shape) is tuple else self._vm.shape(array)
        description: list[object] = [array.kind, array.is_matrix, array.evidence, array.depends_on_input]
        if isinstance(shape, UnrankedShape):
            self._add_reference(shape)
            description += self.get_index(shape), shape.min_rank, shape.site, shape if shape.axes else None
        else:
            self.dims += shape
            for dim in shape:
                size = dim.size
                description += size if type(size) is int else self._vm.constraints.resolve(size), dim.site
        if array.has_known_elements or array.as_size:
            description += array, array.has_known_elements
        self.structure.append(tuple(description))

    def _add_compound(self, value: Value) -> Iterable[Value]:
        """Describe `value` itself, and return the values that it holds."""
        structure = self.structure
        if isinstance(value, Items):
            if value.members and all(map(_is_float, value.members)):
                structure.append(float)
                self.scalars.append((value.length.size, value.members))
                return ()
            structure.append((len(value.head), len(value.tail)))
            return *value.head, value.each, *value.tail, value.length
        if type(value) is tuple or isinstance(value, (Range, SliceValue)):
            structure.append((len(value),))
            return value
        if isinstance(value, IndexedStr):
            structure.append((value, value.loops))
            return ()
        self._add_reference(value)
        match value:
            case HeapObject():
                return self._add_object(value)
            case Function():
                return self._add_function(value)
            case Unknown():
                return self._add_unknown(value)
            case Module():
                return (value.scope,)
            case OptionalValue() | Imported():
                return (value.value,)
            case Partial():
                structure.append((len(value.args), *value.kwargs))
                return value.function, *value.args, *value.kwargs.values()
            case UnknownStr():
                return (value.length,)
            case PandasValue():
                structure.append((value, value.labels, value.nested_labels))
                return (value.dims,)
        structure.append(_Identity(value))
        return ()

    def _add_object(self, owner: HeapObject) -> Iterable[Value]:
        vm, entries = self._vm, dict[object, Value](owner)
        # A write to `owner` is also a write to each of these.
        linked: list[Value] = [*owner.may_alias, *vm.joiner.covers.get(owner.allocation_id, ())]
        if isinstance(owner, Instance):
            linked += owner.cls, vm.state.attribute_dicts.get(owner.allocation_id)
        elif isinstance(owner, List):
            linked.append(owner.kind)
        elif isinstance(owner, Dict):
            linked += owner.factory, owner.data_path
        else:
            self.structure.append((owner.allocation_id,))
            if isinstance(owner, (Class, Scope)):
                entries = {key: value for key, value in entries.items() if not _is_definition(value)}
            if isinstance(owner, Class):
                linked += owner.mro[1:]
        self.structure.append((len(linked), *entries))
        return *entries.values(), *linked

    def _add_function(self, function: Function) -> Iterable[Value]:
        """The global variables of the functions that a call runs are added by its caller."""
        scope = function.scope
        if _is_definition(function):
            self.structure.append(function)
            return ()
        self.structure.append(function.node)
        owners = [(scope.find_owner(name), name) for name in sorted(get_effects(function.node).read_names)]
        captured = (owner[name] for owner, name in owners if owner.parent is not None)
        return *captured, *function.defaults.values()

    def _add_unknown(self, unknown: Unknown) -> Iterable[Value]:
        parts = unknown.parts or {}
        self.structure.append((unknown.site, unknown.library, unknown.formula is None, *parts))
        return unknown.as_array, unknown.as_size, *parts.values(), unknown.may_alias, unknown.alternatives


class _Identity:
    """Compares by the identity of `value`, which need not be hashable."""

    __slots__ = ("_value",)

    def __init__(self, value: Value) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._value is other._value


def _is_float(value: Value) -> bool:
    return type(value) is float or (type(value) is Array and value.shape == () and value.kind != "i")


def _is_definition(value: Value) -> bool:
    """Return whether `value` is a function or method that captures no local variable."""
    return type(value) is Function and value.scope.parent is None
