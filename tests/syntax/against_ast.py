"""Compares a lowered tree with the result of CPython's parser on the same text."""

import ast
import re
import warnings
from collections import Counter

from shapelint.ir import nodes as ir

KINDS = {
    "Constant": "Const", "JoinedStr": "FString", "Tuple": "Display", "List": "Display", "Set": "Display",
    "Dict": "DictDisplay", "ListComp": "Comprehension", "SetComp": "Comprehension",
    "DictComp": "Comprehension", "GeneratorExp": "Comprehension", "YieldFrom": "Yield",
    "Lambda": "FunctionDef", "AsyncFunctionDef": "FunctionDef", "AnnAssign": "Assign", "Break": "Jump",
    "Continue": "Jump", "Global": "Outer", "Nonlocal": "Outer", "ImportFrom": "Import", "AsyncFor": "For",
    "AsyncWith": "With", "TryStar": "Try", "ExceptHandler": "Handler", "keyword": "Keyword",
    "arg": "Parameter",
}  # fmt: skip
SELF_DOCUMENTING = re.compile(r"=\s*[}!:]")
DROPPED_FIELDS = {"msg", "cause", "pattern", "type_params"}


def find_differences(module):
    """Return the nodes that only one of the two trees has, each as (kind, start, end, detail)."""
    with warnings.catch_warnings(action="ignore"):
        expected = Counter(set(list_cpython_nodes(module.source)))
    actual = Counter(set(list_ir_nodes(module)))
    return sorted((actual - expected) + (expected - actual), key=lambda row: row[1:3])


def list_ir_nodes(module):
    pending = list(module.body)
    while pending:
        node = pending.pop()
        children = list(node.children())
        end, detail = node.end, getattr(node, "id", None)
        match node:
            case ir.Const():
                detail = ascii(node.value) if not isinstance(node.value, int) else hex(node.value)
            case ir.FString():
                detail = "".join(p.value if isinstance(p, ir.Const) else "{}" for p in node.parts)
                detail = None if SELF_DOCUMENTING.search(node.text) else detail
                children = []  # Python 3.11 has no exact positions inside f-strings
            case ir.Parameter():
                end, detail = None, node.name
            case ir.Attribute() | ir.Keyword():
                detail = node.name
            case ir.FunctionDef(name="<lambda>"):
                children = [*node.parameters, node.body[0].value]
            case ir.BoolOp():  # CPython keeps `a or b or c` flat
                while isinstance(left := children[0], ir.BoolOp) and (left.op, left.start) == (
                    node.op,
                    node.start,
                ):
                    children[:1] = left.children()
            case ir.Case():
                children = [*filter(None, [node.guard]), *node.body]
            case ir.Call(args=[ir.Comprehension(kind="generator") as only], keywords=[]):
                children = [node.func, *only.children()]
        pending += children
        if not isinstance(node, ir.Comment | ir.Clause | ir.Case):
            yield type(node).__name__, node.start, end, detail


def list_cpython_nodes(source):
    lines = source.text.split("\n")

    def get_offset(line, column):
        return source.line_starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    pending = list(ast.parse(source.text).body)
    while pending:
        node = pending.pop()
        name = type(node).__name__
        if name == "TypeAlias":
            continue
        children = list_cpython_children(node)
        pending += children
        if not hasattr(node, "lineno") or name in ("Expr", "Pass", "alias"):
            continue
        start, end = (
            get_offset(node.lineno, node.col_offset),
            get_offset(node.end_lineno, node.end_col_offset),
        )
        if source.text[end - 1] == ";":  # CPython counts a block's last semicolon
            end = len(source.text[: end - 1].rstrip())
        detail = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None)
        match node:
            case ast.Constant():
                detail = ascii(node.value) if not isinstance(node.value, int) else hex(node.value)
            case ast.JoinedStr():
                detail = (
                    None
                    if SELF_DOCUMENTING.search(source.text[start:end])
                    else "".join(list_fstring_parts(node))
                )
            case ast.arg():
                end = None
            case ast.Delete(targets=[_, _, *_]):
                inner = source.text[start + 3 : end]
                yield "Display", end - len(inner.lstrip(" \\\n")), end, None
        yield KINDS.get(name, name), start, end, detail


def list_fstring_parts(node):
    return (part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)


def list_cpython_children(node):
    match node:
        case ast.JoinedStr():
            return []
        case ast.Call(args=[ast.GeneratorExp() as only], keywords=[]):
            return [node.func, *ast.iter_child_nodes(only)]
    values = [value for field, value in ast.iter_fields(node) if field not in DROPPED_FIELDS]
    flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in flat if isinstance(item, ast.AST)]
