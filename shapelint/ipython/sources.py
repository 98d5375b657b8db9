"""Finds the syntax trees of cells, and of the functions that are alive in the kernel."""

import linecache
import os
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from types import CodeType

from shapelint.ipython.introspection import is_project_file
from shapelint.ir import nodes
from shapelint.ir.loader import Loader, UnreadableError
from shapelint.ir.source import Source
from shapelint.project.loader import TreeCache
from shapelint.syntax.parse import parse


class CellTrees(TreeCache):
    """The trees of files, and of cells under paths such as `In[3]` in the working directory."""

    def __init__(self, get_cell_name: Callable[[str], str | None]) -> None:
        """`get_cell_name` maps the filename of a code object to its cell's name, or to None for a file."""
        super().__init__()
        self._get_cell_name = get_cell_name
        self.cells: dict[str, nodes.Module] = {}  # by path
        self._definitions: dict[
            str, tuple[nodes.Module, dict[tuple[str, int], nodes.FunctionDef | None]]
        ] = {}

    def get_from_memory(self, path: str, edition: str) -> nodes.Module | None:
        return self.cells.get(path) or super().get_from_memory(path, edition)

    @contextmanager
    def override_cell(self, tree: nodes.Module) -> Generator[None]:
        """Serve `tree` under its path for the duration of the block."""
        self.cells[tree.source.path] = tree
        try:
            yield
        finally:
            del self.cells[tree.source.path]

    def parse_cell(self, name: str, text: str) -> nodes.Module:
        """Return the tree of the cell `text`, whose path ends in `name`. Raises UnreadableError."""
        path = os.path.abspath(name)
        # Cells that are not stored in the history share the number of the next one.
        while path in self.cells and self.cells[path].source.text != text:
            path += "+"
        return self.cells.get(path) or parse(path, text.encode(errors="replace"))

    def find_function(self, code: CodeType, loader: Loader) -> nodes.FunctionDef | None:
        """Return the definition that `code` was compiled from, or None if that is gone or has changed."""
        filename = code.co_filename
        try:
            if cell_name := self._get_cell_name(filename):
                tree = self.parse_cell(cell_name, "".join(linecache.getlines(filename)))
                self.cells[tree.source.path] = tree
            elif is_project_file(filename):
                tree = loader.load(os.path.abspath(filename))
                if code not in tree.source.get_or_compute(
                    "code objects", lambda: _compile_source(tree.source)
                ):
                    return None
            else:
                return None
        except UnreadableError:
            return None
        if filename not in self._definitions or self._definitions[filename][0] is not tree:
            self._definitions[filename] = tree, _index_functions(tree)
        return self._definitions[filename][1].get((code.co_name, code.co_firstlineno))


def iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and the code of the functions, classes and generator expressions in it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from iter_code_objects(constant)


def _compile_source(source: Source) -> frozenset[CodeType]:
    """Return the code objects of `source`. They compare by their contents, and are never executed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return frozenset(iter_code_objects(compile(source.text, source.path, "exec", dont_inherit=True)))
    except SyntaxError:
        return frozenset()


def _index_functions(tree: nodes.Module) -> dict[tuple[str, int], nodes.FunctionDef | None]:
    """Map the name and first line of each function to its node, or to None if several share them."""
    index: dict[tuple[str, int], nodes.FunctionDef | None] = {}
    for node in tree.walk():
        if isinstance(node, nodes.FunctionDef):
            key = node.name, tree.source.locate((*node.decorators, node)[0].start)[1]
            index[key] = None if key in index else node
    return index
