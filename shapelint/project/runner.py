"""Gets each entry's record from the cache, or else by analyzing the entry."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shapelint.project.cache import Cache
from shapelint.project.discovery import Entry
from shapelint.project.disk import Disk
from shapelint.project.record import Record, decode_record
lazy from shapelint.analysis.observer import RunObserver
lazy from shapelint.project.file_analyzer import FileAnalyzer
lazy from shapelint.project.loader import TreeCache
lazy from shapelint.project.scheduling import map_entries

type ProgressCallback = Callable[[int, int], None]  # takes the numbers of finished and of all entries


class Failure(NamedTuple):
    """An internal error in the analysis of the file `path`."""

    path: str
    detail: str


class Runner:
    """`jobs` is the number of processes; None chooses it from the core count and the amount of work."""

    def __init__(
        self,
        cache: Cache,
        jobs: int | None = None,
        progress: ProgressCallback = lambda done_count, total_count: None,
        trees: TreeCache | None = None,
        create_observer: Callable[[Entry], RunObserver] | None = None,
    ) -> None:
        self._cache, self._jobs, self._trees = cache, jobs, trees
        self._report_progress, self._create_observer = progress, create_observer

    def run(self, entries: Sequence[Entry], disk: Disk, shapes: bool) -> tuple[list[Record], list[Failure]]:
        """Return the records of `entries` and the internal errors, both in path order."""
        records, failures, stale_entries = [], [], []
        for entry in entries:
            stored = self._cache.get(*_get_cache_key(entry, shapes))
            if stored is not None and disk.are_dependencies_unchanged(
                (record := decode_record(stored)).reads
            ):
                records.append(record)
            else:
                stale_entries.append(entry)
        for entry, output in self._analyze_entries(stale_entries, disk, shapes) if stale_entries else ():
            if isinstance(output, str):
                failures.append(Failure(entry.path, output))
                continue
            key, version = _get_cache_key(entry, shapes)
            self._cache.put(key, output, version)
            records.append(decode_record(output))
        return sorted(records, key=lambda record: record.result.path), sorted(failures)

    def _analyze_entries(
        self, entries: list[Entry], disk: Disk, shapes: bool
    ) -> Iterator[tuple[Entry, bytes | str]]:
        analyzer = FileAnalyzer(disk, self._trees or TreeCache(self._cache), shapes, self._create_observer)
        for done_count, output in enumerate(
            map_entries(analyzer.analyze_entry, entries, disk, self._jobs), 1
        ):
            yield output
            self._report_progress(done_count, len(entries))


def _get_cache_key(entry: Entry, shapes: bool) -> tuple[str, str]:
    """Return the key and the version of the record of `entry`."""
    return f"{'shapes' if shapes else 'findings'} {entry.path}", repr(entry)
