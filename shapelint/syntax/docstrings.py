"""Shapes in docstrings. A wrong shape is worse than none, so a doubtful description gives none."""

import re
from collections.abc import Iterator, Sequence

from shapelint.ir.declared import ShapeAnnotation, SignatureShapes
from shapelint.ir.nodes import Const
from shapelint.limits import LIMITS
from shapelint.syntax.axes import find_closing_bracket, read_prose_axes
from shapelint.syntax.entries import Entry, split_entries

_MAY_HOLD_SHAPE = re.compile(r"shape|\([^(),]*+,| x |\u00d7")
_QUOTES = re.compile(r"""\A[a-zA-Z]?(?:"{3}|'{3}|["'])|(?:"{3}|'{3}|["'])\Z|\\\n""")
_ARRAY = r"(?:(?:nd)?array(?:[-_ ]?like)?|matrix|tensor)"
_HAS_ARRAY = re.compile(rf"(?i){_ARRAY}|vector")
_CROSS = r"\w++(?:\s+x\s+\w++|\s*\u00d7\s*\w++)++"
_CANDIDATE = re.compile(
    r"(?i)(?P<inner>\(shape\s*[:=]\s*+(?![(\[]))"
    r"|\b(?P<label>shaped?|size|dimensions?|dims?)(?:\s+(?:of|is))?[\s:=`]*+(?:math:`)?"
    rf"(?:(?=[(\[])|(?P<cross>{_CROSS}))"
    rf"|\b(?P<leading>{_CROSS})(?=\s+(?:numpy\s+)?{_ARRAY})|(?=\()"
)
# What may stand just before the word "shape", and just before a shape without that word.
_BEFORE_LABEL = re.compile(
    rf"(?i)(?:^|[^\w\s]|\n|\b(?:o?f|with|has|have|having|in|is|its|each|vector|{_ARRAY}))"
    r"\s*(?:(?:the|a)\s+)?$"
)
_BEFORE_BARE = re.compile(rf"(?i)(?:^\s*an?|^|:|{_ARRAY}(?:\s+of)?)[\s,`]*$")
_NOT_ONE_ARRAY = re.compile(
    r"(?i)\b(?:lists?|tuples?|dicts?|dictionary|mapping|sequence of|iterable|iterator|generator"
    r"|callable|function (?:that|which)|loader|pairs?|arrays|matrices|tensors|if|when|unless|either|otherwise"
    r"|yields?|reshaped?|whose|returns|takes|sequence(?=\[)|union(?=\[)|e\.g|for example|such as|default)\b"
)
_LEGEND = re.compile(r"\([^()]*\d if [^()]*\)")  # as in "labels (1 if cat, 0 if not)"
_SCALAR = re.compile(r"""(?i)\b(?:int|integer|float|str|string|bool|scalar|number|object|instance)\b|["']""")
_ALTERNATIVE = re.compile(
    r"^[\s`,;]*+(?:dtype=\w+[\s,]*+)?\(?(?:or\b(?![\s`]*None[\s`]*(?:[,.):\n]|$))"
    r"|if\b|when\b|for\s+(?:each|binary)|per\b|each\b|[|/+*])"
    r"|\bor[\s`]*+[(\[]|\brespectively\b|^[^\n.]*\b(?:tuple|list|or (?:int|float|str|scalar))\b"
)
_HOLDS_SIZES = re.compile(
    r"(?i)(?:^|_)(?:shapes?|sizes?|dims?|strides?|pad|padding|axes|range|list|tuple|dict|cache)$"
)


def parse_docstring_shapes(docstring: Const, parameters: Sequence[str]) -> SignatureShapes:
    text = docstring.text
    if not _MAY_HOLD_SHAPE.search(text):
        return SignatureShapes({}, [])
    margin = docstring.source.locate(docstring.start)[2] - 1
    text = " " * margin + _QUOTES.sub(lambda found: " " * len(found[0]), text)
    text, origin = _align_first_line(text, margin), docstring.start - margin
    described: dict[str, list[ShapeAnnotation | None]] = {}
    returned: list[Entry] = []
    for entry in split_entries(text):
        if entry.section == "returns":
            returned.append(entry)
        elif entry.section != "other" and (names := [name for name in entry.names if name in parameters]):
            shapes = list(_find_shapes(text, entry, origin, parameters))
            for name in names:
                described.setdefault(name, []).extend(shapes)
    agreed = {name: shape for name, shapes in described.items() if (shape := _get_unanimous_shape(shapes))}
    return SignatureShapes(agreed, _get_return_shapes(text, returned, origin, parameters))


