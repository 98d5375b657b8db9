"""Writes output, error messages and the progress bar."""

import os
import sys
import time
from typing import TextIO

from shapelint.project.errors import UsageError
from shapelint.report.text import escape_unprintable

_PROGRESS_DELAY_SECONDS = 1.0  # a shorter run shows no progress bar
_BAR_WIDTH = 30


def should_use_color(choice: str, stream: TextIO | None) -> bool:
    """Resolve the `--color` value `choice` for `stream`, which is None for an output file."""
    if choice != "auto":
        return choice == "always"
    if stream is None or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream)


def get_column_count(stream: TextIO | None) -> int | None:
    """Return the width of the terminal `stream`; None for a file or pipe, whose text must not vary."""
    return (os.get_terminal_size(stream.fileno()).columns or None) if stream and stream.isatty() else None


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def write_output(content: str | bytes, file: str | None = None, stream: TextIO | None = None) -> None:
    """Write `content` to `file` if it is given, else to `stream` or stdout."""
    stream = stream or sys.stdout
    if isinstance(content, str):
        content = content.encode("utf-8" if file else stream.encoding, "backslashreplace")
    try:
        if file is None:
            # A buffered writer of our own, as Python's unbuffered mode drops the rest of a partial write.
            with open(stream.fileno(), "wb", closefd=False) as output:
                output.write(content)
            return
        os.makedirs(os.path.dirname(os.path.abspath(file)), exist_ok=True)
        with open(file, "wb") as output:
            output.write(content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {file or 'the output'}: {error.strerror}") from error


def print_error(message: str, detail: str = "") -> None:
    lines = [f"shapelint: {message}", *(f"  | {line}" for line in detail.splitlines())]
    sys.stderr.write("".join(escape_unprintable(line) + "\n" for line in lines))


class ProgressBar:
    """Drawn on stderr after _PROGRESS_DELAY_SECONDS, and erased by `close`."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled and _is_terminal(sys.stderr)
        self._start = time.monotonic()
        self._drawn = ""

    def advance(self, done_count: int, total_count: int) -> None:
        if self._enabled and time.monotonic() - self._start > _PROGRESS_DELAY_SECONDS:
            filled = "#" * (_BAR_WIDTH * done_count // total_count)
            self._draw(f"Checking [{filled:<{_BAR_WIDTH}}] {done_count / total_count:4.0%}")

    def close(self) -> None:
        self._draw("")

    def _draw(self, bar: str) -> None:
        if bar != self._drawn:
            sys.stderr.write(f"\r{bar:<{len(self._drawn)}}\r")
            sys.stderr.flush()
            self._drawn = bar
