"""Findings. Paths are absolute until they are printed; cells, lines and columns count from 1."""

from typing import Literal, NamedTuple

lazy from shapelint.ir.nodes import Node

Severity = Literal["error", "warning", "note"]


class Location(NamedTuple):
    path: str
    cell: int | None
    line: int
    column: int  # in code points
    end_line: int
    end_column: int  # just past the last character


class Label(NamedTuple):
    location: Location
    message: str


class Edit(NamedTuple):
    """Replaces the text `old` at `location`. Changes to several expressions share one span."""

    location: Location
    old: str
    new: str


class Fix(NamedTuple):
    message: str
    edit: Edit
    is_safe: bool  # the program determines the edit, so `--fix` applies it without `--unsafe-fixes`
    function: str = ""  # the key of the function that contains the edit; "" at the top level


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    location: Location
    operands: tuple[Label, ...] = ()  # spans inside `location`, each with its shape
    related: tuple[Label, ...] = ()  # the most likely cause first
    context: str = ""  # such as "in layer 1 (train → forward)"
    help: str = ""
    fix: Fix | None = None
    # If a caller is at fault: the failing operation, then each enclosing call out to that caller's.
    call_chain: tuple[Location, ...] = ()
    # If a component fails on its own: the sizes of its arguments, such as `("x.shape[0]", 18)`.
    counterexample: tuple[tuple[str, int], ...] = ()

    @property
    def operation(self) -> Location:
        return self.call_chain[0] if self.call_chain else self.location

    @property
    def caller(self) -> Location | None:
        return self.call_chain[-1] if self.call_chain else None

    @property
    def suppression_spans(self) -> tuple[Location, ...]:
        """The spans at which an ignore comment or `per-file-ignores` applies to the finding."""
        return self.call_chain or (self.location,)

    def move_to_call(self, call: Location) -> Finding:
        """Return the finding located at `call`, with the failing operation as its first related span."""
        if call == self.location:
            return self
        others = (label for label in self.related if label.location not in (call, self.operation))
        related = (Label(self.operation, "the operation is here"), *others)
        return self._replace(location=call, operands=(), related=related)


def get_location(node: Node) -> Location:
    _, end_line, end_column = node.source.locate(node.end)
    return Location(node.source.path, *node.source.locate(node.start), end_line, end_column)
