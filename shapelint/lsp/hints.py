"""Answers requests for hover and inlay hints."""

import re
from collections.abc import Iterator

from lsprotocol import types

from shapelint.analysis.expression_shapes import Signature
from shapelint.findings.model import Location, get_location
from shapelint.findings.results import ShapeRow
from shapelint.findings.shape_text import ASSUMED_MARK, format_shapes
from shapelint.ir.nodes import FunctionDef, Node
from shapelint.lsp.documents import DocumentKey
from shapelint.lsp.shape_index import FunctionShapes
from shapelint.lsp.snapshot import Snapshot
from shapelint.report.listing import format_shape_row
from shapelint.report.text import escape_unprintable, format_line_location

MAX_EXPRESSION_LENGTH = 60  # characters of an expression that a hover repeats
MAX_SIGNATURE_LINE_LENGTH = 80

_BEFORE_FUNCTION_NAME = re.compile(r"(?:async[\s\\]+)?def[\s\\]+")
_BEFORE_COLON = re.compile(r"(?:[^:#]|#.*)*")


def create_inlay_hints(snapshot: Snapshot, key: DocumentKey, visible: types.Range) -> list[types.InlayHint]:
    """Return the hints in `visible`: after assignment targets, parameters and function headers."""
    labels = [
        (row.location, f": {_format_brief(row)}")
        for row in snapshot.shape_index.assignment_rows
        if _is_known(row)
    ]
    for function, signature in snapshot.shape_index.functions.values():
        labels += _iter_signature_labels(function, signature)
    hints = (
        types.InlayHint(
            snapshot.documents.get_range(location).end, escape_unprintable(label), types.InlayHintKind.Type
        )
        for location, label in labels
        if location[:2] == key and not snapshot.documents.is_repaired(location)
    )
    return sorted(
        (hint for hint in hints if visible.start <= hint.position <= visible.end),
        key=lambda hint: hint.position,
    )


def create_hover(
    snapshot: Snapshot, key: DocumentKey, position: types.Position, use_markdown: bool
) -> types.Hover | None:
    """Describe the innermost array expression or function at `position`."""
    documents = snapshot.documents
    candidates = [
        (span, subject)
        for location, subject in _iter_hover_subjects(snapshot)
        if location[:2] == key
        and location.line <= position.line + 1 <= location.end_line
        and (span := documents.get_range(location)).start <= position < span.end
        and not documents.is_repaired(location)
    ]
    if not candidates:
        return None
    span, subject = max(
        candidates, key=lambda pair: (pair[0].start, -pair[0].end.line, -pair[0].end.character)
    )
    text = _format_row(subject) if isinstance(subject, ShapeRow) else _format_signature(*subject)
    if not use_markdown:
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text), span)
    fence = "`" * (3 + text.count("`"))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}"), span)


def _iter_hover_subjects(snapshot: Snapshot) -> Iterator[tuple[Location, ShapeRow | FunctionShapes]]:
    """Yield what can be hovered over. Of two subjects at one location, the first is preferred."""
    index = snapshot.shape_index
    yield from ((row.location, row) for row in (*index.assignment_rows, *index.expression_rows))
    yield from index.function_references.items()
    for function in index.functions.values():
        if name_location := _locate_function_name(function.node):
            yield name_location, function


def _iter_signature_labels(function: FunctionDef, signature: Signature) -> Iterator[tuple[Location, str]]:
    """Yield each hint of `function`, with the location at whose end it goes."""
    if not _locate_function_name(function):
        return
    for parameter, row in zip(function.parameters, signature.parameters, strict=True):
        if row and _is_known(row):
            end = parameter.annotation.end if parameter.annotation else parameter.start + len(parameter.name)
            separator = " " if parameter.annotation else ": "
            yield _locate_offsets(function, end, end), separator + _format_brief(row)
    if any(row and _is_known(row) for row in signature.results):
        header_parts = [*function.parameters, *filter(None, [function.returns])]
        header = _BEFORE_COLON.match(
            function.source.text, header_parts[-1].end if header_parts else function.start
        )
        assert header  # the pattern matches the empty string
        separator = " " if function.returns else " -> "
        yield _locate_offsets(function, header.end(), header.end()), separator + _format_results(signature)


def _locate_function_name(function: FunctionDef) -> Location | None:
    """Return None for a lambda."""
    keyword = _BEFORE_FUNCTION_NAME.match(function.source.text, function.start)
    return _locate_offsets(function, keyword.end(), keyword.end() + len(function.name)) if keyword else None


def _locate_offsets(node: Node, start: int, end: int) -> Location:
    return get_location(Node(node.source, start, end))


def _is_known(row: ShapeRow) -> bool:
    return any(shape is not None for shape in row.shapes)


def _format_brief(row: ShapeRow) -> str:
    """Return the sizes of a single shape, or else the symbolic form of all of the shapes in `row`."""
    if len({description.sizes for description in row.descriptions}) == 1:
        return format_shapes(
            description._replace(names=description.sizes) for description in row.descriptions
        )
    alternatives = (text.partition(" = ")[0] for text in row.text.removesuffix(ASSUMED_MARK).split(" or "))
    return (" or ".join(alternatives) or "?") + ASSUMED_MARK * row.text.endswith(ASSUMED_MARK)


def _format_row(row: ShapeRow) -> str:
    name = row.name if len(row.name) <= MAX_EXPRESSION_LENGTH else row.name[:MAX_EXPRESSION_LENGTH] + "…"
    advice = (
        f"\nA `# shape: (…)` comment at {format_line_location(row.unlock)} would make it known."
        if row.unlock
        else ""
    )
    return format_shape_row(row._replace(name=name)) + advice


def _format_signature(function: FunctionDef, signature: Signature) -> str:
    parameters = [
        (parameter.kind if parameter.kind in ("*", "**") else "")
        + parameter.name
        + (f": {_format_brief(row)}" if row else "")
        for parameter, row in zip(function.parameters, signature.parameters, strict=True)
    ]
    results = f" -> {_format_results(signature)}" if any(signature.results) else ""
    lines = [f"{function.name}({', '.join(parameters)}){results}"]
    if sum(map(len, lines)) > MAX_SIGNATURE_LINE_LENGTH:
        lines = [f"{function.name}(", *(f"    {parameter}," for parameter in parameters), f"){results}"]
    return "\n".join(map(escape_unprintable, lines))


def _format_results(signature: Signature) -> str:
    return ", ".join(_format_brief(row) if row else "_" for row in signature.results)
