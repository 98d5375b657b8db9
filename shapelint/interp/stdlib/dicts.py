"""Constructors and methods of dicts."""

from shapelint.interp.containers import mappings
from shapelint.interp.containers.iterables import get_stored_items
from shapelint.interp.control_flow.loops import run_for_loop
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import Keywords, get_iterable
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import LENGTH, Dict, List
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import get_payload


def _require_dict(target: Value) -> Dict:
    if not isinstance(target, Dict):
        raise UndecidedError
    return target


@variadic("update", "dict")
def _update(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    target = _require_dict(args[0] if args else None)

    def store_entry(pair: Value) -> bool:
        items = get_stored_items(vm, pair)
        key, item = items.head if items and len(items.head) == 2 else (vm.unknown(), vm.unknown())
        mappings.store_item(vm, target, key, item)
        return True

    for source in map(get_payload, args[1:]):
        if isinstance(source, Dict):
            mappings.merge_dict(vm, target, source)
        else:
            run_for_loop(vm, get_iterable(vm, source), store_entry)
    for name, value in kwargs.items():
        mappings.store_item(vm, target, name, assign_display_name(value, name))
    return None


@variadic("dict frozendict")
@variadic("OrderedDict", "collections")
@variadic("EasyDict", "easydict")
def _dict(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    result = Dict()
    _update(vm, [result, *args], kwargs)
    return result


@variadic("defaultdict", "collections")
def _default_dict(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    result = Dict(args[0] if args else None)
    _update(vm, [result, *args[1:]], kwargs)
    return result


@model("dict.fromkeys")
def _from_keys(vm: Interpreter, keys: Value, value: Value = None) -> Value:
    result = Dict()

    def store_entry(key: Value) -> bool:
        mappings.store_item(vm, result, key, value)
        return True

    run_for_loop(vm, get_iterable(vm, keys), store_entry)
    return result


@model("copy", "dict")
def _copy(vm: Interpreter, target: Value) -> Value:
    result = Dict(_require_dict(target).factory)
    result.update(_require_dict(target).items())
    return result


def _register_view(part: str) -> None:
    @model(part, "dict")
    def view(vm: Interpreter, target: Value) -> Value:
        return List(mappings.get_dict_view(vm, _require_dict(target), part))


for _part in ("keys", "values", "items"):
    _register_view(_part)


@model("get", "dict")
def _get(vm: Interpreter, target: Value, key: Value, default: Value = None) -> Value:
    found, is_certain = mappings.look_up_key(vm, _require_dict(target), key)
    return default if found is ABSENT else found if is_certain else vm.joiner.join(found, default)


@model("setdefault", "dict")
def _set_default(vm: Interpreter, target: Value, key: Value, default: Value = None) -> Value:
    value = _get(vm, target, key, default)
    mappings.store_item(vm, _require_dict(target), key, value)
    return value


@model("pop", "dict")
def _pop(vm: Interpreter, target: Value, key: Value, default: Value = ABSENT) -> Value:
    value = _get(vm, target, key, default)
    mappings.remove_item(vm, _require_dict(target), key)
    return Unknown(vm.site, "the key is not in the dict") if value is ABSENT else value


@model("clear", "dict")
def _clear(vm: Interpreter, target: Value) -> Value:
    mappings.invalidate_owner(vm, _require_dict(target))
    for key in [*_require_dict(target), LENGTH]:
        vm.heap.write(_require_dict(target), key, ABSENT)
    return None


@model("MappingProxyType", "types")
def _mapping_proxy_type(vm: Interpreter, mapping: Value) -> Value:
    return mapping


@model("popitem", "dict")
def _popitem(vm: Interpreter, target: Value, last: bool = True) -> Value:
    keys = mappings.get_dict_view(vm, _require_dict(target), "keys")
    if not (keys.is_exact and keys.head):
        raise UndecidedError
    key = keys.head[-1 if last else 0]
    return key, _pop(vm, target, key)
