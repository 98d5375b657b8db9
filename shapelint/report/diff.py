"""Fixes as a unified diff: a patch for a `.py` file, and cell by cell for a notebook."""

from collections.abc import Iterable, Iterator
from difflib import unified_diff

from shapelint.project.disk import Disk
from shapelint.project.fixes import Change
from shapelint.project.paths import is_notebook
from shapelint.project.sources import Sources
from shapelint.report.text import View, escape_unprintable, format_path

# Bytes that are not UTF-8 pass through as surrogates, so that the patch applies in any encoding.
_UNESCAPED_CHARACTERS = "\t\f\ufeff\xa0\u3000" + "".join(map(chr, range(0xDC80, 0xDD00)))
_STYLES = {"+": "added", "-": "removed", "@": "gutter"}


def render(changes: Iterable[Change], view: View) -> str:
    return "".join(_format_line(line, view) for change in changes for line in _iterate_diff_lines(change))


def _iterate_diff_lines(change: Change) -> Iterator[str]:
    before, after = (
        _split_into_sections(change.path, change.before),
        _split_into_sections(change.path, change.after),
    )
    for name, lines in before.items():
        yield from unified_diff(lines, after[name], f"a/{name}", f"b/{name}")


def _split_into_sections(path: str, data: bytes) -> dict[str, list[str]]:
    name = format_path(path)
    if not is_notebook(path):
        return {name: [line.decode(errors="surrogateescape") for line in data.splitlines(keepends=True)]}
    cells = Sources(Disk({path: data})).cells(path)
    return {f"{name}:cell {cell}": [f"{line}\n" for line in lines] for cell, lines in cells.items()}


def _format_line(line: str, view: View) -> str:
    body = line.rstrip("\r\n")
    ending = line[len(body) :] or "\n\\ No newline at end of file\n"
    text = escape_unprintable(body, keep=_UNESCAPED_CHARACTERS)
    return (
        (view.apply_style(_STYLES[body[0]], text) if body[0] in _STYLES else text)
        + ending.removesuffix("\n")
        + "\n"
    )
