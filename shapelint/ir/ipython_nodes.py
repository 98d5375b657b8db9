"""Statements that only IPython source has: magics, tagged cells and cells that do not parse."""

from dataclasses import dataclass

from shapelint.ir.nodes import Node


@dataclass(slots=True, eq=False, repr=False)
class LocalBlock(Node):
    """The code under `%timeit`. It runs in a scope of its own, so its assignments do not last."""

    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class RaisingCell(Node):
    """A cell tagged `raises-exception`. An error ends the cell, and the notebook continues."""

    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class RunFile(Node):
    """`%run PATH`."""

    path: str
    is_main: bool  # `__name__` is "__main__"
    shares_namespace: bool  # the file reads the notebook's variables
    has_arguments: bool


@dataclass(slots=True, eq=False, repr=False)
class ChangeDirectory(Node):
    """`%cd PATH`."""

    path: str | None  # None if IPython computes it, as for `~`, `-` or `$name`


@dataclass(slots=True, eq=False, repr=False)
class UnknownCode(Node):
    """Code that is not analyzed: a cell that does not parse, or a magic that may assign variables."""

    bound_names: list[str]  # the variables that it may assign; "*" stands for all that hold data
    used_names: list[str]  # the variables whose contents it may change
    syntax_error: str | None  # the message to report at `start`
