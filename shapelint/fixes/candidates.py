"""Candidate edits as typed data, and the helpers that write their source text."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from shapelint.findings.model import Edit, get_location
from shapelint.ir import nodes
from shapelint.values.arrays import Array

MAX_QUOTED_LENGTH = 32

_ATOMS = (nodes.Name, nodes.Attribute, nodes.Subscript, nodes.Call, nodes.Const)


class EditKind(Enum):
    TRANSPOSE_OPERAND = auto()
    DROP_TRANSPOSE = auto()
    SWAP_OPERANDS = auto()
    USE_MATRIX_PRODUCT = auto()
    USE_ELEMENTWISE_PRODUCT = auto()
    USE_OUTER_PRODUCT = auto()
    EXPAND_OPERAND = auto()  # `x[:, None]`
    KEEP_DIMS = auto()
    SET_AXIS = auto()
    SWAP_DIMENSIONS = auto()  # of an allocation or a reshape
    MAKE_COLUMN = auto()  # of a one-dimensional allocation or reshape
    MAKE_ROW = auto()
    TRANSPOSE_SOURCE = auto()  # where an operand is created, stored or passed
    SWAP_ARGUMENTS = auto()
    SWAP_LITERALS = auto()
    SET_LITERAL = auto()
    SHIFT_INDEX = auto()
    SUBSTITUTE_VARIABLE = auto()


OPERAND_EDITS = frozenset([EditKind.TRANSPOSE_OPERAND, EditKind.EXPAND_OPERAND])
PRODUCT_EDITS = frozenset(
    [
        EditKind.TRANSPOSE_OPERAND,
        EditKind.DROP_TRANSPOSE,
        EditKind.SWAP_OPERANDS,
        EditKind.USE_MATRIX_PRODUCT,
        EditKind.USE_ELEMENTWISE_PRODUCT,
    ]
)


class Replacement(NamedTuple):
    """Replaces the expression `node` with `text`."""

    node: nodes.Node
    text: str
    margin: int = 0  # how many grouping parentheses around `node` are replaced with it


class Candidate(NamedTuple):
    kind: EditKind
    replacements: tuple[Replacement, ...]  # disjoint, in source order, in one file or notebook cell
    message: str
    array: Array | None = None  # the array whose creation the edit changes

    @property
    def node(self) -> nodes.Node:
        return self.replacements[0].node

    def rewrite(self, node: nodes.Node) -> str:
        """Return the text of `node`, which contains every replacement, after the edit."""
        parts = (
            (nodes.Node(node.source, part.start - margin, part.end + margin), text)
            for part, text, margin in self.replacements
        )
        return splice(node, *parts)

    def create_edit(self) -> Edit:
        first, last = self.replacements[0], self.replacements[-1]
        span = nodes.Node(self.node.source, first.node.start - first.margin, last.node.end + last.margin)
        return Edit(get_location(span), span.text, self.rewrite(span))


def create_candidate(
    kind: EditKind, node: nodes.Node, text: str, message: str, array: Array | None = None
) -> Candidate:
    return Candidate(kind, (Replacement(node, text),), message, array)


def splice(node: nodes.Node, *changes: tuple[nodes.Node, str]) -> str:
    """Return the text of `node` with each of the disjoint parts in `changes` replaced."""
    source, text, offset = node.source.text, "", node.start
    for part, new_text in sorted(changes, key=lambda change: change[0].start):
        text, offset = text + source[offset : part.start] + new_text, part.end
    return text + source[offset : node.end]


def format_atom(node: nodes.Node) -> str:
    """Return the text of `node` in a form that binds tighter than any operator."""
    is_bracketed = isinstance(node, (nodes.Display, nodes.Comprehension)) and node.text[0] == "["
    return node.text if isinstance(node, _ATOMS) or is_bracketed else f"({node.text})"


def quote(node: nodes.Node) -> str:
    """Return `node` as a message refers to it."""
    is_short = len(node.text) <= MAX_QUOTED_LENGTH and "\n" not in node.text
    return f"`{node.text}`" if is_short else "the array"


def append_suffix(node: nodes.Node, suffix: str) -> tuple[Replacement]:
    """Return the replacement that applies `suffix`, such as ".T", to the whole of `node`."""
    before, after = node.source.text[max(node.start - 2, 0) : node.start], node.source.text[node.end :][:1]
    is_grouped = len(before) == 2 and before[0] in " (,=*@+-/" and before[1] == "(" and after == ")"
    atom = format_atom(node)
    return (Replacement(node, atom + suffix, int(is_grouped and atom != node.text and _is_operand(node))),)


def _is_operand(node: nodes.Node) -> bool:
    """Return whether the parenthesis before `node` groups it, and does not open the call in `f (node)`."""
    preceding = node.source.text[max(node.start - 80, 0) : node.start - 1].rstrip()
    return preceding.endswith(tuple("(,=*@+-/"))


def append_keyword(calls: Sequence[nodes.Call], keyword: str) -> tuple[Replacement, ...]:
    """Return the replacements that pass `keyword`, such as "axis=0", to each of `calls`, which may nest."""
    insertions = []
    for call in calls:
        # A parenthesized last argument ends after its node, so the insertion follows the last code.
        last = max((call.func, *call.args, *call.keywords), key=lambda part: part.end)
        tail = call.source.text[last.end : call.end - 1]
        offset = last.end + len(tail.partition("#")[0].rstrip(", \t\n"))
        separator = "" if last is call.func else ", "
        insertions.append((nodes.Node(call.source, offset, offset), separator + keyword))
    outermost = [
        call for call in calls if not any(other is not call and contains(other, call) for other in calls)
    ]
    return tuple(
        Replacement(call, splice(call, *(item for item in insertions if contains(call, item[0]))))
        for call in sorted(outermost, key=lambda call: call.start)
    )


def contains(outer: nodes.Node, inner: nodes.Node) -> bool:
    return outer.source is inner.source and outer.start <= inner.start and inner.end <= outer.end


def are_in_same_cell(first: nodes.Node, second: nodes.Node) -> bool:
    """Return whether one `Edit` can cover both nodes."""
    return first.source is second.source and get_location(first).cell == get_location(second).cell
