"""`with` statements."""

from shapelint.interp.assignment import assign
from shapelint.interp.control_flow.branches import DeferredJumps
from shapelint.interp.control_flow.exceptions import run_block, run_with_handlers
from shapelint.interp.control_flow.iteration import run_generator
from shapelint.interp.interpreter import STATEMENTS, Interpreter, register_handler
from shapelint.interp.objects.coroutines import await_value
from shapelint.interp.objects.library_classes import define_library_class
from shapelint.interp.objects.unknown_calls import CATCHES_OTHER_ERRORS, CATCHES_SHAPE_ERRORS
from shapelint.interp.protocols import call_special_method, call_value
from shapelint.ir import nodes
from shapelint.values.arrays import Unknown
from shapelint.values.containers import IteratorValue
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Function, Instance, find_class_member

# Its attribute `create_generator` calls the function that `contextmanager` decorated.
GENERATOR_MANAGER = define_library_class("contextlib._GeneratorContextManager")


def _may_suppress_errors(exit_method: Value) -> bool:
    """Return whether the `__exit__` method may return a true value."""
    return isinstance(exit_method, Function) and any(
        isinstance(node, nodes.Return)
        and node.value is not None
        and (not isinstance(node.value, nodes.Const) or node.value.value)
        for node in exit_method.node.walk()
    )


def _run_body(vm: Interpreter, node: nodes.With, entered: Value) -> bool:
    if node.target is not None:
        assign(vm, node.target, entered)
    return vm.run(node.body)


def _run_catching_errors(
    vm: Interpreter, node: nodes.With, entered: Value, catches_shape_errors: bool
) -> bool:
    return run_with_handlers(
        vm,
        lambda: run_block(vm, lambda: _run_body(vm, node, entered), suppresses_errors=catches_shape_errors),
        [lambda: True],
    )


def _run_in_generator(vm: Interpreter, node: nodes.With, manager: Instance) -> bool:
    generator = call_value(vm, manager["create_generator"], [], {})
    if not (isinstance(generator, IteratorValue) and generator.is_pending):
        return _run_body(vm, node, vm.unknown())
    jumps = DeferredJumps(vm)

    def run_body(entered: Value) -> bool:
        return jumps.run_block(lambda: _run_body(vm, node, entered))

    return run_generator(vm, generator, run_body, shares_handlers=True) and jumps.resume()


def _run_in_instance(vm: Interpreter, node: nodes.With, manager: Instance) -> bool:
    is_async = find_class_member(manager.cls.mro, "__enter__") is ABSENT
    enter_name, exit_name = ("__aenter__", "__aexit__") if is_async else ("__enter__", "__exit__")

    def call_method(name: str, *args: Value) -> Value:
        vm.site = node.manager
        result = call_special_method(vm, manager, name, *args)
        return await_value(vm, result) if is_async else result

    entered, jumps = call_method(enter_name), DeferredJumps(vm)
    if _may_suppress_errors(find_class_member(manager.cls.mro, exit_name)):
        reaches_exit = jumps.run_block(lambda: _run_catching_errors(vm, node, entered, True))
    else:
        reaches_exit = jumps.run_block(lambda: _run_body(vm, node, entered))
    if reaches_exit:
        call_method(exit_name, None, None, None)
    return reaches_exit and jumps.resume()


@register_handler(STATEMENTS, nodes.With)
def execute_with(vm: Interpreter, node: nodes.With) -> bool:
    manager = vm.eval(node.manager)
    vm.site = node.manager
    if isinstance(manager, Instance):
        if manager.cls is GENERATOR_MANAGER:
            return _run_in_generator(vm, node, manager)
        return _run_in_instance(vm, node, manager)
    if isinstance(manager, Unknown) and manager.library in (CATCHES_SHAPE_ERRORS, CATCHES_OTHER_ERRORS):
        return _run_catching_errors(vm, node, manager, manager.library == CATCHES_SHAPE_ERRORS)
    return _run_body(vm, node, manager)  # files and archives return themselves from `__enter__`
