"""Serializes trees for the cache. Decoding builds only nodes and plain data, whatever the bytes hold.

Nodes of one class at one depth are stored together, a column for each field and the deepest first,
so that decoding a group is one `map` over its class and neither direction recurses.
"""

import json
import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice, repeat
from operator import attrgetter
from typing import Any, get_args, get_origin

from shapelint.ir import ipython_nodes, nodes
from shapelint.ir.nodes import Module, Node
from shapelint.ir.source import Source

_HEADER = struct.Struct("<II")  # the sizes of the text and of the numbers; JSON follows them
_PLAIN_TYPES = (str, str | None, int, bool, list[str])
_JSON_TYPES = (str, bool, float, type(None))
_UNTAG: dict[str, Callable[[str], object]] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "complex": complex,
    "ellipsis": lambda _: ...,
}


def _classify_field(annotation: object) -> str:
    if annotation in _PLAIN_TYPES:
        return "plain"
    if annotation is nodes.LiteralValue:
        return "constant"
    if get_origin(annotation) is list:
        return "list"
    return "optional list" if any(get_origin(part) is list for part in get_args(annotation)) else "node"


_MEMBERS = vars(nodes) | vars(ipython_nodes)
_CLASSES = {name: cls for name, cls in _MEMBERS.items() if isinstance(cls, type) and issubclass(cls, Node)}
_FIELDS = {cls: [(f.name, _classify_field(f.type)) for f in fields(cls)[3:]] for cls in _CLASSES.values()}


def encode(module: Module) -> bytes:
    groups = list(_group_nodes(module))[::-1]
    index = {node: number for number, node in enumerate(chain([None], *groups))}
    numbers = array("I")
    descriptions = []
    for group in groups:
        plain = []
        numbers.extend(map(attrgetter("start"), group))
        numbers.extend(map(attrgetter("end"), group))
        for name, storage in _FIELDS[type(group[0])]:
            column = list(map(attrgetter(name), group))
            if storage == "plain":
                plain.append(column)
            elif storage == "constant":
                plain.append(list(map(_tag_constant, column)))
            elif storage == "node":
                numbers.extend(map(index.__getitem__, column))
            else:
                if storage == "optional list":
                    plain.append([items is not None for items in column])
                    column = [items or [] for items in column]
                numbers.extend(map(len, column))
                numbers.extend(map(index.__getitem__, chain.from_iterable(column)))
        descriptions.append((type(group[0]).__name__, len(group), plain))
    text, packed = module.source.text.encode(errors="surrogatepass"), numbers.tobytes()
    rest = json.dumps([module.source.cells, descriptions], ensure_ascii=False, separators=(",", ":"))
    return b"".join((_HEADER.pack(len(text), len(packed)), text, packed, rest.encode(errors="surrogatepass")))


def _group_nodes(module: Module) -> Iterator[list[Node]]:
    level: list[Node | None] = [module]
    while level:
        by_class: defaultdict[type[Node], list[Node]] = defaultdict(list)
        for node in level:
            if node is not None:
                by_class[type(node)].append(node)
        level = []
        for cls, group in by_class.items():
            yield group
            for name, storage in _FIELDS[cls]:
                if storage == "node":
                    level += map(attrgetter(name), group)
                elif storage.endswith("list"):
                    level += chain.from_iterable(filter(None, map(attrgetter(name), group)))


def _tag_constant(value: object) -> object:
    if isinstance(value, _JSON_TYPES):
        return value
    if isinstance(value, int):  # a very long one cannot be written in decimal
        return value if value.bit_length() < 64 else ["int", hex(value)]
    return [type(value).__name__, value.hex() if isinstance(value, bytes) else repr(value)]


def decode(data: bytes, path: str) -> Module:
    """Return the tree in `data`. Raises ValueError for most corrupt data; a checksum detects the rest."""
    try:
        module = _decode_nodes(data, path)
    except (struct.error, LookupError, TypeError, OverflowError, RecursionError, StopIteration) as error:
        raise ValueError("corrupt tree data") from error
    if not isinstance(module, Module):
        raise ValueError("corrupt tree data")
    return module


def _decode_nodes(data: bytes, path: str) -> Node | None:
    text_size, numbers_size = _HEADER.unpack_from(data)
    text_end = _HEADER.size + text_size
    numbers = iter(array("I", data[text_end : text_end + numbers_size]))
    cells, groups = json.loads(data[text_end + numbers_size :].decode(errors="surrogatepass"))
    text = data[_HEADER.size : text_end].decode(errors="surrogatepass")
    source = Source(path, text, [(offset, cell) for offset, cell in cells])
    decoded_nodes: list[Node | None] = [None]
    references = map(decoded_nodes.__getitem__, numbers)
    for name, count, stored in groups:
        cls, plain = _CLASSES[name], iter(stored)
        columns: list[Iterable[Any]] = [list(islice(numbers, count)), list(islice(numbers, count))]
        for _, storage in _FIELDS[cls]:
            if storage == "node":
                column: Iterable[Any] = list(islice(references, count))
            elif storage == "plain":
                column = next(plain)
            elif storage == "constant":
                column = [_UNTAG[v[0]](v[1]) if type(v) is list else v for v in next(plain)]
            else:
                column = list(map(list, map(islice, repeat(references), list(islice(numbers, count)))))
                if storage == "optional list":
                    column = [
                        items if given else None for items, given in zip(column, next(plain), strict=True)
                    ]
            columns.append(column)
        decoded_nodes += map(cls, repeat(source), *columns)
    return decoded_nodes[-1]
