"""Subscripts: `x[key]`, `x[key] = value` and `del x[key]`."""

from shapelint.dims.dim import SymbolicInt, create_varying_dim
from shapelint.interp.arrays import apply_shape_function, index_array, store_into_array
from shapelint.interp.constants import to_native, to_native_slice
from shapelint.interp.containers import mappings, sequences
from shapelint.interp.containers.iterables import copy_to_list, get_items, get_stored_items, get_string_length
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.invalidation import (
    invalidate_aliases,
    invalidate_parts,
    invalidate_reachable,
    store_part,
)
from shapelint.interp.missing_keys import report_missing_key
from shapelint.interp.protocols import (
    GET_ITEM,
    SET_ITEM,
    call_special_method,
    call_value,
    get_attribute,
    get_item,
    get_iterable,
)
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.ops.coerce import to_array, to_dim
from shapelint.ops.common import PORTABLE_RANK
from shapelint.ops.errors import UndecidedError, create_axis_error
from shapelint.ops.numpy.index import get_slice_length
from shapelint.values.arrays import Array, PandasValue, Unknown, UnrankedShape, UnrankedShapeValue
from shapelint.values.containers import (
    Dict,
    IteratorValue,
    List,
    Range,
    SliceValue,
    UnknownStr,
    create_exact_items,
    create_repeated_items,
    to_dict_key,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Instance, OptionalValue, find_class_member


@GET_ITEM.register(Array)
def _get_array_item(vm: Interpreter, target: Array, key: Value) -> Value:
    return vm.unknown() if target.may_be_object else index_array(vm, target, key)


@GET_ITEM.register(OptionalValue)
def _get_optional_item(vm: Interpreter, target: OptionalValue, key: Value) -> Value:
    return get_item(vm, target.value, key)


@GET_ITEM.register(External)
def _get_external_item(vm: Interpreter, target: External, key: Value) -> Value:
    if target.name == "sys.modules":
        return call_value(vm, External("sys.modules.__getitem__"), [key], {})
    found = SHAPE_FUNCTIONS.get(f"{target.name}.__getitem__")
    return apply_shape_function(vm, found, (key,), {}) if found else Unknown(vm.site, library=target.name)


@GET_ITEM.register(Class)
def _get_class_item(vm: Interpreter, target: Class, key: Value) -> Value:
    """`Enum[name]`, or else a generic alias, which stands for its class."""
    method = (
        find_class_member(target.metaclass.mro, "__getitem__") if target.metaclass is not None else ABSENT
    )
    return target if method is ABSENT else call_value(vm, method, [target, key], {})


@GET_ITEM.register(IteratorValue)
def _get_iterator_item(vm: Interpreter, target: IteratorValue, key: Value) -> Value:
    return get_item(vm, copy_to_list(vm, target), key)


@GET_ITEM.register(Instance)
def _get_instance_item(vm: Interpreter, target: Instance, key: Value) -> Value:
    if target.cls.is_tuple:
        return _get_sequence_item(vm, target, key)
    result = call_special_method(vm, target, "__getitem__", key)
    return vm.unknown() if result is ABSENT else result


def _convert_to_index(vm: Interpreter, key: Value) -> SymbolicInt:
    return to_dim(vm, key) if isinstance(key, (SymbolicInt, bool)) else _get_unknown_index(vm, key)


def _get_unknown_index(vm: Interpreter, key: Value) -> SymbolicInt:
    known = key.as_size if isinstance(key, (Array, Unknown)) else None
    return known or create_varying_dim(vm.site, float("-inf"))


@GET_ITEM.register(object)
def _get_sequence_item(vm: Interpreter, target: Value, key: Value) -> Value:
    if isinstance(target, Range) and not isinstance(key, SliceValue):
        position = _convert_to_index(vm, key)
        if vm.constraints.less(position.size, 0) is False:
            return get_iterable(vm, target).at(position)
    if (
        isinstance(target, Range)
        and isinstance(key, SliceValue)
        and to_native(vm, tuple(key)) == (None, None, -1)
    ):
        return call_value(vm, External("builtins.reversed"), [target], {})
    items = get_items(vm, target) if isinstance(target, Range) else get_stored_items(vm, target)
    if items is None:
        return (
            _get_unranked_shape_item(vm, target, key)
            if isinstance(target, UnrankedShapeValue)
            else vm.unknown()
        )
    if isinstance(key, SliceValue):
        part = sequences.slice_items(vm, items, key)
        kind = target.kind if isinstance(target, List) else "tuple"
        return part.head if kind == "tuple" and part.is_exact else List(part, kind)
    position = _convert_to_index(vm, key)
    index = vm.value(position)
    if index is not None and items.is_exact and not -len(items.head) <= index < len(items.head):
        _report_missing_axis(vm, index)
    return sequences.get_item_at(vm, items, position)


def _report_missing_axis(vm: Interpreter, index: int) -> None:
    owner = vm.events.last_shape_read
    if owner is not None and owner[0] is getattr(vm.site, "value", None):
        vm.report(create_axis_error(owner[1], index), (owner[1],))
    vm.events.failed_lookup_nodes.add(vm.site)
    vm.events.record_may_raise()


def _get_unranked_shape_item(vm: Interpreter, target: UnrankedShapeValue, key: Value) -> Value:
    shape = vm.shape(target.array)
    assert isinstance(shape, UnrankedShape)
    index = to_native(vm, key)
    if isinstance(index, int) and abs(index) < PORTABLE_RANK:
        return shape.axis(index)
    if isinstance(key, SliceValue):
        start, stop, step = (to_native(vm, part) for part in key)
        if step is None and start is None and isinstance(stop, int) and 0 < stop < PORTABLE_RANK:
            return tuple(shape.axis(i) for i in range(stop))
        return List(create_repeated_items(create_varying_dim(vm.site), create_varying_dim(vm.site)), "tuple")
    return create_varying_dim(vm.site)


@GET_ITEM.register(Dict)
def _get_dict_item(vm: Interpreter, target: Dict, key: Value) -> Value:
    found, is_certain = mappings.look_up_key(vm, target, key)
    if target.factory is not None and (found is ABSENT or not is_certain):
        made = call_value(vm, target.factory, [], {})
        found = vm.joiner.join(found, made)
        mappings.store_item(vm, target, key, found)
    if found is ABSENT and target.data_path and isinstance(key, (str, bytes)):
        return report_missing_key(vm, key, target.keys(), target.data_path)
    if found is ABSENT or not is_certain:
        vm.events.record_may_raise()
    if found is ABSENT:
        vm.events.failed_lookup_nodes.add(vm.site)
    return vm.unknown("the key is not in the dict") if found is ABSENT else found


@GET_ITEM.register(str, UnknownStr)
def _get_string_item(vm: Interpreter, text: str | UnknownStr, key: Value) -> Value:
    if isinstance(text, str):
        index = to_native_slice(vm, key) if isinstance(key, SliceValue) else to_native(vm, key)
        try:
            if isinstance(index, (int, slice)):
                return text[index]
        except IndexError, ValueError:
            return UnknownStr()
    if not isinstance(key, SliceValue):
        return UnknownStr(SymbolicInt(1))
    try:
        length = SymbolicInt(len(text)) if isinstance(text, str) else get_string_length(vm, text)
        return UnknownStr(get_slice_length(vm, length, key))
    except UndecidedError:
        return UnknownStr()


def _is_indexed_as_array(vm: Interpreter, target: Unknown, key: Value) -> bool:
    if target.is_foreign or isinstance(key, (str, UnknownStr)):
        return False
    if target.as_array is not None:
        shape = vm.shape(target.as_array)
        if isinstance(shape, tuple) or shape.min_rank > 1:
            return shape != ()
    parts = key if type(key) is tuple else (key,)
    has_slice = len(parts) > 1 and any(
        part is None or part is Ellipsis or isinstance(part, SliceValue) for part in parts
    )
    return has_slice or any(isinstance(part, Array) and part.shape != () for part in parts)


@GET_ITEM.register(Unknown)
def _get_unknown_item(vm: Interpreter, target: Unknown, key: Value) -> Value:
    if _is_indexed_as_array(vm, target, key):
        return index_array(vm, to_array(vm, target), key)
    if isinstance(key, SliceValue) and not target.is_foreign:
        # `target` may be a list, a string or an array. If it is an array, the slice's shape follows from it.
        part = target.create_sibling()
        part.parent, part.key, part.alternatives = target, "slice", ()
        rows = index_array(vm, to_array(vm, target), key)
        if isinstance(rows, Array) and isinstance(rows.shape, UnrankedShape):
            part.as_array = rows
            try:
                rows.shape.axes[0] = get_slice_length(vm, get_iterable(vm, target).length, key)
            except UndecidedError:
                return part
        return part
    name = to_dict_key(key)
    if isinstance(key, str):
        return target.part(key, key)
    is_constant = isinstance(key, SymbolicInt) and isinstance(name, int) and not key.loops
    if is_constant and target.parts and ("item", name) in target.parts:
        return target.parts["item", name]
    label = f"{target.name}[{name}]" if is_constant and target.name else ""
    return target.part(("item", name) if is_constant else None, label)


@SET_ITEM.register(object)
def _set_item(vm: Interpreter, target: Value, key: Value, value: Value) -> None:
    if isinstance(target, OptionalValue):
        target = target.value
    if isinstance(target, Array):
        store_into_array(vm, target, key, value)
    elif isinstance(target, Dict):
        mappings.store_item(vm, target, key, value)
    elif isinstance(target, List):
        if isinstance(key, SliceValue):
            _assign_slice(vm, target, key, value)
        else:
            sequences.store_item_at(vm, target, _convert_to_index(vm, key), value)
    elif isinstance(target, Instance):
        call_special_method(vm, target, "__setitem__", key, value)
    elif isinstance(target, IteratorValue):
        invalidate_reachable(vm, (target,))
    elif isinstance(target, Unknown):
        if _is_indexed_as_array(vm, target, key):
            store_into_array(vm, to_array(vm, target), key, value)
            return
        invalidate_aliases(vm, target)
        if isinstance(key, str):
            store_part(vm, target, key, value)
        else:
            invalidate_parts(vm, target)


def _assign_slice(vm: Interpreter, target: List, bounds: SliceValue, value: Value) -> None:
    old, new = target.content, get_items(vm, value)
    index = to_native_slice(vm, bounds)
    if old.is_exact and new.is_exact and index is not None and index.step is None:
        members = list(old.head)
        members[index] = new.head
        sequences.replace_content(vm, target, create_exact_items(members))
        return
    sequences.replace_content(vm, target, sequences.summarize_unordered(vm, old.members + new.members, None))


def delete_item(vm: Interpreter, target: Value, key: Value) -> None:
    if isinstance(target, Dict):
        mappings.remove_item(vm, target, key)
    elif isinstance(target, List) and isinstance(key, SliceValue):
        _assign_slice(vm, target, key, ())
    elif isinstance(target, List):
        call_value(vm, External("list.pop"), [target, key], {})
    elif isinstance(target, PandasValue):
        call_value(vm, get_attribute(vm, target, "pop"), [key], {})
    elif not isinstance(target, Instance) or call_special_method(vm, target, "__delitem__", key) is ABSENT:
        invalidate_reachable(vm, (target,))
