"""Shapes in comments: `# shape: (n, m)` is a contract, and `# (N, D)` or `# N x D` is advisory."""

import re

from shapelint.ir.declared import MalformedShapeError, ShapeAnnotation, SignatureShapes
from shapelint.ir.nodes import Comment, FunctionDef
from shapelint.syntax.axes import find_closing_bracket, read_axes, read_prose_axes, split_items

_REMARK = re.compile(r"#+[ \t]*+((?:[^#(]|\([^()]*+\)|\()*+)")  # a line may hold several
_CONTRACT = re.compile(r"shape:\s*")
# From the end of the last parameter or of the return annotation to the end of the line with the colon.
_SIGNATURE_COMMENT = re.compile(r"[\s,/]*+\)?\s*+:[ \t]*+#([^\n#]*?)(?:->|\u2192)([^\n#>]*+)(?!>)")
_LABEL = re.compile(
    r"(?i)(?P<label>(?:(?:out|output|result|resulting|new|final)\s+|(?:[\w ,]{1,40}\s)?(?:of|with|has)\s+)?"
    r"(?:shape|dims?|dimensions?|size)(?:\s+is)?\s*[:=]?\s*)?(?:[-=]+>\s*|\u2192\s*)?"
)
_BARE = re.compile(
    r"\w++(?:\[[\w+-]+\])?(?:(?:\s+x\s+|\s*[,\u00d7]\s*)\w++(?:\[[\w+-]+\])?)+|\d+(?:x\d+)+|[A-Z](?:x[A-Z])+"
)
# After a shape, these offer another one or say that the shape is a part's.
_QUALIFIED = re.compile(
    r"[(\[][^()\[\]]*,|[-=]>|\u2192|^\s*[-+*@x.]\s*[(\[]|^\s*[*@]|^\.\w"
    r"|\b(?:or(?!\s+None)|if|when|unless|each|per|before|times|tuples?|pairs?)\b"
)


def parse_comment_shape(comment: Comment) -> ShapeAnnotation | None:
    """Return the shape in `comment`, if any. Raises MalformedShapeError for a malformed `# shape:`."""
    remarks = [
        (found[1].rstrip(), comment.start + found.start(1)) for found in _REMARK.finditer(comment.text)
    ]
    for text, offset in remarks:
        if label := _CONTRACT.match(text):
            return _parse_contract(text[label.end() :], offset + label.end())
    return _parse_advisory_shape(*remarks[0]) if remarks else None


def parse_target_shapes(comment: Comment) -> list[ShapeAnnotation | None]:
    """Return the shapes in `# shape: (n, m), _, (n,)`, one for each target of an unpacking assignment."""
    label = _CONTRACT.search(comment.text)
    if label is None:
        return []
    text = comment.text[label.end() :].partition("#")[0]
    return _parse_shape_list(text, comment.start + label.end(), is_binding=True)


def parse_signature_comment(function: FunctionDef) -> SignatureShapes:
    """Return the advisory shapes in a comment such as `# [n, d], [m, d] -> [n, m]` after a `def` line.

    The input shapes are dropped unless there is one for each parameter, or for each without a default.
    """
    parameters = [p for p in function.parameters if p.kind not in ("*", "**")]
    header = [*function.parameters, *filter(None, [function.returns])]
    end = max((node.end for part in header for node in part.walk()), default=function.end)
    found = _SIGNATURE_COMMENT.match(function.source.text, end, function.end) if header else None
    if found is None:
        return SignatureShapes({}, [])
    inputs, outputs = (_parse_shape_list(found[group], found.start(group), False) for group in (1, 2))
    names = [p.name for p in parameters if p.name not in ("self", "cls")]
    required_count = sum(p.default is None and p.name in names for p in parameters)
    pairs = zip(names, inputs, strict=False) if len(inputs) in (len(names), required_count) else ()
    return SignatureShapes({name: shape for name, shape in pairs if shape}, outputs)


def _parse_shape_list(text: str, offset: int, is_binding: bool) -> list[ShapeAnnotation | None]:
    """An item that is not a bracketed shape gives None. `text` starts at `offset` in the source."""
    shapes: list[ShapeAnnotation | None] = []
    end = 0
    for item in split_items(text):
        start = text.index(item, end)
        end, axes = start + len(item), None
        if (
            item.startswith(("(", "["))
            and find_closing_bracket(item, 0) == len(item)
            and not _is_aside(item[1:-1])
        ):
            is_nested = item[1:].lstrip().startswith(("(", "["))
            axes = None if is_nested else read_prose_axes(item[1:-1], labelled=True)
        shapes.append(
            None if axes is None else ShapeAnnotation(axes, is_binding, offset + start, offset + end)
        )
    return shapes


def _parse_contract(text: str, offset: int) -> ShapeAnnotation | None:
    if not text.startswith(("(", "[")):
        if re.fullmatch(r"[\w\[\]]+(?:\s*,\s*[\w\[\]]+)*,?\s*\)", text):
            raise MalformedShapeError("the shape has no opening bracket")
        axes = read_prose_axes(text, labelled=False) if _BARE.fullmatch(text) else None
        return ShapeAnnotation(axes, True, offset, offset + len(text)) if axes else None
    end = find_closing_bracket(text, 0)
    if end is None:
        raise MalformedShapeError(f"the shape's `{text[0]}` is not closed")
    inside, rest = text[1 : end - 1], text[end:]
    if rest.lstrip().startswith((")", "]")):
        raise MalformedShapeError(f"the shape has one `{rest.lstrip()[0]}` too many")
    if _QUALIFIED.search(rest) or _is_aside(inside):
        return None
    return ShapeAnnotation(read_axes(inside), True, offset, offset + end)


def _is_aside(inside: str) -> bool:
    """Return whether `inside` is a remark, such as `(see above)` or `(n or m, 1)`, rather than a shape."""
    if re.search(r"\b(?:or|if|same|see)\b", inside):
        return True
    return bool(re.fullmatch(r"[a-zA-Z]{2,}(?: +(?!x )[a-zA-Z]+)+", inside.strip()))


def _parse_advisory_shape(text: str, offset: int) -> ShapeAnnotation | None:
    label = _LABEL.match(text)
    assert label  # every part of it is optional
    text, offset, labelled = text[label.end() :], offset + label.end(), bool(label["label"])
    if _BARE.fullmatch(text) and (labelled or "," not in text):
        axes, end = read_prose_axes(text, labelled=False), len(text)
    elif text.startswith(("(", "[")) and (end := find_closing_bracket(text, 0) or 0):
        inside = text[1 : end - 1]
        values = not labelled and re.fullmatch(r"\[[\d\s,]*\]", text[:end])
        if values or _QUALIFIED.search(text[end:]) or _is_aside(inside):
            return None
        axes = read_prose_axes(inside, labelled)
    else:
        return None
    return None if axes is None else ShapeAnnotation(axes, False, offset, offset + end)
