"""`if`, `assert` and `match` statements, and jumps."""

from shapelint.dims.constraints import Verdict
from shapelint.dims.dim import SymbolicInt
from shapelint.interp import contracts
from shapelint.interp.assignment import store_name
from shapelint.interp.control_flow import comparisons, conditions
from shapelint.interp.control_flow.branches import jump_to_target, to_path_result
from shapelint.interp.control_flow.exceptions import run_block
from shapelint.interp.interpreter import STATEMENTS, Interpreter, PathEndedError, register_handler
from shapelint.ir import nodes
from shapelint.ops.errors import MismatchError, escape_template
from shapelint.values.heap import ABSENT, Value


@register_handler(STATEMENTS, nodes.If)
def _execute_if(vm: Interpreter, node: nodes.If) -> bool:
    vm.events.start_condition()
    test = conditions.evaluate_condition(vm, node.test)
    if test.truth_value is not None:
        always_raises = (
            test.truth_value
            and node.body
            and isinstance(node.body[0], nodes.Raise)
            and not (vm.context.unknown_branch_depth or vm.context.in_synthetic_entry)
        )
        if always_raises and _report_failed_test(
            vm, node.test, "the program raises here because `{}`", False
        ):
            return True
        return vm.run(node.body if test.truth_value else node.orelse)
    # These shapes may never reach a branch under an undecided test of sizes, unless the test refines them.
    tests_sizes = bool(vm.events.shape_reads) and _equates_sizes(node.test)
    is_simple = not isinstance(node.test, nodes.BoolOp) and not _compares_element_counts(vm, node.test)

    def run_branch(body: list[nodes.Node], is_refined: bool) -> Value:
        may_be_unreachable = tests_sizes and not (is_simple and is_refined)
        return to_path_result(run_block(vm, lambda: vm.run(body), suppresses_errors=may_be_unreachable))

    with vm.context.enter_setting_test(_get_tested_settings(node.test)):
        result = conditions.branch_on_condition(
            vm,
            test,
            lambda: run_branch(node.body, bool(test.if_true)),
            lambda: run_branch(node.orelse, bool(test.if_false)),
        )
    return result is not ABSENT


def _count_attribute_reads(test: nodes.Node, *names: str) -> int:
    return sum(isinstance(node, nodes.Attribute) and node.name in names for node in test.walk())


def _is_rank_query(node: nodes.Node) -> bool:
    """Return whether `node` is `x.ndim`, or a call such as `len(x.shape)`."""
    if isinstance(node, nodes.Call) and isinstance(node.func, nodes.Name) and len(node.args) == 1:
        return isinstance(node.args[0], nodes.Attribute) and node.args[0].name == "shape"
    return isinstance(node, nodes.Attribute) and node.name == "ndim"


def _equates_sizes(test: nodes.Node) -> bool:
    """Return whether `test` has `==` or `!=` with an operand other than 0 or 1, and is not about ranks."""
    parts = list(test.walk())
    return not any(map(_is_rank_query, parts)) and any(
        op in ("==", "!=") and not (isinstance(right, nodes.Const) and right.value in (0, 1))
        for part in parts
        if isinstance(part, nodes.Compare)
        for op, right in zip(part.ops, part.rights, strict=True)
    )


def _get_tested_settings(test: nodes.Node) -> set[str]:
    """Return {"task"} for a `test` such as `task == "regression"`, and an empty set for any other."""
    if isinstance(test, nodes.Compare) and isinstance(constant := test.rights[0], nodes.Const):
        return {test.left.text} if isinstance(constant.value, str) else set()
    return set()


def _compares_element_counts(vm: Interpreter, test: nodes.Node) -> bool:
    """Return whether `test` is like `t.size == y.size` on arrays of different ranks."""
    ranks = {len(shape) for shape in map(vm.shape, vm.events.shape_reads) if isinstance(shape, tuple)}
    return len(ranks) > 1 and _count_attribute_reads(test, "size") > 1


def _report_failed_test(vm: Interpreter, test: nodes.Node, message: str, coincidence: bool) -> bool:
    """Report that `test` fails, if it is about shapes. Return whether it was reported."""
    arrays = tuple({id(array): array for array in vm.events.shape_reads}.values())
    if not arrays or not _count_attribute_reads(test, "shape", "ndim"):
        return False
    vm.site = test
    text = escape_template(" ".join(test.text.split()))
    vm.report(MismatchError("shape-assertion", message.format(text), arrays[:3], coincidence=coincidence))
    return True


@register_handler(STATEMENTS, nodes.Assert)
def _execute_assert(vm: Interpreter, node: nodes.Assert) -> bool:
    vm.events.start_condition()
    test = conditions.evaluate_condition(vm, node.test)
    if vm.events.shape_reads:
        (vm.events.checked if test.truth_value is not None else vm.events.unchecked).add(node.test)
    if test.truth_value is False:
        if not _report_failed_test(vm, node.test, "`{}` does not hold", False):
            raise PathEndedError
    elif test.truth_value is None:
        vm.events.record_may_raise()
        verdicts = [
            vm.constraints.compare_dims(a.size, b.size)
            for a, b in test.compared
            if not _is_deliberate_constraint(vm, node, a, b)
        ]
        if Verdict.COINCIDES not in verdicts or not _report_failed_test(
            vm, node.test, "`{}` does not hold", True
        ):
            vm.site = node.test
            comparisons.apply_refinements(test.if_true)
    return True


def _is_deliberate_constraint(vm: Interpreter, node: nodes.Assert, *dims: SymbolicInt) -> bool:
    """Return whether `node` excludes a default or a short minibatch, or states one of `dims` literally."""
    literals = {part for part in node.walk() if isinstance(part, nodes.Const)}
    is_literal = any(dim.size != 1 and dim.site in literals for dim in dims)
    return is_literal or any(
        vm.constraints.nominal_value(dim.size) != vm.constraints.resolve(dim.size) for dim in dims
    )


@register_handler(STATEMENTS, nodes.Return)
def _execute_return(vm: Interpreter, node: nodes.Return) -> bool:
    value = None if node.value is None else vm.eval(node.value)
    contracts.check_result(vm, node, value)
    return jump_to_target(vm, "return", value)


@register_handler(STATEMENTS, nodes.Jump)
def _execute_jump(vm: Interpreter, node: nodes.Jump) -> bool:
    return jump_to_target(vm, node.kind)


@register_handler(STATEMENTS, nodes.Match)
def _execute_match(vm: Interpreter, node: nodes.Match) -> bool:
    subject = vm.eval(node.subject)

    def match_from_case(index: int) -> Value:
        if index == len(node.cases):
            return None
        case = node.cases[index]
        verdicts = [
            comparisons.compare_equal(vm, subject, vm.eval(value)).truth_value
            for value in case.literals or ()
        ]
        matches = True if case.irrefutable or True in verdicts else None
        if case.literals and all(truth_value is False for truth_value in verdicts):
            return match_from_case(index + 1)
        for name in case.captures:
            store_name(vm, name, subject if case.irrefutable else vm.unknown())
        guard_result = (
            True if case.guard is None else conditions.evaluate_condition(vm, case.guard).truth_value
        )
        test = comparisons.Condition(False if guard_result is False else matches and guard_result)
        return conditions.branch_on_condition(
            vm, test, lambda: to_path_result(vm.run(case.body)), lambda: match_from_case(index + 1)
        )

    return match_from_case(0) is not ABSENT
