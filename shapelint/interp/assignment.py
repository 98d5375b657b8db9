"""Assignment to names, attributes, items and patterns."""

from shapelint.dims.dim import SymbolicInt
from shapelint.interp import contracts
from shapelint.interp.containers.items import delete_item
from shapelint.interp.containers.iterables import get_items, get_leading_dim, record_counted_dim
from shapelint.interp.containers.sequences import get_item_at, slice_items
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.imports import modules
from shapelint.interp.interpreter import STATEMENTS, Interpreter, register_handler
from shapelint.interp.operators import apply_in_place_operator
from shapelint.interp.protocols import get_attribute, get_item, set_attribute, set_item
from shapelint.ir import nodes
from shapelint.ops.errors import MismatchError, UndecidedError, format_rank
from shapelint.values.arrays import Array, Unknown, UnrankedShapeValue
from shapelint.values.containers import Dict, List, SliceValue
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Instance, OptionalValue, Scope


def _get_binding_scope(vm: Interpreter, name: str) -> Scope:
    frame = vm.context.frame
    return frame.outer.get(name, frame.scope) if frame.outer else frame.scope


def store_name(vm: Interpreter, name: str, value: Value) -> None:
    vm.heap.write(_get_binding_scope(vm, name), name, value)


def assign(vm: Interpreter, target: nodes.Node, value: Value, statement: nodes.Node | None = None) -> None:
    """Assign `value` to `target`. If `statement` is given, the assignment is recorded for `show`."""
    if isinstance(target, nodes.Name):
        name = target.id
        binding_scope = _get_binding_scope(vm, name) if vm.context.frame.outer else vm.context.frame.scope
        if (
            type(value) is SymbolicInt
            and vm.context.in_synthetic_entry
            and len(vm.context.stack) == 1
            and name != "_"
        ):
            record_counted_dim(vm, value)  # a named axis of an argument is meant to exceed 1
        vm.record_assignment(statement, target, binding_scope, name, assign_display_name(value, name))
        if (
            binding_scope is vm.main.scope
            and name in binding_scope
            and not vm.joiner.is_subsumed_by(binding_scope[name], value, 0)
        ):
            vm.state.rebound_globals.add(name)
        vm.heap.write(binding_scope, name, value)
    elif isinstance(target, nodes.Attribute):
        owner = vm.eval(target.value)
        vm.site = target
        if isinstance(owner, Instance):
            vm.record_assignment(
                statement, target, owner, target.name, assign_display_name(value, target.name)
            )
        set_attribute(vm, owner, target.name, value)
    elif isinstance(target, nodes.Subscript):
        owner, key = vm.eval(target.value), vm.eval(target.index)
        vm.site = statement or target
        if isinstance(owner, Dict) and isinstance(key, str):
            vm.record_assignment(statement, target, owner, key, assign_display_name(value, str(key)))
        set_item(vm, owner, key, value)
    elif isinstance(target, nodes.Display):
        vm.site = statement or target
        for part, item in zip(target.items, _unpack_value(vm, target.items, value), strict=True):
            assign(vm, part.value if isinstance(part, nodes.Starred) else part, item, statement)


def _unpack_value(vm: Interpreter, targets: list[nodes.Node], value: Value) -> list[Value]:
    """Return one item of `value` for each of `targets`, and report a wrong number of items."""
    count = len(targets)
    star_index = next((i for i, target in enumerate(targets) if isinstance(target, nodes.Starred)), None)
    if isinstance(value, OptionalValue):
        value = value.value
    if isinstance(value, UnrankedShapeValue) and star_index is None:
        try:
            value = vm.bind_rank(value.array, count)
        except UndecidedError:
            value = vm.unknown()
    if isinstance(value, Unknown) and not (value.as_array and isinstance(vm.shape(value.as_array), tuple)):
        return [value.part(("item", i) if star_index is None else None) for i in range(count)]
    items = get_items(vm, value)
    length = vm.value(items.length)
    if length is not None and (length != count if star_index is None else length < count - 1):
        _report_unpack_mismatch(vm, value, count)
        return [vm.unknown() for _ in targets]
    if star_index is None:
        return [get_item_at(vm, items, SymbolicInt(i)) for i in range(count)]
    trailing_count = count - star_index - 1
    rest = List(
        slice_items(
            vm,
            items,
            SliceValue(
                SymbolicInt(star_index), SymbolicInt(-trailing_count) if trailing_count else None, None
            ),
        )
    )
    return [
        rest if i == star_index else get_item_at(vm, items, SymbolicInt(i if i < star_index else i - count))
        for i in range(count)
    ]


