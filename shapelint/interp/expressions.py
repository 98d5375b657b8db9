"""Evaluates expressions."""

import builtins

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.assignment import assign
from shapelint.interp.comprehensions import collect_comprehension
from shapelint.interp.constants import from_native, to_native
from shapelint.interp.containers import mappings, sequences
from shapelint.interp.containers.iterables import get_items
from shapelint.interp.control_flow import comparisons, conditions
from shapelint.interp.display_names import assign_display_name
from shapelint.interp.imports import modules
from shapelint.interp.interpreter import EXPRESSIONS, Interpreter, register_handler
from shapelint.interp.objects import calls
from shapelint.interp.operators import apply_binary_operator, apply_unary_operator
from shapelint.interp.protocols import Keywords, call_value, get_attribute, get_item
from shapelint.interp.scalar_conversion import check_scalar_conversion
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.arrays import Unknown, create_scalar
from shapelint.values.containers import (
    Dict,
    Items,
    List,
    SliceValue,
    UnknownStr,
    create_exact_items,
    create_indexed_str,
    get_nesting_depth,
)
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import External, Imported, OptionalValue, Partial, Scope, get_payload

_BUILTINS: dict[str, Value] = {name: External(f"builtins.{name}") for name in dir(builtins)}
_BUILTINS["Ellipsis"] = ...


@register_handler(EXPRESSIONS, nodes.Const)
def _evaluate_constant(vm: Interpreter, node: nodes.Const) -> Value:
    vm.site = node
    value = node.value
    return from_native(vm, value) if isinstance(value, (int, complex)) else value


@register_handler(EXPRESSIONS, nodes.Name)
def _evaluate_name(vm: Interpreter, node: nodes.Name) -> Value:
    name = node.id
    scope: Scope | None = vm.context.frame.scope
    while scope is not None:
        value = scope.get(name, ABSENT)
        if type(value) is Imported:
            value = modules.resolve_import(vm, scope, name, value)
        if value is not ABSENT:
            return value
        scope = scope.parent
    module = vm.context.frame.scope.module
    value = modules.find_starred_name(module, name) if module.starred else ABSENT
    if value is ABSENT:
        if name not in _BUILTINS:
            vm.events.failed_lookup_nodes.add(node)
        return _BUILTINS.get(name) or Unknown(
            node, f"`{name}` is not defined in the analyzed code", name=name
        )
    return value


@register_handler(EXPRESSIONS, nodes.Attribute)
def _evaluate_attribute(vm: Interpreter, node: nodes.Attribute) -> Value:
    target = vm.eval(node.value)
    vm.site = node
    return get_attribute(vm, target, node.name)


@register_handler(EXPRESSIONS, nodes.Subscript)
def _evaluate_subscript(vm: Interpreter, node: nodes.Subscript) -> Value:
    target = vm.eval(node.value)
    owner = vm.events.last_shape_read
    key = vm.eval(node.index)
    vm.site = node
    vm.events.restore_shape_read(owner)
    item = get_item(vm, target, key)
    if type(item) is SymbolicInt:
        vm.events.size_reads.setdefault(item, {})[node] = vm.budget.steps
    return item


@register_handler(EXPRESSIONS, nodes.Slice)
def _evaluate_slice(vm: Interpreter, node: nodes.Slice) -> Value:
    parts = [None if part is None else vm.eval(part) for part in (node.lower, node.upper, node.step)]
    return SliceValue(*(vm.unknown() if isinstance(part, OptionalValue) else part for part in parts))


def _evaluate_items(vm: Interpreter, parts: list[nodes.Node]) -> Items:
    if nodes.Starred not in map(type, parts):
        return create_exact_items([vm.eval(part) for part in parts])
    items = create_exact_items(())
    for part in parts:
        next_items = (
            get_items(vm, vm.eval(part.value))
            if isinstance(part, nodes.Starred)
            else create_exact_items((vm.eval(part),))
        )
        items = sequences.concatenate_items(vm, items, next_items)
    return items


def _is_library_function(callee: Value) -> bool:
    return type(callee.function if type(callee) is Partial else callee) is External


@register_handler(EXPRESSIONS, nodes.Call)
def _evaluate_call(vm: Interpreter, node: nodes.Call) -> Value:
    callee = vm.eval(node.func)
    kwargs: Keywords = {}
    args: list[Value] = []
    for arg in node.args:
        if type(arg) is nodes.Starred:
            items = sequences.concatenate_items(
                vm, create_exact_items(args), _evaluate_items(vm, node.args[len(args) :])
            )
            args = list(items.head)
            kwargs = {} if items.is_exact else {calls.SPREAD: List(items)}
            break
        if type(arg) is nodes.Comprehension and _is_library_function(callee):
            args.append(collect_comprehension(vm, arg))  # the library consumes a generator at once
        else:
            args.append(vm.eval(arg))
    for keyword in node.keywords:
        value = vm.eval(keyword.value)
        if keyword.name is not None:
            kwargs[keyword.name] = value
            continue
        value = get_payload(value)
        if isinstance(value, Dict):
            kwargs.update((key, item) for key, item in value.entries() if isinstance(key, str))
        if not (isinstance(value, Dict) and value.is_exact):
            kwargs[calls.SPREAD] = value
    vm.site = node
    return call_value(vm, callee, args, kwargs)


def _is_product(vm: Interpreter, node: nodes.Node) -> bool:
    if not isinstance(node, nodes.Call):
        return isinstance(node, nodes.BinOp) and node.op == "@"
    if isinstance(node.func, nodes.Name):
        callee = vm.eval(node.func)
        return isinstance(callee, External) and callee.name in ("numpy.dot", "numpy.matmul")
    return isinstance(node.func, nodes.Attribute) and node.func.name in ("dot", "matmul")


