"""Maps the arrays of an operation to the expressions that the source gives for them."""

from collections.abc import Sequence

from shapelint.ir import nodes
from shapelint.rules.diagnostic import RawDiagnostic
from shapelint.values.arrays import Array, Unknown
from shapelint.values.heap import Value


def get_array(value: Value) -> Array | None:
    """Return `value` as an array, or None if it is another type that NumPy converts, such as a list."""
    if isinstance(value, Unknown):
        return value.as_array
    return value if isinstance(value, Array) else None


def get_callee_name(site: nodes.Node) -> str:
    """Return the last component of the name that `site` calls, or "" if it is not such a call."""
    callee = site.func if isinstance(site, nodes.Call) else None
    if isinstance(callee, nodes.Attribute):
        return callee.name
    return callee.id if isinstance(callee, nodes.Name) else ""


def get_argument_nodes(site: nodes.Node, argument_count: int) -> Sequence[nodes.Node]:
    """Return the expressions of the positional values, a receiver included, of the operation at `site`."""
    match site:
        case nodes.BinOp(left=left, right=right) | nodes.Compare(left=left, rights=[right]):
            return left, right
        case nodes.AugAssign(target=target, value=value):
            return target, value
        case nodes.Subscript(value=value, index=index):
            return value, index
        case nodes.Attribute(value=value):
            return (value,)
        case nodes.Assign(targets=[nodes.Subscript() as target], value=nodes.Node() as value):
            return target, target.index, value
        case nodes.Call(args=args) if any(isinstance(arg, nodes.Starred) for arg in args):
            return ()
        case nodes.Call(func=nodes.Attribute(value=receiver), args=args) if argument_count > len(args):
            return receiver, *args
        case nodes.Call(args=args):
            return args
    return ()


def get_arguments(diagnostic: RawDiagnostic) -> Sequence[Value]:
    """Return the positional values of the operation that `diagnostic` reports."""
    if diagnostic.error_event is not None:
        return diagnostic.error_event.arguments
    result = diagnostic.result
    return result.arguments if result is not None and result.site is diagnostic.site else ()


def find_operand_node(diagnostic: RawDiagnostic, array: Array) -> nodes.Node | None:
    """Return the expression inside `diagnostic.site` whose value is `array`."""
    site, arguments = diagnostic.site, get_arguments(diagnostic)
    for node, value in zip(get_argument_nodes(site, len(arguments)), arguments, strict=False):
        if get_array(value) is array:
            return node
    is_target = isinstance(site, nodes.Assign) and array is diagnostic.arrays[0]
    if (
        is_target
        and isinstance(site, nodes.Assign)
        and (diagnostic.error_event is None or len(arguments) == 3)
    ):
        return site.targets[0]
    return None
