"""Dataclasses, named tuples and namespaces."""

from functools import partial

from shapelint.interp.containers.iterables import get_items
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.objects.classes import get_annotated_fields
from shapelint.interp.objects.functions import SPREAD, get_spread_argument
from shapelint.interp.objects.library_classes import create_instance, define_library_class
from shapelint.interp.protocols import Keywords, call_special_method, call_value
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ir import nodes
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict
from shapelint.values.heap import ABSENT, HeapObject, Value
from shapelint.values.objects import Class, External, Instance, NativeFunction, Partial, find_class_member

FIELD = define_library_class("dataclasses.Field")
_FIELDS = "__dataclass_fields__"  # a Dict of FIELD instances, in the order of declaration


@variadic("field", "dataclasses")
def _field(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return create_instance(FIELD, **kwargs)


def _as_field(default: Value) -> Instance:
    if isinstance(default, Instance) and default.cls is FIELD:
        return default
    return create_instance(FIELD) if default is ABSENT else create_instance(FIELD, default=default)


def _resolve_annotation(vm: Interpreter, annotation: nodes.Node) -> str:
    """Return the dotted name of the library type in `annotation`, without its parameters, or else ""."""
    value = vm.eval(annotation.value if isinstance(annotation, nodes.Subscript) else annotation)
    return value.name if isinstance(value, External) else ""


@variadic("dataclass", "dataclasses")
def _dataclass(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args:
        return Partial(External("dataclasses.dataclass"), (), kwargs)
    cls = args[0]
    if not isinstance(cls, Class) or cls.node is None:
        raise UndecidedError
    fields, is_keyword_only = Dict(), kwargs.get("kw_only", False)
    for base in reversed(cls.mro):
        if isinstance(inherited := base.get(_FIELDS), Dict):
            fields.update(inherited)
    for name, annotation in get_annotated_fields(cls.node).items():
        type_name = _resolve_annotation(vm, annotation)
        if type_name == "dataclasses.KW_ONLY":
            is_keyword_only = True
        elif type_name != "typing.ClassVar":
            field = _as_field(find_class_member(cls.mro, name))
            field.setdefault("kw_only", is_keyword_only)
            field["is_init_variable"] = type_name == "dataclasses.InitVar"
            fields[name] = field
            if "default_factory" not in field:
                vm.heap.write(cls, name, field.get("default", ABSENT))
    cls.fields = list(map(str, fields))
    vm.heap.write(cls, _FIELDS, fields)
    if "__init__" not in cls and kwargs.get("init", True):
        vm.heap.write(cls, "__init__", NativeFunction(partial(_initialize_dataclass, fields)))
    return cls


def _initialize_dataclass(fields: Dict, vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if not args or not isinstance(instance := args[0], Instance):
        raise UndecidedError
    positional, init_variables = iter(args[1:]), []
    for name, field in fields.items():
        if not (isinstance(name, str) and isinstance(field, Instance)):
            raise UndecidedError
        is_parameter = field.get("init") is not False
        value = kwargs.get(name, ABSENT)
        if is_parameter and field["kw_only"] is not True:
            value = next(positional, value)
        if value is ABSENT and not (is_parameter and SPREAD in kwargs):
            factory = field.get("default_factory")
            value = field.get("default", ABSENT) if factory is None else call_value(vm, factory, [], {})
        elif value is ABSENT:
            value = get_spread_argument(vm.site, kwargs, name)
        value = Unknown(vm.site, name=name) if value is ABSENT else value
        if field["is_init_variable"] is True:
            init_variables.append(value)
        else:
            vm.change(instance, name, value)
    call_special_method(vm, instance, "__post_init__", *init_variables)
    return None


@model("namedtuple", "collections")
def _named_tuple(vm: Interpreter, typename: Value, field_names: Value) -> Value:
    is_text = isinstance(field_names, str)
    names = str(field_names).replace(",", " ").split() if is_text else get_items(vm, field_names).members
    cls = Class(str(typename), None)
    cls.fields, cls.is_tuple = [name for name in names if isinstance(name, str)], True
    return cls if len(cls.fields) == len(names) else vm.unknown()


@variadic("SimpleNamespace", "types")
@variadic("Namespace", "argparse")
def _namespace(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    instance = Instance(Class("namespace", None))
    instance.update({name: assign_display_name(value, name) for name, value in kwargs.items()})
    return instance


def _get_field_values(record: Value) -> Keywords:
    if not isinstance(record, Instance) or record.cls.fields is None or record.is_partial:
        raise UndecidedError
    return {name: record[name] for name in record.cls.fields if name in record}


@model("asdict", "dataclasses")
def _as_dict(vm: Interpreter, record: Value) -> Value:
    entries = Dict()
    for name, value in _get_field_values(record).items():
        # A record inside it becomes a dict too, and containers are copied.
        entries[name] = vm.unknown() if isinstance(value, HeapObject) else value
    return entries


@variadic("replace", "dataclasses")
def _replace(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    if len(args) != 1 or not isinstance(args[0], Instance):
        raise UndecidedError
    return call_value(vm, args[0].cls, [], _get_field_values(args[0]) | kwargs)
