"""Classifies a parameter by how the IR uses it, where a test of its type hides that from the interpreter."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from shapelint.entry_points.summaries import get_last_name
from shapelint.ir import nodes

_PRODUCTS = frozenset(["dot", "matmul", "einsum", "tensordot"])
_REQUIRE_SEQUENCE = frozenset(["len", "prod", "tuple", "list"])


@dataclass(slots=True)
class Usage:
    is_number: bool = False
    is_factor_only: bool = True  # every arithmetic use is a multiplication, as for a learning rate
    is_divisor: bool = False  # it divides, or is the step of a range or a slice
    is_doubled: bool = False  # as a padding is
    tuple_length: int = 0  # the least that its uses as a sequence need, or 0 without any
    is_other: bool = False  # it is used as an array, a string, a function or an object
    is_called: bool = False
    is_tested_as_int: bool = False  # by `isinstance`, so the interface allows an int
    members: set[str] = field(default_factory=set)  # the attributes that are read from it
    choices: list[str] = field(default_factory=list)  # the strings that it is compared with

    @property
    def is_scale(self) -> bool:
        return self.is_number and self.is_factor_only and not (self.is_other or self.tuple_length)


def find_usage(name: str, functions: Iterable[nodes.FunctionDef]) -> Usage:
    """Return the uses of the variable `name`, and of the attributes that are assigned from it."""
    indexes = [_index_uses(function) for function in functions]
    aliases = {name}
    for node in (assignment for index in indexes for assignment in index.assignments):
        if node.value is not None and _is_derived(node.value, name):
            aliases.update(target.name for target in node.targets if isinstance(target, nodes.Attribute))
    usage = Usage()
    for index in indexes:
        for alias in sorted(aliases):
            for parent, use in index.uses.get(alias, ()):
                _record_use(usage, parent, use)
    return usage


class _UseIndex(NamedTuple):
    assignments: list[nodes.Assign]
    uses: dict[str, list[tuple[nodes.Node, nodes.Node]]]  # each variable or attribute, after its parent


@lru_cache(maxsize=128)
def _index_uses(function: nodes.FunctionDef) -> _UseIndex:
    index = _UseIndex([], {})
    pending: list[nodes.Node] = [function]
    for parent in pending:
        if isinstance(parent, nodes.Assign):
            index.assignments.append(parent)
        for child in parent.children():
            pending.append(child)
            if name := get_last_name(child):
                index.uses.setdefault(name, []).append((parent, child))
    return index


def _is_derived(value: nodes.Node, name: str) -> bool:
    """Return whether `value` is the variable `name`, perhaps validated or converted."""
    if isinstance(value, nodes.IfExp):
        return _is_derived(value.body, name) or _is_derived(value.orelse, name)
    if isinstance(value, nodes.Call):
        return bool(value.args) and get_last_name(value.args[0]) == name and not _is_library_call(value)
    return isinstance(value, nodes.Name) and value.id == name


def _is_library_call(call: nodes.Call) -> bool:
    return get_last_name(call.func) in ("len", "prod", "zeros", "ones", "empty", "randn", "rand", "eye")


def _record_use(usage: Usage, parent: nodes.Node, use: nodes.Node) -> None:
    match parent:
        case nodes.Subscript(value=value, index=index) if value is use:
            if (position := _get_constant_index(index)) is not None:
                usage.tuple_length = max(usage.tuple_length, position + 1 if position >= 0 else -position)
            elif isinstance(index, nodes.Slice):
                usage.tuple_length = max(usage.tuple_length, 1)
            else:
                usage.is_other = True
        case nodes.Assign(targets=[nodes.Display(items=items)], value=value) if value is use:
            usage.tuple_length = max(usage.tuple_length, len(items))
        case nodes.Starred():
            usage.tuple_length = max(usage.tuple_length, 1)
        case nodes.Attribute(name=member):
            usage.is_other = True
            usage.members.add(member)
        case nodes.BinOp(op="@"):
            usage.is_other = True
        case nodes.Compare(rights=rights):
            items = rights[0].items if isinstance(rights[0], nodes.Display) else rights
            strings = [i.value for i in items if isinstance(i, nodes.Const) and isinstance(i.value, str)]
            usage.choices += [string for string in strings if string not in usage.choices]
            usage.is_other |= bool(strings)
        case nodes.BinOp(op=operator, left=left, right=right):
            usage.is_number = True
            usage.is_factor_only &= operator == "*"
            usage.is_divisor |= operator in ("/", "//", "%") and right is use
            usage.is_doubled |= operator == "*" and 2 in map(_get_constant_index, (left, right))
        case nodes.Slice(step=step):
            usage.is_number = True
            usage.is_factor_only = False
            usage.is_divisor |= step is use
        case nodes.Call(func=callee, args=args):
            usage.is_called |= callee is use
            _record_argument(usage, get_last_name(callee), args, use)


def _record_argument(usage: Usage, callee: str, args: list[nodes.Node], use: nodes.Node) -> None:
    if use not in args or callee in _PRODUCTS:
        usage.is_other = True
    elif callee == "isinstance":
        usage.is_tested_as_int |= get_last_name(args[-1]) == "int"
    elif callee in _REQUIRE_SEQUENCE:
        usage.tuple_length = max(usage.tuple_length, 1)
    elif callee == "range":
        usage.is_number = True
        usage.is_factor_only = False
        usage.is_divisor |= args[2:] == [use]


def _get_constant_index(node: nodes.Node) -> int | None:
    if isinstance(node, nodes.UnaryOp) and node.op == "-" and (value := _get_constant_index(node.operand)):
        return -value
    return node.value if isinstance(node, nodes.Const) and type(node.value) is int else None
