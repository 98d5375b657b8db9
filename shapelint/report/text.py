"""Helpers that the output formats share: escaping, locations, color and plurals."""

import os
from typing import NamedTuple

lazy from wcwidth import wcswidth

from shapelint.findings.model import Finding, Location
from shapelint.project.paths import get_relative_path
from shapelint.project.sources import Sources

_ANSI_CODES = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "help": "1;32",
    "strong": "1",
    "gutter": "34",
    "shape": "36",
    "unknown": "2",
    "added": "32",
    "removed": "31",
}


class View(NamedTuple):
    """The source lines and terminal settings that a renderer needs besides the report."""

    sources: Sources
    use_color: bool = False
    columns: int | None = None  # of the terminal, if the output goes to one

    def apply_style(self, style: str, text: str) -> str:
        return f"\x1b[{_ANSI_CODES[style]}m{text}\x1b[0m" if self.use_color and text else text


def escape_unprintable(text: str, keep: str = "") -> str:
    """Return `text` with control and invisible characters, except those in `keep`, backslash-escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def format_source_line(line: str) -> str:
    return escape_unprintable(line.replace("\t", "    "))


def measure_width(text: str) -> int:
    """Return the number of terminal columns that the printable `text` occupies."""
    return len(text) if text.isascii() else wcswidth(text)


def pad_to_width(text: str, columns: int) -> str:
    return text + " " * (columns - measure_width(text))


def format_path(path: str, root: str = os.curdir) -> str:
    name = escape_unprintable(get_relative_path(path, root))
    # CI systems take a line that starts with "::" for a command.
    return f"./{name}" if name.lstrip().startswith(":") else name


def format_line_location(location: Location, root: str = os.curdir) -> str:
    cell = f":cell {location.cell}" if location.cell else ""
    return f"{format_path(location.path, root)}{cell}:{location.line}"


def format_location(location: Location, root: str = os.curdir) -> str:
    return f"{format_line_location(location, root)}:{location.column}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_headline(finding: Finding, view: View) -> str:
    kind = view.apply_style(finding.severity, f"{finding.severity}[{finding.rule}]")
    return f"{kind}: {view.apply_style('strong', escape_unprintable(finding.message))}"


def format_plain_finding(finding: Finding, root: str = os.curdir) -> str:
    """Return `finding` as text with no source excerpt, for formats that show the source themselves."""
    lines = [escape_unprintable(finding.message + (f", {finding.context}" if finding.context else ""))]
    lines += (
        f"{format_line_location(label.location, root)}: {escape_unprintable(label.message)}"
        for label in finding.related
    )
    if finding.help:
        lines.append(f"help: {escape_unprintable(finding.help)}")
    return "\n".join(lines)


def get_file_region(location: Location) -> Location:
    """Return `location` for tools that have no notion of cells: a notebook's first line replaces it."""
    return Location(location.path, None, 1, 1, 1, 2) if location.cell else location


def format_cell_prefix(location: Location) -> str:
    """Return the cell and line that `get_file_region` omits, as a prefix for a message."""
    return f"cell {location.cell}, line {location.line}: " if location.cell else ""
