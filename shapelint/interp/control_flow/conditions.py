"""Evaluates conditions, and applies their refinements on each branch of an undecided one."""

from shapelint.dims.dim import SymbolicInt
from shapelint.interp.control_flow.branches import Path, fork_paths
from shapelint.interp.control_flow.comparisons import (
    ALWAYS_TRUE,
    UNDECIDED,
    Condition,
    Refinement,
    apply_refinements,
    compare_values,
    conjoin_conditions,
)
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import call_special_method
from shapelint.ir import nodes
from shapelint.values.arrays import Array, Unknown, create_bool, strip_transposes
from shapelint.values.containers import Dict, IterableValue, IteratorValue, List
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, Function, Instance, Module, OptionalValue, Partial


def get_truth_value(vm: Interpreter, value: Value) -> bool | None:
    """Return `bool(value)`, or None if that is not known."""
    if value is None or isinstance(value, (bool, float, str, bytes)) or type(value) is tuple:
        return bool(value)
    if isinstance(value, Array):
        return _decide_all_equal(value)
    if isinstance(value, List):
        value = value.content.length
    if isinstance(value, SymbolicInt):
        is_zero = vm.constraints.equal(value.size, 0)
        return None if is_zero is None else not is_zero
    if isinstance(value, Dict):
        return bool(value) if value.is_exact else None
    if isinstance(value, Instance):
        result = call_special_method(vm, value, "__bool__")
        result = call_special_method(vm, value, "__len__") if result is ABSENT else result
        return (
            get_truth_value(vm, result)
            if result is not ABSENT
            else None
            if value.cls.has_outside_base
            else True
        )
    return (
        True if isinstance(value, (Function, Partial, Class, Module, IterableValue, IteratorValue)) else None
    )


def branch_on_condition(vm: Interpreter, test: Condition, then: Path, otherwise: Path) -> Value:
    """Run `then` or `otherwise`, or both if `test` is undecided, and return the result."""
    if test.truth_value is not None:
        return then() if test.truth_value else otherwise()

    if not (test.if_true or test.if_false):
        return fork_paths(vm, (then, otherwise))

    def refine_path(refinements: tuple[Refinement, ...], path: Path) -> Path:
        def run() -> Value:
            apply_refinements(refinements)
            return path()

        return run

    return fork_paths(vm, (refine_path(test.if_true, then), refine_path(test.if_false, otherwise)))


def evaluate_condition(vm: Interpreter, node: nodes.Node) -> Condition:
    if isinstance(node, nodes.UnaryOp) and node.op == "not":
        return evaluate_condition(vm, node.operand).negate()
    if isinstance(node, nodes.BoolOp):
        return _evaluate_boolean_operator(vm, node)
    if isinstance(node, nodes.Compare):
        result = evaluate_comparison(vm, node)
        return result if isinstance(result, Condition) else UNDECIDED
    value = vm.eval(node)
    if isinstance(value, OptionalValue):
        return Condition(None, _create_narrowing(vm, node, value.value))
    if isinstance(value, (Array, Unknown)) and value in vm.state.conditions:
        test: Condition = vm.state.conditions[value]
        return test
    return Condition(get_truth_value(vm, value))


def _evaluate_boolean_operator(vm: Interpreter, node: nodes.BoolOp) -> Condition:
    """Evaluate `a and b`, or `a or b` as `not (not a and not b)`."""

    def evaluate_operand(part: nodes.Node) -> Condition:
        test = evaluate_condition(vm, part)
        return test if node.op == "and" else test.negate()

    left = evaluate_operand(node.left)
    if left.truth_value is None and left.if_true:
        right_conditions = [UNDECIDED]
        branch_on_condition(
            vm, left, lambda: right_conditions.append(evaluate_operand(node.right)), lambda: None
        )
        conjunction = conjoin_conditions(left, right_conditions[-1])
    else:
        conjunction = (
            left if left.truth_value is False else conjoin_conditions(left, evaluate_operand(node.right))
        )
    return conjunction if node.op == "and" else conjunction.negate()


def _create_narrowing(vm: Interpreter, node: nodes.Node, value: Value) -> tuple[Refinement, ...]:
    """Return the refinement that `node`, a local name or an attribute of one, holds `value`."""
    owner = node.value if isinstance(node, nodes.Attribute) else None
    receiver = vm.context.frame.scope.get(owner.id) if isinstance(owner, nodes.Name) else None
    if isinstance(node, nodes.Name) and node.id in vm.context.frame.scope:
        scope, name = vm.context.frame.scope, node.id
        return (lambda: vm.heap.write(scope, name, value),)
    if isinstance(node, nodes.Attribute) and isinstance(receiver, Instance) and node.name in receiver:
        instance, attribute = receiver, node.name
        return (lambda: vm.heap.write(instance, attribute, value),)
    return ()


def evaluate_comparison(vm: Interpreter, node: nodes.Compare) -> Condition | Value:
    """Return the chained comparison `node` as a Condition, or as an array if it is elementwise."""
    left = vm.eval(node.left)
    outcome = ALWAYS_TRUE
    for op, part in zip(node.ops, node.rights, strict=True):
        right = vm.eval(part)
        vm.site = node
        result = compare_values(vm, op, left, right)
        if not isinstance(result, Condition):
            return result if len(node.ops) == 1 else UNDECIDED
        if isinstance(left, OptionalValue) and right is None and len(node.ops) == 1:
            result = Condition(
                None, _create_narrowing(vm, node.left, None), _create_narrowing(vm, node.left, left.value)
            )
            result = result if op in ("is", "==") else result.negate()
        outcome = conjoin_conditions(outcome, result)
        if outcome.truth_value is False:
            break
        left = right
    return outcome


def _decide_all_equal(value: Array) -> bool | None:
    """Decide `np.all(a == b)`: an array equals itself, and separately initialized weights differ."""
    if (
        value.op != "all"
        or not value.inputs
        or value.inputs[0].op != "equal"
        or len(value.inputs[0].inputs) != 2
    ):
        return None
    (a, a_flipped), (b, b_flipped) = map(strip_transposes, value.inputs[0].inputs)
    if not (a.depends_on_random and b.depends_on_random) or None in (a.identity, b.identity):
        return None
    return a.identity == b.identity and a_flipped == b_flipped


def convert_to_value(result: Condition | Value) -> Value:
    return create_bool(result.truth_value) if isinstance(result, Condition) else result
