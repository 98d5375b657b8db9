"""Parses a file's bytes to its tree. libcst is imported only when something is parsed."""

from shapelint.ir import nodes as ir
from shapelint.ir.loader import UnreadableError
from shapelint.ir.source import Source
from shapelint.syntax.text import is_notebook, join_cells, read_source
lazy from shapelint.syntax.cells import lower_ipython_script, lower_notebook
lazy from shapelint.syntax.lower import lower
lazy from shapelint.syntax.magic_statements import MagicLowerer
lazy from shapelint.syntax.notebook import read_code_cells


def parse(path: str, data: bytes) -> ir.Module:
    """Return the tree of a script or notebook. Raises UnreadableError, except for a single invalid cell."""
    if is_notebook(path) and (cells := read_code_cells(data)):
        return lower_notebook(join_cells(path, cells), {cell.number for cell in cells if cell.may_raise})
    source = read_source(path, data)
    try:
        module = _lower_python(source)
    except UnreadableError:
        if ipython_module := lower_ipython_script(source):
            return ipython_module
        raise
    if "get_ipython" in source.text:  # spares other scripts the import
        MagicLowerer(source).apply_exported_magics(module)
    return module


def parse_expression(text: str) -> ir.Node:
    """Return the tree of the one expression in `text`, with a Source of its own. Raises UnreadableError."""
    body = _lower_python(read_source("<expression>", text.strip().encode(errors="replace"))).body
    if len(body) != 1 or not _is_expression(body[0]):
        raise UnreadableError("expected one expression")
    return body[0]


def _is_expression(node: ir.Node) -> bool:
    if isinstance(node, ir.FunctionDef):
        return node.name == "<lambda>"
    simple = (
        ir.Assign,
        ir.AugAssign,
        ir.Return,
        ir.Raise,
        ir.Assert,
        ir.Delete,
        ir.Jump,
        ir.Outer,
        ir.Import,
    )
    return not isinstance(node, (*simple, ir.If, ir.For, ir.While, ir.Try, ir.With, ir.Match, ir.ClassDef))


def _lower_python(source: Source) -> ir.Module:
    return lower(source, source.text, 0, len(source.text), source.text)
