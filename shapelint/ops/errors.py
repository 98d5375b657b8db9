"""The exceptions that a shape function raises instead of returning a shape."""

from collections.abc import Mapping

from shapelint.dims.dim import SymbolicInt
from shapelint.values.arrays import Array

STORE_MISMATCH = "{y} {other} cannot be stored in {x} {shape}"


class UndecidedError(Exception):
    """The result depends on something that is not known.

    `axes` has the dimensions of the result that are known although its rank is not, by axis.
    `dropped_axes` has the axes that a reduction removes from an unranked operand.
    """

    def __init__(
        self, axes: Mapping[int, SymbolicInt] = frozendict(), dropped_axes: tuple[int, ...] = ()
    ) -> None:
        self.axes, self.dropped_axes = axes, dropped_axes


class MismatchError(Exception):
    """The library would raise an exception for these arguments.

    `message` is a format template: {x} and {y} are the names of the first two `operands`, {shape} and
    {other} are their shapes, and {a} and {b} are the first two `sizes`.
    `coincidence` means that it would not raise if two independent sizes happened to be equal.
    """

    def __init__(
        self,
        rule: str,
        message: str,
        operands: tuple[Array, ...] = (),
        sizes: tuple[SymbolicInt, ...] = (),
        coincidence: bool = False,
    ) -> None:
        super().__init__(message)
        self.rule, self.message = rule, message
        self.operands, self.sizes, self.coincidence = operands, sizes, coincidence


def escape_template(text: str) -> str:
    """Escape the braces in `text`, so that it can be part of a message template."""
    return text.replace("{", "{{").replace("}", "}}")


def format_axis_count(count: int) -> str:
    return "1 axis" if count == 1 else f"{count} axes"


def format_rank(rank: int) -> str:
    return "1 dimension" if rank == 1 else f"{rank} dimensions"


def create_axis_error(array: Array, axis: int) -> MismatchError:
    return MismatchError("bad-axis", f"axis {axis} is out of bounds for {{x}} {{shape}}", (array,))


def create_rank_error(rule: str, operands: tuple[Array, Array], ranks: tuple[int, int]) -> MismatchError:
    """Return the error for two `operands` whose `ranks` must be equal."""
    message = f"{{x}} {{shape}} has {format_rank(ranks[0])} but {{y}} {{other}} has {ranks[1]}"
    return MismatchError(rule, message, operands)