def _report_unpack_mismatch(vm: Interpreter, value: Value, count: int) -> None:
    vm.events.record_may_raise()
    owner = vm.events.last_shape_read
    if isinstance(value, Array) and isinstance(vm.site, nodes.Assign):
        message = f"{{x}} {{shape}} has {{a}} rows, which cannot be unpacked into {count} names"
        vm.report(
            MismatchError("unpack-mismatch", message, (value,), (get_leading_dim(vm, value),)), (value,)
        )
    elif owner is not None and owner[0] is getattr(vm.site, "value", None) and type(value) is tuple:
        message = (
            f"{{x}} {{shape}} has {format_rank(len(value))}, but its shape is unpacked into {count} names"
        )
        vm.report(MismatchError("unpack-mismatch", message, (owner[1],)), (owner[1],))


@register_handler(STATEMENTS, nodes.Assign)
def _execute_assign(vm: Interpreter, node: nodes.Assign) -> bool:
    if node.value is None:
        return True
    value = vm.eval(node.value)
    if node.comment is not None or node.annotation is not None:
        contracts.check_assignment(vm, node, value)
    for target in node.targets:
        assign(vm, target, value, node)
    if node.comment is not None:
        contracts.check_unpacked_targets(vm, node)
    return True


@register_handler(STATEMENTS, nodes.AugAssign)
def _execute_augmented_assign(vm: Interpreter, node: nodes.AugAssign) -> bool:
    target = node.target

    def apply_operator(old: Value) -> Value:
        value = vm.eval(node.value)
        vm.site = node
        return apply_in_place_operator(vm, node.op, old, value)

    if isinstance(target, nodes.Attribute):
        owner = vm.eval(target.value)
        vm.site = target
        value = apply_operator(get_attribute(vm, owner, target.name))
        set_attribute(vm, owner, target.name, value)
    elif isinstance(target, nodes.Subscript):
        owner, key = vm.eval(target.value), vm.eval(target.index)
        vm.site = target
        old = get_item(vm, owner, key)
        value = apply_operator(old)
        # A view of an array was updated in place, but a scalar element has to be stored back.
        if not isinstance(owner, Array) or (isinstance(old, Array) and old.shape == ()):
            set_item(vm, owner, key, value)
        else:
            owner.invalidate_elements()
            owner.classes = None
    else:
        assign(vm, target, apply_operator(vm.eval(target)), node)
    return True


@register_handler(STATEMENTS, nodes.Delete)
def _execute_delete(vm: Interpreter, node: nodes.Delete) -> bool:
    pending = [node.target]
    for target in pending:
        if isinstance(target, nodes.Display):
            pending += target.items
        elif isinstance(target, nodes.Name):
            store_name(vm, target.id, ABSENT)
        elif isinstance(target, nodes.Subscript):
            delete_item(vm, vm.eval(target.value), vm.eval(target.index))
        elif isinstance(target, nodes.Attribute) and isinstance(owner := vm.eval(target.value), Instance):
            vm.change(owner, target.name, ABSENT)
    return True


@register_handler(STATEMENTS, nodes.Outer)
def _declare_outer_names(vm: Interpreter, node: nodes.Outer) -> bool:
    frame = vm.context.frame
    frame.outer = frame.outer or {}
    for name in node.names:
        binding_scope = frame.scope if frame.scope.parent is None else frame.scope.parent
        while binding_scope.parent is not None and (node.kind == "global" or name not in binding_scope):
            binding_scope = binding_scope.parent
        frame.outer[name] = binding_scope
        for scope in (binding_scope, vm.main.scope):  # a lazy import must get the value before the rebinding
            modules.get_global_value(vm, scope, name)
    return True
