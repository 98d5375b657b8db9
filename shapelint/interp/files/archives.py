"""Read-only containers of named arrays: an .npz file, an HDF5 group and an open safetensors file."""

from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import GET_ATTRIBUTE, GET_ITEM
from shapelint.interp.stdlib.register import model
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict, List, create_exact_items, from_dict_key
from shapelint.values.heap import Value
from shapelint.values.objects import External, Partial, create_constant_function

_MAPPING_METHODS = ("keys", "values", "items")


class Archive(Dict):
    __slots__ = ()


class Hdf5Group(Archive):
    """A key may be a path through nested groups."""

    __slots__ = ()


@GET_ATTRIBUTE.register(Archive)
def _get_archive_attribute(vm: Interpreter, archive: Archive, name: str) -> Value:
    if name in _MAPPING_METHODS:
        return Partial(External(f"dict.{name}"), (archive,))
    if name == "files" and archive.is_exact:
        return List(create_exact_items(map(from_dict_key, archive)))
    if name in ("get", "get_tensor"):
        return Partial(External("shapelint.archive.get"), (archive,))
    if name == "close":
        return create_constant_function(None)
    return Unknown(vm.site, f"`{name}` of an archive is not modelled", "numpy")


@model("archive.get", "shapelint")
def _get_member(vm: Interpreter, archive: Value, key: Value, default: Value = None) -> Value:
    assert isinstance(archive, Archive)
    if not isinstance(key, str) or not archive.is_exact:
        return vm.unknown()
    group, name = _resolve_member(archive, key)
    return group.get(name, default) if group is not None else vm.unknown()


def _resolve_member(archive: Archive, key: str) -> tuple[Archive | None, str]:
    """Return the innermost existing group on the path `key`, and the next name in it.

    The group is None if the path cannot be followed from `archive`.
    """
    if not isinstance(archive, Hdf5Group):
        return archive, key if key in archive else key.removesuffix(".npy")
    names = [name for name in key.split("/") if name not in ("", ".")]
    # An absolute path starts at the root, which `archive` may not be.
    if not names or (key.startswith("/") and names[0] not in archive):
        return None, key
    group = archive
    for name in names[:-1]:
        if name not in group:
            return group, name
        member = group[name]
        if not isinstance(member, Hdf5Group):
            return None, key
        group = member
    return group, names[-1]


@GET_ITEM.register(Archive)
def _get_archive_item(vm: Interpreter, archive: Archive, key: Value) -> Value:
    if not isinstance(key, str):
        return GET_ITEM[Dict](vm, archive, key)
    group, name = _resolve_member(archive, key)
    return vm.unknown() if group is None else GET_ITEM[Dict](vm, group, key if name == key else name)
