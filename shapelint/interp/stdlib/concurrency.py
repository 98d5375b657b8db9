"""Threads, processes, executors and `asyncio`. A job runs at once, which is one possible schedule."""

from collections.abc import Callable
from contextlib import suppress

from shapelint.interp.containers.iterables import get_items
from shapelint.interp.interpreter import Interpreter, PathEndedError
from shapelint.interp.invalidation import invalidate_changes, invalidate_reachable
from shapelint.interp.objects.coroutines import (
    await_value,
    create_coroutine,
    run_scheduled_tasks,
    schedule_task,
)
from shapelint.interp.objects.functions import SPREAD
from shapelint.interp.objects.library_classes import (
    create_instance,
    define_library_class,
    get_argument,
    method,
)
from shapelint.interp.protocols import Keywords, call_special_method, call_value
from shapelint.interp.stdlib.register import model, variadic
from shapelint.ops.errors import UndecidedError
from shapelint.values.containers import Dict, IteratorValue, List, create_exact_items
from shapelint.values.heap import Value
from shapelint.values.objects import External, Instance, LibraryClass, Partial

_THREAD = define_library_class("threading.Thread")
_PROCESS = define_library_class("multiprocessing.Process")
_THREAD_EXECUTOR = define_library_class("concurrent.futures.ThreadPoolExecutor")
_PROCESS_EXECUTOR = define_library_class("concurrent.futures.ProcessPoolExecutor")
_THREAD_POOL = define_library_class("multiprocessing.pool.ThreadPool", "multiprocessing.dummy.Pool")
_PROCESS_POOL = define_library_class("multiprocessing.Pool", "multiprocessing.pool.Pool")
_PARALLEL = define_library_class("joblib.Parallel")
_FUTURE = define_library_class("concurrent.futures.Future")
_EVENT_LOOP = define_library_class("asyncio.AbstractEventLoop")
_TASK_GROUP = define_library_class("asyncio.TaskGroup")
_SEPARATE_PROCESSES = (_PROCESS, _PROCESS_EXECUTOR, _PROCESS_POOL)


def _run_job(vm: Interpreter, owner: Instance, job: Callable[[], Value]) -> Value:
    """Run `job` on the thread or process `owner`. Its exception or endless loop does not end the caller."""
    mark, site = vm.mark(), vm.site
    result: Value = vm.unknown()
    with suppress(PathEndedError):
        result = job()
    if any(base is cls for base in owner.cls.mro for cls in _SEPARATE_PROCESSES):
        for heap_object, key, old, _ in vm.heap.changes(mark).values():
            if heap_object is not vm.bindings and type(heap_object) is not IteratorValue:
                vm.heap.write(heap_object, key, old)
    vm.site = site
    return result


def _bind_packed_arguments(vm: Interpreter, function: Value, args: Value, kwargs: Value) -> Partial:
    """Return `partial(function, *args, **kwargs)`."""
    items = get_items(vm, () if args is None else args)
    keywords: Keywords = (
        {str(name): value for name, value in kwargs.entries()} if isinstance(kwargs, Dict) else {}
    )
    if not items.is_exact or not (kwargs is None or (isinstance(kwargs, Dict) and kwargs.is_exact)):
        keywords[SPREAD] = (args, kwargs)
    return Partial(function, items.head, keywords)


def _initialize_thread(vm: Interpreter, thread: Instance, args: list[Value], kwargs: Keywords) -> Value:
    target, packed_args, packed_kwargs = (
        get_argument(args, kwargs, index, name) for index, name in ((1, "target"), (3, "args"), (4, "kwargs"))
    )
    vm.change(
        thread,
        "_target",
        None if target is None else _bind_packed_arguments(vm, target, packed_args, packed_kwargs),
    )
    return None


def _run_target(vm: Interpreter, thread: Instance, args: list[Value], kwargs: Keywords) -> Value:
    target = thread.get("_target")
    return None if target is None else call_value(vm, target, [], {})


def _start_thread(vm: Interpreter, thread: Instance, args: list[Value], kwargs: Keywords) -> Value:
    _run_job(vm, thread, lambda: call_special_method(vm, thread, "run"))
    return None


def _initialize_pool(vm: Interpreter, pool: Instance, args: list[Value], kwargs: Keywords) -> Value:
    invalidate_reachable(vm, [*args, *kwargs.values()])  # an initializer sets globals in each worker
    return None


