"""Coroutines and tasks. A coroutine runs when it is awaited; a task, at the next suspension if not before."""

from collections.abc import Callable

from shapelint.interp.interpreter import EXPRESSIONS, Interpreter, register_handler
from shapelint.interp.objects.library_classes import create_instance, define_library_class, method
from shapelint.interp.protocols import Keywords, call_value
from shapelint.ir import nodes
from shapelint.values.heap import Value
from shapelint.values.objects import Instance, NativeFunction, Partial

COROUTINE = define_library_class("types.CoroutineType", "asyncio.Task")
_SCHEDULED_TASKS = "asyncio.tasks"


def create_coroutine(run: Callable[[], Value], inputs: tuple[Value, ...]) -> Instance:
    """Return a coroutine whose body is `run`, which can reach `inputs`."""
    return create_instance(COROUTINE, body=Partial(NativeFunction(lambda *_: run()), inputs))


def schedule_task(vm: Interpreter, coroutine: Value) -> None:
    variables = vm.state.library_variables
    tasks = variables.get(_SCHEDULED_TASKS)
    vm.heap.write(variables, _SCHEDULED_TASKS, (*tasks, coroutine) if type(tasks) is tuple else (coroutine,))


def run_scheduled_tasks(vm: Interpreter) -> None:
    tasks = vm.state.library_variables.get(_SCHEDULED_TASKS)
    if type(tasks) is tuple and tasks:
        vm.heap.write(vm.state.library_variables, _SCHEDULED_TASKS, ())
        for task in tasks:
            await_value(vm, task)


def await_value(vm: Interpreter, awaitable: Value) -> Value:
    if not (isinstance(awaitable, Instance) and awaitable.cls is COROUTINE):
        run_scheduled_tasks(vm)
        return vm.unknown("it is the result of an unknown awaitable")
    if "value" not in awaitable:
        site = vm.site
        vm.heap.write(awaitable, "value", vm.unknown())  # for a task that awaits itself
        vm.heap.write(awaitable, "value", call_value(vm, awaitable["body"], [], {}))
        vm.site = site
    return awaitable["value"]


@method(COROUTINE, "result")
def _get_task_result(vm: Interpreter, task: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return await_value(vm, task)


@register_handler(EXPRESSIONS, nodes.Await)
def evaluate_await(vm: Interpreter, node: nodes.Await) -> Value:
    awaitable = vm.eval(node.value)
    vm.site = node
    return await_value(vm, awaitable)
