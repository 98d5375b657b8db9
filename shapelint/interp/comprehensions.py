"""Comprehensions, generator expressions and `yield`."""

from collections.abc import Callable

from shapelint.interp.assignment import assign
from shapelint.interp.call_context import Frame
from shapelint.interp.containers import mappings, sequences
from shapelint.interp.containers.iterables import get_items
from shapelint.interp.control_flow import conditions
from shapelint.interp.control_flow.iteration import consume_iterable, resolve_iterable
from shapelint.interp.interpreter import EXPRESSIONS, Interpreter, register_handler
from shapelint.interp.protocols import call_value
from shapelint.ir import nodes
from shapelint.values.containers import (
    LENGTH,
    Consumer,
    Dict,
    IterableValue,
    IteratorValue,
    List,
    create_exact_items,
)
from shapelint.values.heap import Value
from shapelint.values.objects import External, Scope


def _evaluate_iterable(vm: Interpreter, clause: nodes.Clause) -> IterableValue | IteratorValue:
    iterable = vm.eval(clause.iterable)
    vm.site = clause.iterable
    return resolve_iterable(vm, iterable)


def _run_clauses(
    vm: Interpreter, outer: Frame, clauses: list[nodes.Clause], iterable: Value, body: Callable[[], None]
) -> None:
    """Run `body` for each binding of `clauses`, in a scope inside `outer`. The first iterates `iterable`."""

    def run_clause(depth: int, items: Value) -> None:
        def visit_item(item: Value) -> bool:
            assign(vm, clauses[depth].target, item)
            apply_filters(depth, 0)
            return True

        vm.site = clauses[depth].iterable
        consume_iterable(vm, items, visit_item)

    def apply_filters(depth: int, index: int) -> None:
        filters = clauses[depth].conditions
        if index < len(filters):
            test = conditions.evaluate_condition(vm, filters[index])
            conditions.branch_on_condition(vm, test, lambda: apply_filters(depth, index + 1), lambda: None)
        elif depth + 1 < len(clauses):
            run_clause(depth + 1, _evaluate_iterable(vm, clauses[depth + 1]))
        else:
            body()

    frame = Frame(Scope(outer.scope, outer.scope.module), outer.function, outer.unknown_branch_depth)
    frame.scope.is_comprehension = True
    frame.receiver, frame.outer, frame.declared = outer.receiver, outer.outer, outer.declared
    with vm.context.enter_frame(frame):
        run_clause(0, iterable)


def collect_comprehension(vm: Interpreter, node: nodes.Comprehension) -> Value:
    """Evaluate `node` eagerly. A generator expression gives a list."""
    result = Dict() if node.kind == "dict" else List(create_exact_items(()))

    def add_element() -> None:
        if isinstance(result, Dict):
            if node.key is None:
                call_value(vm, External("dict.update"), [result, vm.eval(node.element)], {})
            else:
                mappings.store_item(vm, result, vm.eval(node.key), vm.eval(node.element))
        elif isinstance(node.element, nodes.Starred):
            items = get_items(vm, vm.eval(node.element.value))
            sequences.replace_content(vm, result, sequences.concatenate_items(vm, result.content, items))
        else:
            sequences.append_item(vm, result, vm.eval(node.element))

    iterable = _evaluate_iterable(vm, node.clauses[0])
    _run_clauses(vm, vm.context.frame, node.clauses, iterable, add_element)
    vm.site = node
    if isinstance(result, Dict):
        if not result.is_exact:
            result[LENGTH] = vm.create_unknown_dim()
    elif isinstance(iterable, IterableValue) and iterable.may_end_early:
        result[0] = sequences.summarize_unordered(vm, result.content.members, None)
    elif isinstance(iterable, IterableValue) and result.content.length.size == iterable.length.size:
        result[0] = result.content._replace(length=iterable.length)  # the same size, with its identity
    return call_value(vm, External("builtins.set"), [result], {}) if node.kind == "set" else result


def _yield_from(vm: Interpreter, iterable: Value, consumer: Consumer) -> None:
    def yield_item(item: Value) -> bool:
        consumer(item)
        return True

    consume_iterable(vm, iterable, yield_item)


@register_handler(EXPRESSIONS, nodes.Comprehension)
def _evaluate_comprehension(vm: Interpreter, node: nodes.Comprehension) -> Value:
    if node.kind != "generator":
        return collect_comprehension(vm, node)
    outer, iterable = vm.context.frame, _evaluate_iterable(vm, node.clauses[0])

    def produce(consumer: Consumer) -> None:
        def yield_element() -> None:
            if isinstance(node.element, nodes.Starred):
                _yield_from(vm, vm.eval(node.element.value), consumer)
            else:
                consumer(vm.eval(node.element))

        _run_clauses(vm, outer, node.clauses, iterable, yield_element)

    return IteratorValue(produce=produce, inputs=(iterable,))


@register_handler(EXPRESSIONS, nodes.Yield)
def _evaluate_yield(vm: Interpreter, node: nodes.Yield) -> Value:
    value = None if node.value is None else vm.eval(node.value)
    consumer = vm.context.frame.consumer
    if consumer is not None:
        vm.site = node
        _yield_from(vm, value, consumer) if node.delegates else consumer(value)
    return vm.unknown()
