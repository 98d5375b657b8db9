"""Converts live functions, classes, instances and modules to abstract values."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from shapelint.interp.externals import resolve_external
from shapelint.interp.interpreter import Interpreter
from shapelint.ipython.introspection import (
    get_module_namespace,
    get_qualified_name,
    has_type,
    is_project_file,
    is_user_class,
    read_attribute,
    read_instance_attributes,
)
from shapelint.ipython.live_data import DataConverter
from shapelint.ipython.sources import CellTrees, iter_code_objects
from shapelint.values.arrays import OWN_TENSOR, Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import (
    Class,
    External,
    Function,
    Imported,
    Instance,
    Module,
    Partial,
    Property,
    Scope,
)

# They call `__wrapped__` with their own arguments, and return its result.
_TRANSPARENT_WRAPPERS = (".PjitFunction", "._lru_cache_wrapper")
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "builtins.tuple")
# An instance of a subclass of one of these has contents besides its attributes.
_VALUE_BASES = (list, tuple, dict, set, frozenset, deque, str, bytes, int, float, Enum, np.ndarray)
_TENSOR_LIBRARIES = ("torch", "tensorflow")


class ObjectConverter(DataConverter):
    """Copies the variables of the kernel's `namespace` into the main module of `vm`."""

    def __init__(self, vm: Interpreter, namespace: dict[str, Any], trees: CellTrees) -> None:
        super().__init__(vm)
        self._namespace, self._trees = namespace, trees
        self._restored_names: set[str] = set()
        self._modules: dict[int, Module] = {}  # by the `id` of their globals
        vm.main.uses_tensors = any(map(get_module_namespace, _TENSOR_LIBRARIES))

    def restore_globals(self, names: Iterable[str]) -> None:
        """Define those of `names` that the kernel has, and the globals that the functions in them use."""
        for name in names:
            if name in self._namespace and name not in self._restored_names:
                self._restored_names.add(name)
                value = self.vm.main.scope[name] = self.convert_named(self._namespace[name], name)
                if not isinstance(value, (External, Module)):
                    # A function that this cell only defines may be called after a later cell rebinds it.
                    self.vm.state.rebound_globals.add(name)

    def convert_object(self, value: Any) -> Value:
        value_type = type(value)
        if has_type(value, ModuleType):
            return self._convert_module(value)
        if has_type(value, type):
            return (
                self._convert_class(value)
                if is_user_class(value)
                else resolve_external(get_qualified_name(value))
            )
        if value_type is FunctionType and (function := self._convert_function(value)):
            return function
        if value_type is MethodType or value_type is BuiltinFunctionType:
            return self._convert_method(value)
        if value_type is partial:
            keywords = {name: self.convert(item) for name, item in value.keywords.items()}
            return Partial(self.convert(value.func), tuple(map(self.convert, value.args)), keywords)
        if value_type is SimpleNamespace or value_type is Namespace:
            return self._convert_instance(value, Class(value_type.__name__, None))
        if is_user_class(value_type):
            cls = self.convert(value_type)
            return (
                self._convert_instance(value, cls) if isinstance(cls, Class) else self.create_unknown(value)
            )
        return self._convert_library_callable(value) if callable(value) else super().convert_object(value)

    def _convert_library_callable(self, value: object) -> Value:
        if get_qualified_name(type(value)).endswith(_TRANSPARENT_WRAPPERS):
            wrapped = read_attribute(value, "__wrapped__")
            if type(wrapped) is FunctionType and (function := self._convert_function(wrapped)):
                return function
        name = get_qualified_name(value)
        module_name, _, member_name = name.rpartition(".")
        namespace = get_module_namespace(module_name)
        is_library = module_name != "__main__" and not is_project_file(namespace.get("__file__"))
        if is_library and namespace.get(member_name) is value:
            self.vm.record_import(module_name)
            return resolve_external(name)
        return Unknown(self.vm.site, "the source of the function is not available")

    def _convert_method(self, method: Any) -> Value:
        if method.__self__ is None or has_type(method.__self__, ModuleType):
            return self._convert_library_callable(method)
        receiver = self.convert(method.__self__)
        function = read_attribute(method, "__func__")
        if isinstance(receiver, External):  # such as `randn`, a method of NumPy's global generator
            return resolve_external(f"{receiver.name}.{read_attribute(function or method, '__name__')}")
        return Partial(self.convert(function) if function is not None else self.vm.unknown(), (receiver,))

    def _convert_module(self, value: object) -> Value:
        namespace = read_attribute(value, "__dict__")
        if is_project_file(namespace.get("__file__")):
            return self._get_module(namespace)
        if type(name := namespace.get("__name__")) is not str or namespace is self._namespace:
            return self.create_unknown(value)
        self.vm.record_import(name)
        return resolve_external(name)

    def _get_module(self, namespace: dict[str, Any]) -> Module:
        """Return the module whose globals are `namespace`. Each is converted when it is first used."""
        if namespace is self._namespace:
            return self.vm.main
        if id(namespace) not in self._modules:
            path = os.path.abspath(str(namespace.get("__file__")))
            module = self._modules[id(namespace)] = Module(
                path, os.path.dirname(path), "__path__" in namespace
            )
            module.started, module.uses_tensors = True, self.vm.main.uses_tensors
            for name in list(namespace):
                module.scope[name] = Imported(partial(self._convert_global, namespace, name))
        return self._modules[id(namespace)]

    def _convert_global(self, namespace: dict[str, Any], name: str) -> Value:
        return self.convert_named(namespace[name], name) if name in namespace else ABSENT

    def _convert_function(self, value: FunctionType) -> Function | None:
        """Return None unless the source of `value` is a cell or an unchanged project file."""
        code = value.__code__
        if (node := self._trees.find_function(code, self.vm.loader)) is None:
            return None
        module = self._get_module(value.__globals__)
        scope = Scope(module.scope, module) if value.__closure__ else module.scope
        function = self.register(value, Function(node, scope, {}))
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            scope[name] = self.vm.unknown()
            with suppress(ValueError):  # the variable is not assigned yet
                scope[name] = self.convert_named(cell.cell_contents, name)
        if isinstance(owner := scope.get("__class__"), Class):  # the cell that `super()` reads
            function.owner = owner
        positional_names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(positional_names, reversed(value.__defaults__ or ()), strict=False))
        for name, default in (defaults | (value.__kwdefaults__ or {})).items():
            function.defaults[name] = self.convert(default)
        if module is self.vm.main:
            self.restore_globals(name for inner in iter_code_objects(code) for name in inner.co_names)
        return function

    def _convert_class(self, value: type) -> Value:
        members = dict(read_attribute(value, "__dict__"))
        is_named_tuple = issubclass(value, tuple) and "_fields" in members
        if issubclass(value, _VALUE_BASES) and not is_named_tuple:
            return Unknown(self.vm.site, "its class derives from a container or a number", OWN_TENSOR)
        cls = self.register(value, Class(read_attribute(value, "__name__"), None))
        for base in read_attribute(value, "__mro__")[1:]:
            self._add_base(cls, base)
        if is_named_tuple:
            cls.fields, cls.is_tuple = list(members["_fields"]), True
            methods = {name: member for name, member in members.items() if not name.startswith("_")}
            members = {name: methods[name] for name in methods.keys() - cls.fields} | members[
                "_field_defaults"
            ]
        elif "__dataclass_fields__" in members:
            positional_fields = members.get("__match_args__", ())
            cls.fields = list(dict.fromkeys([*positional_fields, *members["__dataclass_fields__"]]))
        for name, member in members.items():
            if (converted := self._convert_member(cls, name, member)) is not ABSENT:
                cls[_demangle_name(name, cls)] = converted
        return cls

    def _add_base(self, cls: Class, base: type) -> None:
        converted = self.convert(base)
        if isinstance(converted, Class):
            cls.mro.append(converted)
            cls.fields = cls.fields or converted.fields
        elif (name := get_qualified_name(base)) not in _EMPTY_BASES:
            cls.has_outside_base, cls.has_pure_bases = True, False
            cls.outside_library = cls.outside_library or (name if Unknown(library=name).is_foreign else "")

    def _convert_member(self, cls: Class, name: str, member: Any) -> Value:
        """Return ABSENT for a slot, and for what Python or `dataclass` generates."""
        if has_type(member, MemberDescriptorType, GetSetDescriptorType):
            return ABSENT
        if type(member) is property:
            return Property(self.convert(member.fget), self.convert(member.fset))
        if type(member) is cached_property:
            return Property(self.convert(member.func))
        is_styled = type(member) is staticmethod or type(member) is classmethod
        target = member.__func__ if is_styled else member
        is_special = name.startswith("__") and name.endswith("__")
        if is_special and (not callable(target) or name == "__annotate_func__"):
            return ABSENT
        converted = self.convert_named(target, name)
        if isinstance(converted, Function) and is_styled:
            converted.style = type(member).__name__
        elif isinstance(converted, Unknown) and callable(target):
            is_generated = is_special and cls.fields is not None
            return ABSENT if is_generated else Partial(converted, (), binds_receiver=True)
        return converted

    def _convert_instance(self, value: Any, cls: Class) -> Value:
        if cls.is_tuple:
            attributes = dict(zip(cls.fields or (), tuple.__iter__(value), strict=True))
        else:
            attributes = read_instance_attributes(value)
        if not self.reserve_items(len(attributes)):
            return Unknown(self.vm.site, "the object is too large to inspect", OWN_TENSOR)
        instance = self.register(value, Instance(cls))
        for name, attribute in attributes.items():
            instance[_demangle_name(name, cls)] = self.convert_named(attribute, name)
        return instance


def _demangle_name(name: str, cls: Class) -> str:
    """Return `__x` for `_Class__x`, since the interpreter does not mangle private names."""
    for base in cls.mro:
        if name.startswith(prefix := f"_{base.name.lstrip('_')}__"):
            return name[len(prefix) - 2 :]
    return name
