"""A position that moves over the text token by token while the tree is lowered in source order."""

import re
from collections.abc import Callable
from typing import cast

from shapelint.ir.loader import UnreadableError
from shapelint.ir.nodes import Comment
from shapelint.ir.source import Source
from shapelint.syntax.templates import Templates
from shapelint.syntax.text import create_unreadable_error
from shapelint.syntax.tokens import NAME, TOKEN

type _Matcher = Callable[..., re.Match[str]]  # for a pattern that cannot fail where it is used

_GAP = r"(?:[ \t\f\n;\\]++|#[^\n]*+)*+"
_match_gap = cast(_Matcher, re.compile(_GAP).match)
_match_name = cast(_Matcher, re.compile(f"({NAME}){_GAP}").match)
_match_token = cast(_Matcher, TOKEN.match)
_COMMENT = re.compile(r"#[^\n]*")
_DIRECTIVE = re.compile(r"shape(?:lint)?:")


class Cursor:
    """`at` is where the next token starts, and `end` is where the last one ended."""

    __slots__ = (
        "_next_directive_offset",
        "at",
        "blocks",
        "code",
        "directives",
        "elifs",
        "end",
        "groups",
        "indents",
        "managers",
        "source",
        "stop",
        "yields",
    )

    def __init__(self, source: Source, code: str, start: int, stop: int, templates: Templates) -> None:
        self.source = source
        self.code = code  # the source's text, with a notebook's magics masked
        self.stop = stop
        self.at = self.end = start
        self.blocks, self.groups = iter(templates.blocks), iter(templates.groups)  # not yet lowered
        self.directives: list[Comment] = []
        self.yields = False  # the function being lowered is a generator
        self.managers = self.indents = self.elifs = 0  # the nesting depths at `at`
        self._next_directive_offset = self._find_directive()
        self.take(0)

    def take(self, length: int) -> int:
        """Advance past a token of `length` and the gap after it. Return the end of the token."""
        end = self.end = self.at = self.at + length
        if self.code[end : end + 1] in " \t\f\n;\\#":
            self.at = _match_gap(self.code, end, self.stop).end()
            if self.at > self._next_directive_offset:
                self._collect_directives()
        return end

    def take_if(self, token: str) -> bool:
        if self.code.startswith(token, self.at, self.stop):
            self.take(len(token))
            return True
        return False

    def take_any(self, characters: str) -> None:
        while self.code[self.at] in characters:
            self.take(1)

    def take_name(self) -> str:
        match = _match_name(self.code, self.at, self.stop)
        self.end, self.at = match.end(1), match.end()
        if self.at > self._next_directive_offset:
            self._collect_directives()
        return match[1]

    def token(self) -> str:
        """Return the next token, which must not be an f-string."""
        return _match_token(self.code, self.at)[0]

    def error(self, message: str) -> UnreadableError:
        return create_unreadable_error(self.source, self.at, message)

    def _find_directive(self) -> int:
        match = _DIRECTIVE.search(self.code, self.at, self.stop)
        return match.start() if match else self.stop

    def _collect_directives(self) -> None:
        for comment in _COMMENT.finditer(self.code, self.end, self.at):
            if _DIRECTIVE.search(comment[0]):
                self.directives.append(Comment(self.source, *comment.span()))
        self._next_directive_offset = self._find_directive()
