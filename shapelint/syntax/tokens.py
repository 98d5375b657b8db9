"""Splits code into logical lines of tokens. Unlike `tokenize`, it accepts magics and malformed code."""

import keyword
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from tokenize import Number

INVALID = "$"  # replaces text that is not a token
GROUP = "_G_"  # no token is of this kind
MAGIC_PLACEHOLDER = "\u01c3"  # a letter, so a run of it parses as a name where a magic stood
NAME = r"[^\0-/:-@\[-^`{-\x7f]++"  # beyond ASCII, `isidentifier` decides
DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

_KEYWORDS = frozenset((*keyword.kwlist, "match", "case", "type", "lazy", "_"))
_QUOTES = ("'''", '"""', "'", '"')
_STRING = "|".join(
    rf"{q * 3}(?:[^\\{q}]++|\\(?s:.)|{q}(?!{q * 2}))*+{q * 3}|{q}(?!{q * 2})(?:[^\\{q}\n]++|\\(?s:.))*+{q}"
    for q in "'\""
)
_TOKEN = (
    rf"[][(){{}},]|(?![\dbBrRuU]){NAME}|(?:[uU]|[bB]?[rR]?|[rR][bB])(?:{_STRING})"
    rf"|(?=[\d.])(?:{Number.replace('(', '(?:').replace('(?:?:', '(?:')})|{NAME}"
    r"|\.\.\.|->|(?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:])=?|."
)
TOKEN = re.compile(_TOKEN)
_SPACED_TOKEN = re.compile(rf"(?:[ \t\f]|\\\n)*+({_TOKEN}|)")
# Up to the end of a line's code, or to the quote of an f-string.
_PLAIN_CODE = re.compile(
    rf"""(?:[^'"#\\\n]++|\\\n|(?<!\b[fFtT])(?<!\b[rR][fFtT])(?<!\b[fFtT][rR])(?:{_STRING}))*+"""
    r"(?P<line_end>#.*\n?|\n|(?<!\\\n)\Z)?"
)
_FORMATTED_START = re.compile(rf"(?:[rR]?[fFtT]|[fFtT][rR])({'|'.join(_QUOTES)})")
_INDENT = re.compile(r"(?:[ \t\f]*+(?:#.*)?\n)*+(?:[ \t]*+\f|\\\n)*+([ \t]*+)")
_FIELD_GAP = re.compile(r"(?:[ \t\f\n\\]|#.*)*+")
_TEXT_STOP = {quote: re.compile(rf"\\[^{{}}]|\{{\{{?|\}}|{quote}") for quote in _QUOTES}


def read_logical_line(code: str, at: int) -> tuple[list[str], int]:
    """Return the tokens of the logical line at offset `at`, and its end. An f-string is one token."""
    tokens: list[str] = []
    depth = 0
    while (plain := _PLAIN_CODE.match(code, at)) and at < len(code):
        stop = plain.end() if plain["line_end"] is None else plain.start("line_end")
        line_tokens = _SPACED_TOKEN.findall(code, at, stop)
        tokens += filter(None, line_tokens)
        depth += sum(map(DEPTH_CHANGE.get, line_tokens, repeat(0)))
        at = plain.end()
        if plain["line_end"] is None:
            start = at - len(line_tokens[-2]) if len(line_tokens) > 1 else at
            if not _FORMATTED_START.match(code, start):
                return [*tokens, INVALID], len(code)
            at = read_formatted_string(code, start)[1]
            tokens[-1] = code[start:at]
        elif depth <= 0:
            break
    return tokens, at


@lru_cache(4096)
def classify_token(token: str) -> str:
    """Return the canonical token that has the same role in the grammar as `token`."""
    if token.isidentifier():
        return token if token in _KEYWORDS else "n"
    if is_formatted_string(token):
        return token.replace(GROUP, GROUP.lower())
    if len(token) > 1 and token[-1] in "'\"":
        return 'b""' if "b" in token.partition(token[-1])[0].lower() else '""'
    if not token.isascii():
        return INVALID
    if token.lstrip(".")[:1].isdigit():
        return "0j" if token[-1] in "jJ" else "0"
    return token


def split_logical_lines(code: str) -> Iterator[tuple[int, str, list[str]]]:
    """Yield the start offset, the indentation and the tokens of each logical line."""
    at = 0
    while at < len(code) and (indent := _INDENT.match(code, at)):
        tokens, at = read_logical_line(code, indent.end())
        if tokens:
            yield indent.end(), indent[1], tokens


def is_formatted_string(token: str) -> bool:
    return _FORMATTED_START.match(token) is not None


def read_formatted_string(code: str, at: int) -> tuple[list[str], int]:
    """Return the f-string at offset `at` as the tokens of a tuple of its fields, and its end."""
    tokens: list[str] = []
    contexts: list[tuple[str, str]] = []  # "text", "field", "spec" or "bracket", each with the string's quote
    while True:
        context, quote = contexts[-1] if contexts else ("", "")
        if context in ("text", "spec"):
            if not (stop := _TEXT_STOP[quote].search(code, at)):
                return tokens, len(code)
            at = stop.end()
            if stop[0] == "{" or (context, stop[0]) == ("spec", "{{"):
                at = stop.start() + 1
                tokens.append(",")
                contexts.append(("field", quote))
            elif (context, stop[0]) in (("text", quote), ("spec", "}")):
                at -= context == "spec"  # the brace closes its field too
                tokens.append(")")
                contexts.pop()
        elif opening := _FORMATTED_START.match(code, at := _skip_gap(code, at)):
            at = opening.end()
            tokens.append("(")
            contexts.append(("text", opening[1]))
        elif context == "field" and code.startswith(":", at):
            at += 1
            tokens.append("(")
            contexts.append(("spec", quote))
        elif context == "field" and code.startswith("}", at):
            at += 1
            contexts.pop()
        elif (token := TOKEN.match(code, at)) and token[0] not in _QUOTES:
            at = token.end()
            tokens.append(token[0])
            if DEPTH_CHANGE.get(token[0]) == 1:
                contexts.append(("bracket", quote))
            elif token[0] in DEPTH_CHANGE:
                contexts.pop()
        else:
            return tokens, len(code)
        if not contexts:
            return tokens, at


def _skip_gap(code: str, at: int) -> int:
    gap = _FIELD_GAP.match(code, at)
    return gap.end() if gap else at
