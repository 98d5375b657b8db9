"""Node kinds. A node spans `source.text[start:end]`, without the parentheses that only group it."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import EllipsisType

from shapelint.ir.source import Source


@dataclass(slots=True, eq=False, repr=False)
class Node:
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def children(self) -> list[Node]:
        found: list[Node] = []
        names: tuple[str, ...] = self.__match_args__
        for name in names[3:]:
            value = getattr(self, name)
            if isinstance(value, Node):
                found.append(value)
            elif type(value) is list:
                found += [item for item in value if isinstance(item, Node)]
        return found

    def walk(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(node.children())


# Expressions


type LiteralValue = bool | int | float | complex | str | bytes | EllipsisType | None


@dataclass(slots=True, eq=False, repr=False)
class Const(Node):
    value: LiteralValue


@dataclass(slots=True, eq=False, repr=False)
class Name(Node):
    id: str


@dataclass(slots=True, eq=False, repr=False)
class Attribute(Node):
    value: Node
    name: str


@dataclass(slots=True, eq=False, repr=False)
class Subscript(Node):
    value: Node
    index: Node  # several indices are a tuple Display


@dataclass(slots=True, eq=False, repr=False)
class Slice(Node):
    lower: Node | None
    upper: Node | None
    step: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Keyword(Node):
    name: str | None  # None for `**value`
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Call(Node):
    func: Node
    args: list[Node]
    keywords: list[Keyword]


@dataclass(slots=True, eq=False, repr=False)
class Starred(Node):
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class BinOp(Node):
    op: str  # as written: "+", "@", "//", ...
    left: Node
    right: Node


@dataclass(slots=True, eq=False, repr=False)
class UnaryOp(Node):
    op: str  # "-", "+", "~" or "not"
    operand: Node


@dataclass(slots=True, eq=False, repr=False)
class BoolOp(Node):
    op: str  # "and" or "or"
    left: Node
    right: Node


@dataclass(slots=True, eq=False, repr=False)
class Compare(Node):
    left: Node
    ops: list[str]  # "==", "<", "in", "not in", "is", "is not", ...
    rights: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class IfExp(Node):
    test: Node
    body: Node
    orelse: Node


@dataclass(slots=True, eq=False, repr=False)
class Display(Node):
    """A tuple, list or set. A tuple's span includes its own parentheses."""

    kind: str
    items: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class DictDisplay(Node):
    keys: list[Node | None]  # None for `**value`
    values: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Clause(Node):
    target: Node
    iterable: Node
    conditions: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Comprehension(Node):
    kind: str  # "list", "set", "dict" or "generator"
    key: Node | None  # None in a dict comprehension means `**element`
    element: Node
    clauses: list[Clause]


@dataclass(slots=True, eq=False, repr=False)
class Formatted(Node):
    value: Node
    plain: bool  # no format spec, conversion or "="
    has_spec: bool = False  # a format spec is applied to the value itself, not to its `repr`


@dataclass(slots=True, eq=False, repr=False)
class FString(Node):
    parts: list[Node]  # Const and Formatted


@dataclass(slots=True, eq=False, repr=False)
class NamedExpr(Node):
    target: Name
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Yield(Node):
    value: Node | None
    delegates: bool  # `yield from`


@dataclass(slots=True, eq=False, repr=False)
class Await(Node):
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Opaque(Node):
    """An expression such as a t-string: its parts are evaluated and its value is unknown."""

    parts: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Parameter(Node):
    name: str
    kind: str  # "positional" (only), "either", "keyword" (only), "*" or "**"
    default: Node | None
    annotation: Node | None


@dataclass(slots=True, eq=False, repr=False)
class FunctionDef(Node):
    """A `def` statement, or a lambda expression: that has the name "<lambda>" and one Return."""

    name: str
    parameters: list[Parameter]
    body: list[Node]
    decorators: list[Node]
    returns: Node | None
    docstring: Const | None  # not repeated in `body`
    is_generator: bool
    is_async: bool


# Statements. An expression may stand in a body as it is; `pass` and `type X = ...` are dropped.


@dataclass(slots=True, eq=False, repr=False)
class Comment(Node):
    """From the "#" to the end of its line."""


@dataclass(slots=True, eq=False, repr=False)
class Assign(Node):
    targets: list[Node]
    value: Node | None  # None for a bare annotation
    annotation: Node | None
    comment: Comment | None  # at the end of the statement's last line


@dataclass(slots=True, eq=False, repr=False)
class AugAssign(Node):
    op: str  # without the "="
    target: Node
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Return(Node):
    value: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Raise(Node):
    exception: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Assert(Node):
    test: Node


@dataclass(slots=True, eq=False, repr=False)
class Delete(Node):
    target: Node


@dataclass(slots=True, eq=False, repr=False)
class Jump(Node):
    kind: str  # "break" or "continue"


@dataclass(slots=True, eq=False, repr=False)
class Outer(Node):
    kind: str  # "global" or "nonlocal"
    names: list[str]


@dataclass(slots=True, eq=False, repr=False)
class Import(Node):
    """One imported name. `import a.b as c` has no `name`; `from . import *` has the name "*"."""

    module: str
    level: int
    name: str | None
    alias: str | None

    @property
    def bound_name(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


@dataclass(slots=True, eq=False, repr=False)
class If(Node):
    test: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class For(Node):
    target: Node
    iterable: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class While(Node):
    test: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Handler(Node):
    kind: Node | None
    name: str | None
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Try(Node):
    body: list[Node]
    handlers: list[Handler]
    orelse: list[Node]
    finalbody: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class With(Node):
    """One context manager; several in a statement nest."""

    manager: Node
    target: Node | None
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Case(Node):
    literals: list[Node] | None  # the values of a literal, dotted-name or `|` pattern; None for others
    irrefutable: bool  # `case _` or a bare capture
    captures: list[str]
    guard: Node | None
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Match(Node):
    subject: Node
    cases: list[Case]


@dataclass(slots=True, eq=False, repr=False)
class ClassDef(Node):
    name: str
    bases: list[Node]
    body: list[Node]
    decorators: list[Node]
    docstring: Const | None
    keywords: list[Keyword]


@dataclass(slots=True, eq=False, repr=False)
class Module(Node):
    body: list[Node]
    directives: list[Comment]  # every comment that holds "shapelint:" or "shape:"