def _align_first_line(text: str, margin: int) -> str:
    """Return `text` with its first line indented by `margin`, which the blanked quotes had shifted."""
    content = text.lstrip(" ")
    spare = len(text) - len(content) - margin
    return "\n" * spare + " " * margin + content


def _get_return_shapes(
    text: str, listed: list[Entry], origin: int, parameters: Sequence[str]
) -> list[ShapeAnnotation | None]:
    values = [entry for entry in listed if not entry.is_type] or listed
    if len(values) > 1 and len({bool(entry.names) for entry in values}) > 1:
        return []  # free text among the entries, so they cannot be counted
    returns: list[ShapeAnnotation | None] = []
    for entry in values:
        about = listed if len(values) == 1 else [entry]
        shape = _get_unanimous_shape(
            [shape for each in about for shape in _find_shapes(text, each, origin, parameters)]
        )
        returns += [shape] * max(len(entry.names), 1)
    return returns if any(returns) else []


def _get_unanimous_shape(shapes: Sequence[ShapeAnnotation | None]) -> ShapeAnnotation | None:
    return shapes[0] if len({shape and shape.axes for shape in shapes}) == 1 else None


def _find_shapes(
    text: str, entry: Entry, origin: int, parameters: Sequence[str]
) -> Iterator[ShapeAnnotation | None]:
    """Yield each shape that `entry` gives its value, and None for each ambiguity."""
    description = text[entry.start : entry.end]
    if len(description) > LIMITS.max_description_length or any(map(_HOLDS_SIZES.search, entry.names)):
        return
    if entry.is_type and _NOT_ONE_ARRAY.search(description):
        yield None
    origin += entry.start
    end = 0
    for found in _CANDIDATE.finditer(description):
        if found.start() < end:
            continue
        before = description[: found.start()]
        labelled = bool(found["label"] or found["inner"])
        if bare := found["cross"] or found["leading"]:
            start, stop, inside = found.end() - len(bare), found.end(), bare
        else:
            start = found.start() if found["inner"] else found.end()
            stop = find_closing_bracket(description, start) or 0
            inside = description[max(found.end(), start + 1) : max(stop - 1, 0)]
        axes = read_prose_axes(inside, labelled and not bare) if stop else None
        introduced = _is_introduced(found, before)
        if not labelled and (axes is None or (end and not introduced)):
            continue
        if not labelled and not entry.names and not _HAS_ARRAY.search(description):
            continue  # `(A, Z)` under "Returns" is a pair
        if end and (found["label"] or "shape").lower()[:5] != "shape":
            continue
        is_ambiguous = axes is None or not introduced or _ALTERNATIVE.search(description[stop:])
        if is_ambiguous or (not end and _describes_another(before, entry, parameters)):
            yield None
        elif axes is not None:
            yield ShapeAnnotation(axes, False, origin + start, origin + stop)
        end = stop or found.end()


def _is_introduced(found: re.Match[str], before: str) -> bool:
    if found["inner"] or found["leading"]:
        return True
    if not found["label"]:
        return bool(_BEFORE_BARE.search(before[-60:].rstrip()))
    return bool(_BEFORE_LABEL.search(before[-60:])) and (
        found["label"].lower().startswith("shape") or bool(_HAS_ARRAY.search(before))
    )


def _describes_another(before: str, entry: Entry, parameters: Sequence[str]) -> bool:
    """Return whether the text `before` a shape makes it an alternative, or that of another value."""
    before = _LEGEND.sub("", before)
    if not entry.names and re.search(r"\band\b", before):
        return True
    if _NOT_ONE_ARRAY.search(before) or (
        len(entry.names) < 2 and re.search(r"(?i)\beach\b[^,.;]*$|\beach\W+\w+\W*$", before[-80:])
    ):
        return True
    if re.search(r"\bor\b|\||\{", before) and _SCALAR.search(before):
        return True
    subject = re.search(r"(\w+)`*\s+(?:is\s+)?(?:of|with|has)\s+$", before[-60:])
    if subject is None or subject[1] not in parameters or subject[1] in entry.names:
        return False
    return len(subject[1]) <= 2 and "gradient" not in before.lower()
