"""Queries on the statements of a tree. They do not visit expressions, so they are cheap."""

from collections.abc import Iterator, Sequence

from shapelint.ir import nodes

_BLOCK_FIELDS: dict[type, tuple[str, ...]] = {
    nodes.FunctionDef: ("body",),
    nodes.ClassDef: ("body",),
    nodes.If: ("body", "orelse"),
    nodes.For: ("body", "orelse"),
    nodes.While: ("body", "orelse"),
    nodes.Try: ("body", "handlers", "orelse", "finalbody"),
    nodes.Handler: ("body",),
    nodes.With: ("body",),
    nodes.Match: ("cases",),
    nodes.Case: ("body",),
}


def get_nested_statements(statement: nodes.Node) -> list[nodes.Node]:
    """Return the statements, handlers and cases that are nested directly in `statement`."""
    return [node for name in _BLOCK_FIELDS.get(type(statement), ()) for node in getattr(statement, name)]


def walk_statements(block: Sequence[nodes.Node]) -> Iterator[nodes.Node]:
    """Yield the statements of `block` and all that are nested in them, breadth first."""
    pending = list(block)
    for statement in pending:
        if type(statement) in _BLOCK_FIELDS:
            pending += get_nested_statements(statement)
        yield statement


def find_global_names(block: Sequence[nodes.Node]) -> set[str]:
    """Return the names in the `global` statements of `block`, at any depth."""
    declarations = (node for node in walk_statements(block) if type(node) is nodes.Outer)
    return {name for node in declarations if node.kind == "global" for name in node.names}


def is_main_guard(test: nodes.Node) -> bool:
    """Return whether `test` is `__name__ == "__main__"`, in either order."""
    if type(test) is not nodes.Compare or test.ops != ["=="]:
        return False
    operands = test.left, test.rights[0]
    return any(type(node) is nodes.Name and node.id == "__name__" for node in operands) and any(
        type(node) is nodes.Const and node.value == "__main__" for node in operands
    )
