"""The interface for all disk access of an analysis, so that a cache can record its dependencies."""

from collections.abc import Sequence
from typing import Protocol

lazy from shapelint.ir.data import Content, DataRequest
lazy from shapelint.ir.nodes import Module


class UnreadableError(Exception):
    """A file cannot be read or parsed. The message names the cause."""

    def __init__(self, message: str, line: int = 1, column: int = 1, cell: int | None = None) -> None:
        super().__init__(message)
        self.line, self.column, self.cell = line, column, cell


class Loader(Protocol):
    """Paths are absolute."""

    @property
    def root(self) -> str:
        """The project root. Imports are searched from a script's directory up to it."""

    @property
    def import_roots(self) -> Sequence[str]:
        """Additional directories to search for imports."""

    @property
    def checks_imported_modules(self) -> bool:
        """Whether an imported module's top level is checked too, or run only as far as it is used."""

    def is_file(self, path: str) -> bool: ...

    def is_dir(self, path: str) -> bool: ...

    def load(self, path: str) -> Module:
        """Return the tree of `path`, the same object for the same text. Raise UnreadableError."""

    def read_data(self, path: str, request: DataRequest) -> Content:
        """Describe a data or config file. Return `Unreadable` for any failure."""
