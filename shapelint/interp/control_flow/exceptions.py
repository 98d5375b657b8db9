"""`try` statements, and blocks in which an exception is expected."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from shapelint.interp.assignment import store_name
from shapelint.interp.control_flow.branches import (
    DeferredJumps,
    Path,
    fork_paths,
    get_fallback_value,
    to_path_result,
)
from shapelint.interp.exception_classes import get_builtin_exception, may_catch_shape_error
from shapelint.interp.interpreter import STATEMENTS, Interpreter, PathEndedError, register_handler
from shapelint.ir import nodes
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.values.heap import ABSENT, Changes, Value
from shapelint.values.objects import External

_EXIT_FUNCTIONS = frozenset(
    map(External, ["sys.exit", "os._exit", "builtins.exit", "builtins.quit", "builtins.SystemExit"])
)


def run_block(vm: Interpreter, body: Callable[[], bool], *, suppresses_errors: bool) -> bool:
    if not suppresses_errors:
        return body()
    with vm.context.suppress_errors():
        return body()


def run_with_handlers(vm: Interpreter, body: Callable[[], bool], handlers: list[Callable[[], bool]]) -> bool:
    """Run `body`, and each of `handlers` if it may raise. Return whether control falls through."""
    mark, may_raise_count = vm.mark(), vm.events.may_raise_count
    changes: Changes = {}
    earlier_values: defaultdict[tuple[int, object], list[Value]] = defaultdict(
        list
    )  # by the keys of `changes`
    raises_at_end_only = False

    def run_body() -> Value:
        nonlocal raises_at_end_only
        try:
            with vm.context.enter_exception_handler():
                return to_path_result(body())
        except PathEndedError:
            raises_at_end_only = vm.events.may_raise_count == may_raise_count
            raise
        finally:
            if vm.events.may_raise_count > may_raise_count or raises_at_end_only:
                changes.update(vm.heap.changes(mark))
                for heap_object, key, old in vm.heap.trail[mark.position :]:
                    earlier_values[heap_object.allocation_id, key].append(
                        get_fallback_value(heap_object, key) if old is ABSENT else old
                    )

    def run_handler(handler: Callable[[], bool]) -> Value:
        # The exception may have been raised before or after any of the changes.
        for slot, (heap_object, key, _, new) in changes.items():
            if heap_object is not vm.bindings:
                values = [] if raises_at_end_only else earlier_values[slot]
                vm.budget.charge(len(values) // 4)
                vm.heap.write(heap_object, key, vm.joiner.join_all([*values, new]))
        return to_path_result(handler())

    def generate_paths() -> Iterator[Path]:
        yield run_body
        if vm.events.may_raise_count > may_raise_count:
            yield from (partial(run_handler, handler) for handler in handlers)

    return fork_paths(vm, generate_paths()) is not ABSENT


def _ends_program(vm: Interpreter, handler: nodes.Handler) -> bool:
    """Return whether `handler` re-raises or exits, so that the error which it catches is still fatal."""
    for statement in handler.body:
        expression = statement.exception if isinstance(statement, nodes.Raise) else statement
        if expression is None or (type(expression) is nodes.Name and expression.id == handler.name):
            return True
        callee = expression.func if isinstance(expression, nodes.Call) else expression
        module = callee.value if isinstance(callee, nodes.Attribute) else callee
        if isinstance(module, nodes.Name) and module.id != handler.name:
            owner = vm.eval(module)
            if isinstance(owner, External) and vm.eval(callee) in _EXIT_FUNCTIONS:
                return True
    return False


def _handles_shape_error(node: nodes.Try, exception: Value) -> bool:
    """`LinAlgError` covers a shape error only in a block that itself calls a function of `linalg`."""
    if not (type(exception) is External and exception.name.endswith(".LinAlgError")):
        return may_catch_shape_error(exception)
    callees = (part.func for statement in node.body for part in statement.walk() if type(part) is nodes.Call)
    names = (
        callee.name if type(callee) is nodes.Attribute else getattr(callee, "id", "") for callee in callees
    )
    return any(f"numpy.linalg.{name}" in SHAPE_FUNCTIONS for name in names)


def _run_handler(vm: Interpreter, handler: nodes.Handler) -> bool:
    if handler.name:
        store_name(vm, handler.name, vm.unknown())
    return vm.run(handler.body)


def _run_try_except(vm: Interpreter, node: nodes.Try) -> bool:
    caught = {
        h: External("builtins.BaseException") if h.kind is None else vm.eval(h.kind) for h in node.handlers
    }
    handlers = [h for h in node.handlers if get_builtin_exception(caught[h]) is not KeyboardInterrupt]
    if not handlers:
        try:
            return vm.run(node.body) and vm.run(node.orelse)
        except PathEndedError:
            if not node.handlers:
                raise
            return vm.run(node.handlers[0].body)  # an infinite loop, interrupted from the keyboard
    suppresses_errors = any(
        _handles_shape_error(node, caught[h]) and not _ends_program(vm, h) for h in handlers
    )
    may_raise_count = vm.events.may_raise_count
    falls_through = run_with_handlers(
        vm,
        lambda: (
            run_block(vm, lambda: vm.run(node.body), suppresses_errors=suppresses_errors)
            and vm.run(node.orelse)
        ),
        [partial(_run_handler, vm, handler) for handler in handlers],
    )
    # A handler that returns may be what rejects these arguments before the rest of the function sees them.
    if (
        suppresses_errors
        and vm.context.in_synthetic_entry
        and vm.events.may_raise_count > may_raise_count
        and any(handler.body and isinstance(handler.body[-1], nodes.Return) for handler in handlers)
    ):
        vm.context.suppress_errors_until_return()
    return falls_through


@register_handler(STATEMENTS, nodes.Try)
def execute_try(vm: Interpreter, node: nodes.Try) -> bool:
    if not node.finalbody:
        return _run_try_except(vm, node)
    jumps = DeferredJumps(vm)
    return jumps.run_block(lambda: _run_try_except(vm, node)) and vm.run(node.finalbody) and jumps.resume()


@register_handler(STATEMENTS, nodes.Raise)
def execute_raise(vm: Interpreter, node: nodes.Raise) -> bool:
    raise PathEndedError
