"""The values of names, numbers and strings as the source spells them."""

import ast
import re
import unicodedata
import warnings

from shapelint.ir.nodes import LiteralValue
from shapelint.syntax.cursor import Cursor

_ESCAPE = re.compile(r"\\(?:N\{[^}]*\}|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8}|[^{}])|\{\{|\}\}")


def normalize_identifier(spelling: str) -> str:
    return spelling if spelling.isascii() else unicodedata.normalize("NFKC", spelling)


def evaluate_literal(cursor: Cursor, token: str) -> LiteralValue:
    """Return the value of the number or string `token`, which starts at the cursor."""
    if token[0] in "'\"" and "\\" not in token:
        return token[3:-3] if token.startswith(("'''", '"""')) else token[1:-1]
    try:
        if token.isdigit():
            return int(token)
        if token.replace(".", "", 1).isdigit():
            return float(token)
        with warnings.catch_warnings(action="ignore"):  # about an unknown escape sequence
            value: LiteralValue = ast.literal_eval(token)
            return value
    except (SyntaxError, ValueError) as error:
        raise cursor.error(f"invalid literal: {error.args[0]}") from None


def decode_string_part(cursor: Cursor, spelling: str, raw: bool) -> str:
    """Return the value of the text between an f-string's fields."""
    if raw or "\\" not in spelling:
        return spelling.replace("{{", "{").replace("}}", "}")
    return _ESCAPE.sub(
        lambda m: str(evaluate_literal(cursor, f'"{m[0]}"')) if m[0][0] == "\\" else m[0][0], spelling
    )
