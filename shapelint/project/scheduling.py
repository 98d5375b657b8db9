"""Runs a task on each entry: in this process, and in workers once they are worth their start-up."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.paths import is_notebook
lazy from shapelint.project.worker_pool import WorkerPool

# A worker repeats some parsing and copies the memory that it touches, which a short run cannot repay.
_MIN_SERIAL_SECONDS = 1.0
_MIN_SECONDS_PER_WORKER = 2.0
# libcst needs up to 450 times a file's size in memory, and aborts its process if it cannot have that.
_BYTES_TO_ISOLATE = 500_000


def map_entries(
    task: Callable[[Entry], bytes | str], entries: Sequence[Entry], disk: Disk, jobs: int | None
) -> Iterator[tuple[Entry, bytes | str]]:
    """Yield each entry with `task(entry)`, or with a description of its worker's crash, in any order.

    `jobs` is the number of processes. If it is None, the time that the first entries take decides.
    """
    done_count, worker_count = 0, _count_initial_workers(entries, disk, jobs)
    start = time.monotonic()
    while done_count < len(entries) and not worker_count:
        yield entries[done_count], task(entries[done_count])
        done_count += 1
        if jobs is None:
            worker_count = _estimate_workers(time.monotonic() - start, done_count, len(entries) - done_count)
    if worker_count:
        with closing(WorkerPool(task, worker_count)) as pool:
            yield from pool.run_tasks(entries[done_count:])


def _count_initial_workers(entries: Sequence[Entry], disk: Disk, jobs: int | None) -> int:
    """Return how many workers to start before the first entry; 0 to begin in this process."""
    if jobs is not None:
        return jobs if min(jobs, len(entries)) > 1 else 0
    sizes = (disk.size(entry.path) for entry in entries if not is_notebook(entry.path))
    return (os.process_cpu_count() or 1) if max(sizes, default=0) > _BYTES_TO_ISOLATE else 0


def _estimate_workers(elapsed_seconds: float, done_count: int, remaining_count: int) -> int:
    """Return how many workers the remaining entries are worth; 0 to continue in this process."""
    remaining_seconds = elapsed_seconds / done_count * remaining_count
    count = min(
        remaining_count, os.process_cpu_count() or 1, int(remaining_seconds / _MIN_SECONDS_PER_WORKER)
    )
    return count if count > 1 and elapsed_seconds >= _MIN_SERIAL_SECONDS else 0
