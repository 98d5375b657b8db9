"""Parsed shape annotations, from a docstring, a comment or a type annotation."""

from typing import NamedTuple

# A size, a name such as "n_features" or "n[0]", (operator, left, right) with "+", "-", "*" or "//",
# None for an axis of any size, or "..." for any number of axes.
type Axis = int | str | tuple[str, Axis, Axis] | None
type Axes = tuple[Axis, ...]


class ShapeAnnotation(NamedTuple):
    axes: Axes
    binding: bool  # True for a contract, False for an advisory annotation
    start: int  # offsets in the source text
    end: int


class SignatureShapes(NamedTuple):
    parameters: dict[str, ShapeAnnotation]
    returns: list[ShapeAnnotation | None]  # one entry for each returned value that the docstring lists


class MalformedShapeError(ValueError):
    """A `# shape:` comment that cannot be read. The message says why."""
