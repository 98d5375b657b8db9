"""A run's array operations as plain data, so that real NumPy can replay them."""

from typing import NamedTuple

from shapelint.findings.model import Finding, Location

# An int; a symbol's name; or (operator, left, right) with "+", "*", "//", "min" or "max".
type Size = int | str | tuple[str, Size, Size]


class SizeArgument(NamedTuple):
    size: Size


class ArrayArgument(NamedTuple):
    shape: tuple[Size, ...]
    kind: str  # "f", "i", "b", or "" where the element type is not known
    is_matrix: bool = False


class Unreplayable(NamedTuple):
    """An argument whose value the analysis does not know."""


class Operation(NamedTuple):
    """Arguments are the three kinds above, Python constants, and tuples, lists and slices of them.

    `function` is a dotted name under numpy ("numpy.dot", "numpy.ndarray.sum", "numpy.ndarray.T",
    "numpy.random.Generator.normal" without its receiver), under operator ("operator.add",
    "operator.iadd", "operator.getitem", "operator.setitem"), or under another library.
    """

    location: Location
    function: str
    args: tuple[object, ...]
    kwargs: dict[str, object]
    result: object  # as inferred, in the form of an argument
    raises: str  # the rule that was reported here, or ""
    may_be_jax: bool = False  # the arrays may be JAX's, which clamp an index that is out of range


class Counterexample(NamedTuple):
    """The operations of a component on the concrete arguments that `finding` names."""

    finding: Finding
    operations: list[Operation]


class Trace(NamedTuple):
    operations: list[Operation]
    bounds: dict[str, tuple[int | None, int | None]]  # each symbol's minimum and maximum
    counterexamples: list[Counterexample]
