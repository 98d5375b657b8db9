"""Splits a docstring into its parameter and return entries, in any of the common styles."""

import re
from dataclasses import dataclass

_NAMES = r"`{0,2}\w++`{0,2}(?:(?:\s*,\s*|,?\s+and\s+)`{0,2}\w++`{0,2})*+"
_ENTRY = re.compile(
    rf"(?:[-*\u2022]\s+)?(?P<names>{_NAMES})(?:\s*(?::(?!\w+:)|--|[\u2013\u2014])|\s+-\s|(?=\s*\()"
    r"|\s+(?=(?:has|have|is|are)\s+(?:of\s+)?shape))"
)
_FIELD = re.compile(r"[:@](?P<field>[a-z]+)\b(?P<type>[^:]{0,200}?)(?P<name>\w*+)\s*+:(?!`)")
_FIELD_SECTIONS = {
    **dict.fromkeys(("param", "parameter", "arg", "argument", "type", "keyword"), "parameters"),
    **dict.fromkeys(("return", "returns", "rtype"), "returns"),
}
_HEADING = re.compile(
    r"(?i)(?:(?P<parameters>(?:keyword |other )?(?:args|arguments?|parameters|params|inputs?))"
    r"|(?P<returns>(?:returns?|outputs?)(?: (?:a )?tuple(?: of| with| containing)?)?)"
    r"|yields?|raises|examples?|notes?|attributes|see also|references?|usage|warnings?)\s*(?::+\s*|$)"
)
_UNDERLINE = re.compile(r"\s*(?:-{3,}|={3,})\s*")


@dataclass(slots=True)
class Entry:
    section: str  # "parameters", "returns" or "other"; "" above the first heading
    names: list[str]
    indent: int
    start: int  # of the description, with the type if there is one
    end: int
    is_type: bool = False  # Sphinx gives one value's type in a field of its own


def split_entries(text: str) -> list[Entry]:
    """`text` is the docstring as written, its quotes blanked and its first line indented like the rest."""
    found: list[Entry] = []
    current: Entry | None = None
    section, underlined, heading_indent = "", False, 0
    lines = text.split("\n")
    end = -1
    for number, line in enumerate(lines):
        end += len(line) + 1
        content = line.lstrip()
        if not content or _UNDERLINE.fullmatch(line):
            continue
        start, indent = end - len(content), len(line[: -len(content)].expandtabs())
        if current and indent > current.indent:
            current.end = end
            continue
        has_underline = number + 1 < len(lines) and bool(_UNDERLINE.fullmatch(lines[number + 1]))
        heading = _HEADING.match(content)
        if heading and section and not has_underline and (content[0].islower() or indent > heading_indent):
            heading = None  # a value that is called `inputs` or `output`
        if heading or has_underline:
            section = (heading and heading.lastgroup) or "other"
            current, underlined, heading_indent = None, has_underline, indent
            if not heading or not content[heading.end() :]:
                continue
            content, start, indent = content[heading.end() :], start + heading.end(), indent + heading.end()
        follows_text = bool(number and lines[number - 1].strip())
        if field := _FIELD.match(content):
            kind = _FIELD_SECTIONS.get(field["field"], "other")
            is_type = field["field"] in ("type", "rtype")
            current = Entry(kind, [field["name"]], indent, start + field.start("type"), end, is_type)
            if not field["type"].strip():
                current.start = start + field.end()
        elif current and follows_text and _has_open_bracket(text, current):
            current.end = end
            continue
        elif named := _ENTRY.match(content):
            names = [name for name in re.findall(r"\w+", named["names"]) if name != "and"]
            current = Entry(section, names, indent, start + named.end(), end)
        elif current and follows_text and not underlined and content[0] not in "-*":
            current.end = end
            continue
        else:
            current = Entry(section, [], indent, start, end)
        found.append(current)
    return found


def _has_open_bracket(text: str, entry: Entry) -> bool:
    recent = text[max(entry.start, entry.end - 200) : entry.end]
    return recent.count("(") > recent.count(")")