def _return_receiver(vm: Interpreter, receiver: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return receiver


def _return_none(vm: Interpreter, receiver: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return None


def _submit(vm: Interpreter, pool: Instance, args: list[Value], kwargs: Keywords) -> Value:
    if not args:
        raise UndecidedError
    return create_instance(
        _FUTURE, value=_run_job(vm, pool, lambda: call_value(vm, args[0], args[1:], kwargs))
    )


def _apply_async(vm: Interpreter, pool: Instance, args: list[Value], kwargs: Keywords) -> Value:
    invalidate_reachable(vm, [kwargs.get("callback")])
    parts = (get_argument(args, kwargs, index, name) for index, name in enumerate(("func", "args", "kwds")))
    return _submit(vm, pool, [_bind_packed_arguments(vm, *parts)], {})


def _map_in_pool(vm: Interpreter, pool: Instance, mapper: str, args: list[Value]) -> Value:
    return _run_job(vm, pool, lambda: List(get_items(vm, call_value(vm, External(mapper), args, {}))))


def _register_pool(cls: LibraryClass, *, is_executor: bool) -> None:
    method(cls, "__init__")(_initialize_pool)
    method(cls, "__enter__")(_return_receiver)
    method(cls, "__exit__ close join shutdown terminate")(_return_none)
    if is_executor:
        method(cls, "submit")(_submit)
        method(cls, "map")(
            lambda vm, pool, args, _: IteratorValue(_map_in_pool(vm, pool, "builtins.map", args))
        )
    else:
        method(cls, "apply_async")(_apply_async)
        method(cls, "map imap")(lambda vm, pool, args, _: _map_in_pool(vm, pool, "builtins.map", args[:2]))
        method(cls, "starmap")(
            lambda vm, pool, args, _: _map_in_pool(vm, pool, "itertools.starmap", args[:2])
        )


for _cls in (_THREAD, _PROCESS):
    method(_cls, "__init__")(_initialize_thread)
    method(_cls, "run")(_run_target)
    method(_cls, "start")(_start_thread)
    method(_cls, "join")(_return_none)
for _cls in (_THREAD_EXECUTOR, _PROCESS_EXECUTOR, _THREAD_POOL, _PROCESS_POOL):
    _register_pool(_cls, is_executor=_cls is _THREAD_EXECUTOR or _cls is _PROCESS_EXECUTOR)
method(_PARALLEL, "__enter__")(_return_receiver)
method(_PARALLEL, "__init__ __exit__")(_return_none)


@method(_FUTURE, "result get")
def _get_result(vm: Interpreter, future: Instance, args: list[Value], kwargs: Keywords) -> Value:
    return future.get("value", vm.unknown())


@variadic("futures.as_completed", "concurrent")
def _as_completed(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    futures = List(get_items(vm, get_argument(args, kwargs, 0, "fs")))
    call_value(vm, External("random.shuffle"), [futures], {})
    return IteratorValue(futures)


@model("delayed", "joblib")
def _delayed(vm: Interpreter, function: Value) -> Value:
    return Partial(External("functools.partial"), (function,))


@method(_PARALLEL, "__call__")
def _call_in_parallel(vm: Interpreter, parallel: Instance, args: list[Value], kwargs: Keywords) -> Value:
    """Whether the jobs share memory depends on the backend, so what they change becomes unknown."""
    jobs = get_items(vm, get_argument(args, kwargs, 0, "iterable"))
    mark = vm.mark()
    results = _map_in_pool(vm, parallel, "builtins.map", [External("operator.call"), List(jobs)])
    invalidate_changes(vm, vm.heap.changes(mark))
    return results


@variadic("call", "operator")
def _call(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return call_value(vm, get_argument(args, {}, 0, ""), args[1:], kwargs)


@variadic("run", "asyncio")
def _run(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return await_value(vm, get_argument(args, kwargs, 0, "main"))


@variadic("create_task ensure_future shield wait_for", "asyncio")
def _create_task(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    coroutine = get_argument(args, kwargs, 0, "coro")
    schedule_task(vm, coroutine)
    return coroutine


@model("gather", "asyncio")
def _gather(vm: Interpreter, *awaitables: Value) -> Value:
    return create_coroutine(
        lambda: List(create_exact_items(await_value(vm, a) for a in awaitables)), awaitables
    )


@variadic("to_thread", "asyncio")
def _to_thread(vm: Interpreter, args: list[Value], kwargs: Keywords) -> Value:
    return create_coroutine(lambda: _call(vm, args, kwargs), tuple(args))


@model("get_event_loop get_running_loop new_event_loop", "asyncio")
def _get_event_loop(vm: Interpreter) -> Value:
    return create_instance(_EVENT_LOOP)


method(_EVENT_LOOP, "run_until_complete")(lambda vm, _, args, kwargs: _run(vm, args, kwargs))
method(_EVENT_LOOP, "run_in_executor")(lambda vm, _, args, kwargs: _to_thread(vm, args[1:], kwargs))
for _cls in (_EVENT_LOOP, _TASK_GROUP):
    method(_cls, "create_task")(lambda vm, _, args, kwargs: _create_task(vm, args, kwargs))
method(_TASK_GROUP, "__aenter__")(lambda vm, group, *_: create_coroutine(lambda: group, ()))
method(_TASK_GROUP, "__aexit__")(lambda vm, *_: create_coroutine(lambda: run_scheduled_tasks(vm), ()))
