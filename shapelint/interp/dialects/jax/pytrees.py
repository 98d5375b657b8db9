"""Pytrees: nested containers whose leaves are arrays. An Unknown may be a leaf or a whole subtree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shapelint.interp.callbacks import call_back
from shapelint.interp.containers.iterables import get_items, get_stored_items
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_special_method, get_attribute
from shapelint.interp.stdlib.register import model
from shapelint.limits import LIMITS
from shapelint.ops.errors import UndecidedError
from shapelint.values.arrays import Unknown
from shapelint.values.containers import Dict, Items, List, create_exact_items
from shapelint.values.heap import ABSENT, AbstractValue, Value
from shapelint.values.objects import Instance, OptionalValue, find_class_member

_UNKNOWN_TREE = "the structure of its pytree is not known"


class TreeNode(NamedTuple):
    children: Sequence[Value]
    rebuild: Callable[[list[Value]], Value]  # returns a node of the same type with other children
    is_exact: bool = True  # false if a child stands for any number of them


@dataclass(slots=True, eq=False)
class TreeDefinition(AbstractValue):
    template: Value


def get_node(vm: Interpreter, value: Value) -> TreeNode | None:
    """Return the children of `value` in JAX's order, or None if it is a leaf or cannot be taken apart."""
    if value is None:
        return TreeNode((), lambda _: None)
    if type(value) is tuple:
        return TreeNode(value, tuple)
    if isinstance(value, List) and value.kind in ("list", "tuple"):
        items = value.content
        return TreeNode(
            items.members, lambda new: List(_replace_members(items, new), value.kind), items.is_exact
        )
    if isinstance(value, Dict) and value.is_exact:
        keys = list(value)
        if len(set(map(type, keys))) == 1 and isinstance(keys[0], (str, int)):
            keys = sorted(keys)  # type: ignore[type-var]
        return TreeNode([value[key] for key in keys], lambda new: _fill(Dict(), keys, new))
    return _get_instance_node(vm, value) if isinstance(value, Instance) else None


def _replace_members(items: Items, members: list[Value]) -> Items:
    if items.is_exact:
        return create_exact_items(members)
    count = len(items.head)
    return Items(tuple(members[:count]), members[count], tuple(members[count + 1 :]), items.length)


def _fill[Node: (Dict, Instance)](node: Node, keys: Sequence[object], values: list[Value]) -> Node:
    node.update(zip(keys, values, strict=True))
    return node


def _get_instance_node(vm: Interpreter, instance: Instance) -> TreeNode | None:
    """Named tuples, and classes with the two methods that `register_pytree_node_class` asks for."""
    cls, site = instance.cls, vm.site
    if cls.is_tuple and (fields := cls.fields) is not None and all(name in instance for name in fields):
        return TreeNode([instance[name] for name in fields], lambda new: _fill(Instance(cls), fields, new))
    if find_class_member(cls.mro, "tree_unflatten") is ABSENT:
        return None
    pair = call_special_method(vm, instance, "tree_flatten")
    vm.site = site
    if type(pair) is not tuple or len(pair) != 2:
        return None
    children = get_stored_items(vm, pair[0])
    if children is None or not children.is_exact:
        return None
    unflatten = get_attribute(vm, cls, "tree_unflatten")
    return TreeNode(children.head, lambda new: call_back(vm, unflatten, [pair[1], tuple(new)]))


def _is_opaque(vm: Interpreter, value: Value) -> bool:
    """Return whether `value`, which `get_node` did not take apart, may have children all the same."""
    if isinstance(value, Unknown):
        return value.as_array is None or not isinstance(vm.shape(value.as_array), tuple)
    return isinstance(value, (Instance, Dict, List, OptionalValue))


def create_unknown_tree(vm: Interpreter, source: Value = None) -> Unknown:
    """Return an Unknown with the same reason as `source`, so that a reported error stays silent."""
    if isinstance(source, Unknown):
        return Unknown(vm.site, source.reason, source.library)
    return vm.unknown(_UNKNOWN_TREE)


def get_children(vm: Interpreter, tree: Value, count: int) -> Sequence[Value]:
    """Return the children of a tree that should have `count`, or that many Unknowns."""
    node = get_node(vm, tree)
    if node is not None and len(node.children) == count:
        return node.children
    return [create_unknown_tree(vm, tree) for _ in range(count)]


def map_leaves(
    vm: Interpreter,
    function: Callable[..., Value],
    trees: Sequence[Value],
    map_opaque: Callable[[Interpreter, Value], Value] = create_unknown_tree,
    depth: int = LIMITS.max_tree_depth,
) -> Value:
    """Rebuild the first of `trees` from `function` of each leaf and of its counterparts in the others."""
    vm.budget.spend(1)
    first, *others = trees
    node = get_node(vm, first) if depth else None
    if node is None:
        return map_opaque(vm, first) if not depth or _is_opaque(vm, first) else function(*trees)
    columns = [get_children(vm, other, len(node.children)) for other in others]
    rows = zip(node.children, *columns, strict=True)
    return node.rebuild([map_leaves(vm, function, row, map_opaque, depth - 1) for row in rows])


@model("tree.map tree_util.tree_map tree_map", "jax")
def _map_tree(vm: Interpreter, f: Value, tree: Value, *rest: Value) -> Value:
    return map_leaves(vm, lambda *leaves: call_back(vm, f, list(leaves)), (tree, *rest))


@model("tree.leaves tree_util.tree_leaves tree_leaves", "jax")
def _get_leaves(vm: Interpreter, tree: Value) -> Value:
    leaves, pending = [], [tree]
    while pending:
        vm.budget.spend(1)
        node = get_node(vm, value := pending.pop())
        if not node.is_exact if node else _is_opaque(vm, value):
            raise UndecidedError
        if node:
            pending += reversed(node.children)
        else:
            leaves.append(value)
    return List(create_exact_items(leaves))


@model("tree.flatten tree_util.tree_flatten tree_flatten", "jax")
def _flatten_tree(vm: Interpreter, tree: Value) -> Value:
    return _get_leaves(vm, tree), TreeDefinition(map_leaves(vm, lambda leaf: leaf, (tree,)))


@model("tree.unflatten tree_util.tree_unflatten tree_unflatten", "jax")
def _unflatten_tree(vm: Interpreter, treedef: Value, leaves: Value) -> Value:
    items = get_items(vm, leaves)
    if not (isinstance(treedef, TreeDefinition) and items.is_exact):
        raise UndecidedError
    remaining = iter(items.head)
    return map_leaves(vm, lambda _: next(remaining, vm.unknown()), (treedef.template,))