@register_handler(EXPRESSIONS, nodes.BinOp)
def _evaluate_binary(vm: Interpreter, node: nodes.BinOp) -> Value:
    if vm.context.in_synthetic_entry and node.op == "+" and _is_product(vm, node.left):
        with vm.context.enter_affine_product(node.left):
            left, right = vm.eval(node.left), vm.eval(node.right)
        vm.site = node
        vm.roles.prepare_affine_term(left, right)
    else:
        left, right = vm.eval(node.left), vm.eval(node.right)
        vm.site = node
    return apply_binary_operator(vm, node.op, left, right)


@register_handler(EXPRESSIONS, nodes.UnaryOp)
def _evaluate_unary(vm: Interpreter, node: nodes.UnaryOp) -> Value:
    if node.op == "not":
        return conditions.convert_to_value(conditions.evaluate_condition(vm, node))
    value = vm.eval(node.operand)
    vm.site = node
    return apply_unary_operator(vm, node.op, value)


@register_handler(EXPRESSIONS, nodes.BoolOp)
def _evaluate_boolean(vm: Interpreter, node: nodes.BoolOp) -> Value:
    left = vm.eval(node.left)
    test = comparisons.Condition(conditions.get_truth_value(vm, left))
    if node.op == "and":
        return conditions.branch_on_condition(vm, test, lambda: vm.eval(node.right), lambda: left)
    truthy_left = left.value if isinstance(left, OptionalValue) else left
    return conditions.branch_on_condition(vm, test, lambda: truthy_left, lambda: vm.eval(node.right))


def _is_none(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and node.value is None


@register_handler(EXPRESSIONS, nodes.Compare)
def _evaluate_compare(vm: Interpreter, node: nodes.Compare) -> Value:
    result = conditions.evaluate_comparison(vm, node)
    if not isinstance(result, comparisons.Condition) or result.truth_value is not None:
        return conditions.convert_to_value(result)
    value = (
        vm.unknown("it compares values that are not known")
        if vm.events.last_unknown_comparison is node
        else create_scalar("b")
    )
    if node.ops in (["=="], ["!="]) and not _is_none(node.rights[0]):
        vm.state.conditions[value] = (
            result  # `self.skip = n_in == n_out` refines sizes when it is tested later
        )
    return value


@register_handler(EXPRESSIONS, nodes.IfExp)
def _evaluate_conditional(vm: Interpreter, node: nodes.IfExp) -> Value:
    test = conditions.evaluate_condition(vm, node.test)
    return conditions.branch_on_condition(vm, test, lambda: vm.eval(node.body), lambda: vm.eval(node.orelse))


@register_handler(EXPRESSIONS, nodes.Display)
def _evaluate_display(vm: Interpreter, node: nodes.Display) -> Value:
    items = _evaluate_items(vm, node.items)
    vm.budget.charge(len(node.items) // 4 + (len(node.items) > 1))
    vm.site = node
    if node.kind == "set":
        return call_value(vm, External("builtins.set"), [List(items)], {})
    if get_nesting_depth(items.head) > LIMITS.max_sequence_nesting:
        return vm.unknown("it is nested too deeply")
    return items.head if node.kind == "tuple" and items.is_exact else List(items, node.kind)


@register_handler(EXPRESSIONS, nodes.DictDisplay)
def _evaluate_dict(vm: Interpreter, node: nodes.DictDisplay) -> Dict:
    result = Dict()
    for key, item in zip(node.keys, node.values, strict=True):
        if key is None:
            call_value(vm, External("dict.update"), [result, vm.eval(item)], {})
        else:
            name, value = vm.eval(key), vm.eval(item)
            if isinstance(name, str):
                vm.record_assignment(key, key, result, name, assign_display_name(value, str(name)))
            mappings.store_item(vm, result, name, value)
    return result


@register_handler(EXPRESSIONS, nodes.FString)
def _evaluate_fstring(vm: Interpreter, node: nodes.FString) -> Value:
    values = [vm.eval(part) for part in node.parts]
    parts = to_native(vm, tuple(values))
    if isinstance(parts, tuple) and sum(len(part) for part in parts if isinstance(part, str)) < 10_000:
        return create_indexed_str("".join(map(str, parts)), *values)
    return UnknownStr()


@register_handler(EXPRESSIONS, nodes.Formatted)
def _evaluate_formatted(vm: Interpreter, node: nodes.Formatted) -> Value:
    value = vm.eval(node.value)
    if node.has_spec:
        vm.site = node
        check_scalar_conversion(vm, value, "a format specification")
    return value if node.plain else UnknownStr()


@register_handler(EXPRESSIONS, nodes.NamedExpr)
def _evaluate_named_expression(vm: Interpreter, node: nodes.NamedExpr) -> Value:
    value = vm.eval(node.value)
    frame, scope = vm.context.frame, vm.context.frame.scope
    while frame.scope.is_comprehension and frame.scope.parent is not None:
        frame.scope = frame.scope.parent
    assign(vm, node.target, value, node)
    frame.scope = scope
    return value


@register_handler(EXPRESSIONS, nodes.Starred)
@register_handler(EXPRESSIONS, nodes.Opaque)
def _evaluate_opaque(vm: Interpreter, node: nodes.Node) -> Value:
    for part in node.children():
        vm.eval(part)
    return Unknown(node, "this expression is not modelled")
