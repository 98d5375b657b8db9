"""A process pool in which a crashed worker fails only the task that it was running."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from shapelint.project.discovery import Entry

type _Task = Callable[[Entry], bytes | str]


class WorkerPool:
    def __init__(self, task: _Task, count: int) -> None:
        method = multiprocessing.get_start_method(allow_none=True)
        self._context: Any = multiprocessing.get_context(
            method or ("fork" if sys.platform == "linux" else "spawn")
        )
        self._task, self._count = task, count
        self._processes: dict[Connection, BaseProcess] = {}
        if self._context.get_start_method() == "fork":
            import_module("shapelint.syntax.lower")  # loads libcst once, and not in each worker
            gc.freeze()  # a collection would copy every shared page
        else:
            # A new Python would look in the working directory first, and import a user's signal.py.
            os.environ["PYTHONSAFEPATH"] = "1"

    def run_tasks(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, bytes | str]]:
        """Yield each entry with the task's result, or with a description of its worker's crash."""
        pending = deque(entries)
        busy: dict[Connection, Entry] = {}
        while pending or busy:
            while pending and len(busy) < self._count:
                pipe = (
                    next((pipe for pipe in self._processes if pipe not in busy), None) or self._start_worker()
                )
                busy[pipe] = pending.popleft()
                with suppress(OSError):  # a dead worker shows when its result is read
                    pipe.send(busy[pipe])
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                yield busy.pop(pipe), self._receive_result(pipe)

    def close(self) -> None:
        for pipe in list(self._processes):
            self._stop_worker(pipe)

    def _start_worker(self) -> Connection:
        parent_end, worker_end = self._context.Pipe()
        pipe: Connection = parent_end
        arguments = (worker_end, self._task, gc.get_threshold())
        process = self._context.Process(target=_serve_tasks, args=arguments, daemon=True)
        process.start()
        worker_end.close()
        self._processes[pipe] = process
        return pipe

    def _receive_result(self, pipe: Connection) -> bytes | str:
        try:
            result: bytes | str = pipe.recv()
        except EOFError, OSError:
            self._processes[pipe].join(timeout=1)
            return f"the worker process died with status {self._stop_worker(pipe)}"
        return result

    def _stop_worker(self, pipe: Connection) -> int | None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode


def _serve_tasks(pipe: Connection, task: _Task, gc_thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends the workers
    gc.set_threshold(*gc_thresholds)
    parent = multiprocessing.parent_process()
    assert parent is not None
    with suppress(EOFError, BrokenPipeError):
        while parent.sentinel not in wait([pipe, parent.sentinel]):
            pipe.send(task(pipe.recv()))
