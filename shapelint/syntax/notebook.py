"""The JSON of a Jupyter notebook: reading its code cells, and changing them in place."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from shapelint.ir.loader import UnreadableError
from shapelint.limits import LIMITS

type Replacement = tuple[int, int, str]  # start, end and new text
type _KeyPath = tuple[str | int, ...]  # the keys that lead to a JSON value


_CELL_TYPES = ("code", "markdown", "raw", "heading", "html")  # the last two are from before nbformat 4
_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_TOKEN = re.compile(_STRING + r"|[][{}:,]")
_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.")


class CodeCell(NamedTuple):
    number: int  # from 1, among cells of every type
    text: str
    execution_count: int | None
    may_raise: bool  # tagged `raises-exception`
    source_keys: _KeyPath  # where the JSON holds `text`


def read_code_cells(data: bytes) -> list[CodeCell]:
    """Return the Python cells of the notebook in `data`. Raises UnreadableError."""
    if len(data) > LIMITS.max_notebook_size:
        raise UnreadableError(
            f"the notebook has {len(data):,} bytes, and the limit is {LIMITS.max_notebook_size:,}"
        )
    return _parse_cells(_decode_utf8(data))


def _decode_utf8(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableError(
            f"the notebook is not UTF-8 (byte {error.start + 1}): save it as UTF-8"
        ) from None


def _parse_cells(text: str) -> list[CodeCell]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at") if text.strip() else "the file is empty"
        raise UnreadableError(f"the notebook is not valid JSON: {cause}", error.lineno, error.colno) from None
    except RecursionError, ValueError:
        raise UnreadableError("the notebook's JSON nests too deeply or holds too long a number") from None
    _check_language(_get_nested(document, "metadata"))
    cells = []
    for number, (key_path, cell) in enumerate(_iterate_cell_objects(document), 1):
        if _get_nested(cell, "cell_type") not in _CELL_TYPES:
            raise UnreadableError("the cell's `cell_type` is not code, markdown or raw", cell=number)
        # VS Code keeps SQL, shell and other cells in a Python notebook.
        language = _get_nested(cell, "metadata", "vscode", "languageId") or "python"
        if cell["cell_type"] != "code" or language != "python":
            continue
        key = "input" if "input" in cell else "source"
        lines = cell[key] if isinstance(cell.get(key), list) else [cell.get(key, "")]
        if not all(isinstance(line, str) and not _SURROGATE.search(line) for line in lines):
            raise UnreadableError(f"the cell's `{key}` is not text", cell=number)
        count, tags = (
            cell.get("execution_count", cell.get("prompt_number")),
            _get_nested(cell, "metadata", "tags"),
        )
        may_raise = isinstance(tags, list) and "raises-exception" in tags
        cells.append(
            CodeCell(
                number, "".join(lines), count if type(count) is int else None, may_raise, (*key_path, key)
            )
        )
    return cells


def _get_nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _check_language(metadata: Any) -> None:
    language = (
        _get_nested(metadata, "kernelspec", "language")
        or _get_nested(metadata, "language_info", "name")
        or _get_nested(metadata, "language")
    )
    if language and "python" not in str(language).lower():
        raise UnreadableError(f"the notebook's language is {str(language)[:40]!r}, not Python")


def _iterate_cell_objects(document: Any) -> Iterator[tuple[_KeyPath, Any]]:
    containers: list[tuple[_KeyPath, Any]] = [((), document)]
    if isinstance(worksheets := _get_nested(document, "worksheets"), list):  # nbformat 3
        containers = [(("worksheets", index), sheet) for index, sheet in enumerate(worksheets)]
    for key_path, container in containers:
        if not isinstance(cells := _get_nested(container, "cells"), list):
            raise UnreadableError("the file is JSON but not a notebook: it has no list of `cells`")
        for index, cell in enumerate(cells):
            yield (*key_path, "cells", index), cell


def replace_cell_text(data: bytes, changes: Mapping[int, Sequence[Replacement]]) -> bytes:
    """Return `data` with `changes`, keyed by cell number, applied and every other byte kept."""
    text = _decode_utf8(data)
    byte_order_mark = data[: len(data) - len(text.encode())]
    cell_numbers = {cell.source_keys: cell.number for cell in _parse_cells(text) if cell.number in changes}
    strings: dict[int, list[re.Match[str]]] = {number: [] for number in changes}
    for key_path, string in _iterate_strings(text):
        if number := cell_numbers.get(key_path) or cell_numbers.get(key_path[:-1]):
            strings[number].append(string)
    ascii_only = text.isascii()
    for number in sorted(changes, reverse=True):
        text = _replace_in_cell(text, strings[number], changes[number], ascii_only)
    return byte_order_mark + text.encode()


def _iterate_strings(text: str) -> Iterator[tuple[_KeyPath, re.Match[str]]]:
    """Yield every string value in the valid JSON `text`, with its key path."""
    key_path: list[str | int] = []
    previous = ""
    for token in _JSON_TOKEN.finditer(text):
        first = text[token.start()]
        if first in "[{":
            key_path.append(0 if first == "[" else "")
        elif first in "]}":
            key_path.pop()
        elif first == "," and isinstance(key_path[-1], int):
            key_path[-1] += 1
        elif first == '"' and isinstance(key_path[-1], str) and previous != ":":
            key_path[-1] = json.loads(token[0])
        elif first == '"':
            yield tuple(key_path), token
        previous = first


def _replace_in_cell(
    text: str, strings: Sequence[re.Match[str]], replacements: Sequence[Replacement], ascii_only: bool
) -> str:
    spans = [
        c.span()
        for string in strings
        for c in _CHARACTER.finditer(text, string.start() + 1, string.end() - 1)
    ]
    spans.append((strings[-1].end() - 1,) * 2)
    # Character by character, as the old text may run over several strings of a list.
    pieces = {}
    for start, end, new in replacements:
        pieces.update(dict.fromkeys(spans[start:end], ""))
        insertion = (spans[start][0],) * 2
        pieces[insertion] = json.dumps(new, ensure_ascii=ascii_only)[1:-1] + pieces.get(insertion, "")
    for (start, end), new in sorted(pieces.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return text
