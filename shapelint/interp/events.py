"""The events that the interpreter records for the rules and reports."""

from typing import NamedTuple

from shapelint.dims.poly import IntExpr
from shapelint.ir.nodes import Node
from shapelint.ops.errors import MismatchError
from shapelint.values.arrays import Array, Call, Unknown
from shapelint.values.heap import HeapObject, Value


class ShapeErrorEvent(NamedTuple):
    """A mismatch, with its sizes as they were known on the path where it happened."""

    site: Node
    call: Call | None
    error: MismatchError
    arguments: tuple[Value, ...]
    shapes: tuple[tuple[IntExpr, ...] | None, ...]  # of the error's operands
    sizes: tuple[IntExpr, ...]
    is_conditional: bool  # it is in a branch that may not be taken
    combines_settings: bool  # it is reached only if two unknown settings have certain values
    declaration: Node | None = None  # the shape annotation that it violates


class AssignmentEvent(NamedTuple):
    """An array, or what may be one, stored under a name, an attribute or a string key."""

    statement: Node
    target: Node
    owner: HeapObject
    name: str
    value: Array | Unknown
    previous: Value
    call: Call | None


class ArrayStoreEvent(NamedTuple):
    """`target[...] = value`."""

    allocation_id: int  # orders it among the arrays
    target: Array
    value: Array
