"""Inspects live objects without running any of their Python code.

`isinstance`, `getattr`, `vars` and `inspect.getattr_static` can all call a property or a metaclass's hook.
"""

import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

_STDLIB_DIRECTORY = sysconfig.get_path("stdlib")
_PACKAGE_DIRECTORIES = frozenset(["site-packages", "dist-packages"])


def has_type(value: object, *types: type) -> bool:
    """Return whether `value` is an instance of one of `types`, without reading `value.__class__`."""
    return issubclass(type(value), types)


def read_attribute(value: object, name: str) -> Any:
    """Return the stored attribute `name` of `value`, or None. Only descriptors written in C are invoked."""
    if has_type(value, type):
        return vars(type)[name].__get__(value)
    member: Any = next((members[name] for members in _iter_class_dicts(value) if name in members), None)
    if has_type(member, GetSetDescriptorType, MemberDescriptorType):
        with suppress(AttributeError):
            return member.__get__(value)
        return None
    stored = read_attribute(value, "__dict__") if name != "__dict__" else None
    return stored.get(name, member) if type(stored) is dict else member


def read_instance_attributes(value: object) -> dict[Any, Any]:
    """Return the entries of `value.__dict__` and the slots of `value` that are set."""
    stored = read_attribute(value, "__dict__")
    attributes = stored.copy() if type(stored) is dict else {}
    for members in _iter_class_dicts(value):
        for name, member in members.items():
            if type(member) is MemberDescriptorType:
                with suppress(AttributeError):
                    attributes[name] = member.__get__(value)
    return attributes


def _iter_class_dicts(value: object) -> Iterator[Mapping[str, Any]]:
    return (read_attribute(cls, "__dict__") for cls in read_attribute(type(value), "__mro__"))


def get_qualified_name(definition: object) -> str:
    """Return the dotted name of a class or function, under the shortest module path that exports it."""
    module_name, name = (read_attribute(definition, key) for key in ("__module__", "__name__"))
    if type(module_name) is not str or type(name) is not str:
        return ""
    parts = module_name.split(".")
    prefixes = (".".join(parts[:length]) for length in range(1, len(parts)))
    exporters = (prefix for prefix in prefixes if get_module_namespace(prefix).get(name) is definition)
    return f"{next(exporters, module_name)}.{name}"


def get_module_namespace(module_name: str) -> dict[str, Any]:
    """Return the globals of the module `module_name`, or an empty dict if it is not imported."""
    namespace = read_attribute(sys.modules.get(module_name), "__dict__")
    return namespace if type(namespace) is dict else {}


def is_project_file(path: object) -> bool:
    """Return whether `path` names a Python file outside the standard library and the installed packages."""
    if type(path) is not str or not path.endswith(".py"):
        return False
    pure_path = PurePath(path)
    return _PACKAGE_DIRECTORIES.isdisjoint(pure_path.parts) and not pure_path.is_relative_to(
        _STDLIB_DIRECTORY
    )


def is_user_class(cls: type) -> bool:
    """Return whether `cls` was defined in a cell or in a project file."""
    module_name = read_attribute(cls, "__module__")
    if type(module_name) is not str:
        return False
    return module_name == "__main__" or is_project_file(get_module_namespace(module_name).get("__file__"))
