"""One run of `check` or `show`: applies the shared flags, analyzes, and computes the exit status."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TextIO

from shapelint.cli.options import check_output_file, parse_flags
from shapelint.cli.terminal import ProgressBar, get_column_count, print_error, should_use_color, write_output
from shapelint.findings.results import Report
from shapelint.project.cache import CACHE_DIRECTORY_NAME, Cache, DirectoryCache, NoCache
from shapelint.project.config import Configuration
from shapelint.project.discovery import discover_entries
from shapelint.project.disk import Disk
from shapelint.project.errors import UsageError
from shapelint.project.result import ProjectResult, analyze_project
from shapelint.project.runner import Runner
from shapelint.project.sources import Sources
from shapelint.report.summary import format_summary
from shapelint.report.text import View, format_count, format_path

Renderer = Callable[[Report, View], str]


class Invocation:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self._flags = flags
        self._config = Configuration(parse_flags(flags), flags["config"], flags["isolated"])
        self.settings = self._config.get_directory_settings(os.getcwd())
        self.stream: TextIO = sys.stdout  # for results, unless they go to a file
        self.overlays: dict[str, bytes] = {}
        paths = flags["paths"]
        if flags["stdin_filename"] or "-" in paths:
            if set(paths) - {"-"}:
                raise UsageError("give either paths or standard input, not both")
            paths = [os.path.abspath(flags["stdin_filename"] or "-")]
            self.overlays[paths[0]] = sys.stdin.buffer.read()
        check_output_file(flags["output_file"])
        self.entries = discover_entries(
            paths or [os.curdir],
            self._config,
            force_exclude=flags["force_exclude"],
            tracked_only=flags["tracked_only"],
        )
        self._entry_paths = {entry.path for entry in self.entries}
        if not self.entries and not (flags["quiet"] or flags["force_exclude"] or flags["tracked_only"]):
            print_error("found no Python file or notebook")
        directory = flags["cache_dir"] or os.path.join(
            self.settings.root or os.getcwd(), CACHE_DIRECTORY_NAME
        )
        self._cache: Cache = NoCache() if flags["no_cache"] else DirectoryCache(os.path.abspath(directory))

    def survey(self, disk: Disk, *, shapes: bool = False) -> ProjectResult:
        with closing(ProgressBar(not self._flags["quiet"])) as bar:
            runner = Runner(self._cache, self._flags["jobs"], bar.advance)
            return analyze_project(self.entries, self._config, runner, disk, shapes=shapes)

    def view(self) -> View:
        stream = None if self._flags["output_file"] else self.stream
        return View(
            Sources(Disk(self.overlays)),
            should_use_color(self._flags["color"], stream),
            get_column_count(stream),
        )

    def emit(self, content: str | bytes) -> None:
        write_output(content, self._flags["output_file"], self.stream)

    def print_status(self, text: str, *, with_results: bool = False) -> None:
        if not self._flags["quiet"]:
            is_inline = with_results and not self._flags["output_file"]
            write_output(text + "\n", stream=self.stream if is_inline else sys.stderr)

    def print_summary(self, found: ProjectResult, *, for_people: bool, remarks: tuple[str, ...] = ()) -> int:
        """Print the summary and any internal errors, and return the exit status."""
        lines = [format_summary(found.report), *remarks]
        if found.failures:
            lines.append(f"An internal error left {format_count(len(found.failures), 'file')} unchecked.")
        self.print_status("\n".join(lines), with_results=for_people)
        for path, detail in found.failures:
            print_error(f"internal error in {format_path(path)}", detail)
        if found.failures:
            return 2
        return int(any(finding.severity != "note" for finding in found.report.findings))
