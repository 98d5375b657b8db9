"""Splits a module's top level into parts that share no data, so that an import runs only those it uses.

A name that is bound once, to a definition, an import or a constant, means the same whenever it is read.
Any other is data. The statements that reach it, by name or through the module's functions, run together.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shapelint.ir import nodes
from shapelint.ir.statements import find_global_names, is_main_guard
from shapelint.values.arrays import FOREIGN_LIBRARIES
from shapelint.values.objects import ModuleSlice

_DEFINITIONS = (nodes.FunctionDef, nodes.ClassDef)
DECLARATIONS = (*_DEFINITIONS, nodes.Import)
_CONSTANT_PARTS = (nodes.Const, nodes.UnaryOp, nodes.BinOp)


class SlicePlan(NamedTuple):
    prelude: int  # how many statements run first, as they stand
    parts: dict[str, ModuleSlice]  # the rest, by each of their names
    at_once: list[ModuleSlice]  # those with effects that no name leads to
    all_but_definitions: ModuleSlice
    uses_tensors: bool


def imports_tensor_library(node: nodes.Import) -> bool:
    return (
        node.module.startswith(FOREIGN_LIBRARIES[:2])
        and not node.module.startswith("tensorflow.keras")
        and "datasets" not in f"{node.module}.{node.name}"
    )


class _NameUsage:
    """What some code does with names when it runs. The bodies of the functions that it defines do not."""

    __slots__ = ("bound", "changed", "functions", "imports", "read")

    def __init__(self, code: Iterable[nodes.Node]) -> None:
        self.read: set[str] = set()
        self.bound: list[str] = []
        self.changed: list[str] = []  # an attribute or an item is stored into them
        self.functions: list[nodes.FunctionDef] = []
        self.imports: list[nodes.Import] = []
        pending = list(code)
        for node in pending:
            if type(node) is nodes.Name:
                self.read.add(node.id)
            elif type(node) is not nodes.Const:
                pending += self._visit(node)

    def _visit(self, node: nodes.Node) -> Iterable[nodes.Node]:
        if isinstance(node, nodes.FunctionDef):
            self.functions.append(node)
            self.bound += [node.name] if node.name != "<lambda>" else ()
            return [*node.decorators, *(p.default for p in node.parameters if p.default is not None)]
        if isinstance(node, nodes.ClassDef):
            members = _NameUsage(node.body)
            self.read |= members.read
            self.functions += members.functions
            self.bound.append(node.name)
            return [*node.decorators, *node.bases]
        if isinstance(node, nodes.Assign):
            return [] if node.value is None else [node.value, *self._record_targets(node.targets)]
        if isinstance(node, nodes.Import):
            self.imports.append(node)
            self.bound += [node.bound_name] if node.name != "*" else ()
        elif isinstance(node, (nodes.AugAssign, nodes.For, nodes.With, nodes.Delete, nodes.NamedExpr)):
            self._record_targets([] if node.target is None else [node.target])
        elif isinstance(node, nodes.Handler):
            self.bound += [node.name] if node.name else ()
        elif isinstance(node, nodes.Case):
            self.bound += node.captures
        return node.children()

    def _record_targets(self, targets: Sequence[nodes.Node]) -> list[nodes.Node]:
        """Record the names that `targets` bind or mutate, and return the targets that also read."""
        reading: list[nodes.Node] = []
        for target in targets:
            if isinstance(target, nodes.Name):
                self.bound.append(target.id)
            elif isinstance(target, (nodes.Display, nodes.Starred)):
                reading += self._record_targets(target.children())
            else:
                reading.append(root := target)
                while isinstance(root, (nodes.Attribute, nodes.Subscript)):
                    root = root.value
                self.changed += [root.id] if isinstance(root, nodes.Name) else ()
        return reading


def _find_free_names(functions: Iterable[nodes.FunctionDef]) -> set[str]:
    """Return the global names that a call of one of `functions` may read or write."""
    found: set[str] = set()
    for function in functions:
        inside = _NameUsage(function.body)
        local = {*inside.bound, *(parameter.name for parameter in function.parameters)}
        found |= (inside.read | _find_free_names(inside.functions)) - local | find_global_names(function.body)
    return found


def _is_skippable(statement: nodes.Node) -> bool:
    """Return whether `statement` has no effect on an import of its module."""
    if isinstance(statement, nodes.If):
        return not statement.orelse and is_main_guard(statement.test)
    if isinstance(statement, nodes.Assign):
        return all(isinstance(t, nodes.Attribute) and t.name == "__doc__" for t in statement.targets)
    return isinstance(statement, nodes.Const)


def _is_constant_binding(statement: nodes.Node) -> bool:
    if isinstance(statement, nodes.Assign) and statement.value is not None:
        return all(isinstance(part, _CONSTANT_PARTS) for part in statement.value.walk())
    return isinstance(statement, DECLARATIONS)


def _merge_slices(parts: list[ModuleSlice]) -> ModuleSlice:
    return ModuleSlice(
        sorted(name for part in parts for name in part.names),
        sorted(index for part in parts for index in part.statements),
    )


class _Slicer:
    def __init__(self, tree: nodes.Module) -> None:
        self.body = tree.body
        self.uses = {
            index: _NameUsage([node]) for index, node in enumerate(tree.body) if not _is_skippable(node)
        }
        self.definers: dict[str, list[int]] = {}
        self.changing = find_global_names(tree.body)
        # What each name is bound to in `sys`; None for the module itself.
        self.sys_names = {
            node.bound_name: node.name
            for use in self.uses.values()
            for node in use.imports
            if node.module == "sys"
        }
        self.data: set[str] = set()
        self.free: dict[int, set[str]] = {}
        outside: set[str] = set()  # read before the module binds them, as a builtin may be
        for index, use in self.uses.items():
            outside.update(name for name in use.read if name not in self.definers)
            self.changing.update(use.changed)
            self.data.update(() if _is_constant_binding(tree.body[index]) else use.bound)
            for name in use.bound:
                self.definers.setdefault(name, []).append(index)
        self.changing.update(name for name, at in self.definers.items() if len(at) > 1 or name in outside)
        self.data |= self.changing

    def outline(self) -> SlicePlan:
        prelude = max((index + 1 for index in self.uses if self._affects_imports(index)), default=0)
        parts = self._group_statements([index for index in self.uses if index >= prelude])
        early = {name for index, use in self.uses.items() if index < prelude for name in use.bound}
        urgent = (early & self.data) | self._find_mutated_imports()
        working = [
            part
            for part in parts
            if not (len(part.statements) == 1 and isinstance(self.body[part.statements[0]], DECLARATIONS))
        ]
        return SlicePlan(
            prelude,
            {name: part for part in parts for name in part.names},
            [part for part in parts if not part.names or not urgent.isdisjoint(part.names)],
            _merge_slices(working),
            any(imports_tensor_library(node) for use in self.uses.values() for node in use.imports),
        )

    def _group_statements(self, statements: list[int]) -> list[ModuleSlice]:
        names = {index: {*self.uses[index].bound, *self._find_reachable_data(index)} for index in statements}
        users: dict[str, list[int]] = {}
        for index in statements:
            for name in names[index]:
                users.setdefault(name, []).append(index)
        parts, taken = [], set()
        for first in statements:
            if first in taken:
                continue
            part = ModuleSlice([], [first])
            taken.add(first)
            for index in part.statements:
                for name in [name for name in names[index] if name in users]:
                    part.names.append(name)
                    part.statements.extend(more := set(users.pop(name)) - taken)
                    taken |= more
            parts.append(_merge_slices([part]))
        return parts

    def _affects_imports(self, index: int) -> bool:
        """What a star brings in, and where imports are searched, depend on the order of the statements."""
        use = self.uses[index]
        moves_path = (
            not use.read.isdisjoint(self.sys_names)
            and not isinstance(self.body[index], _DEFINITIONS)
            and any(
                (type(node) is nodes.Attribute and node.name == "path")
                or (type(node) is nodes.Name and self.sys_names.get(node.id) == "path")
                for node in self.body[index].walk()
            )
        )
        return moves_path or any(node.name == "*" for node in use.imports)

    def _find_mutated_imports(self) -> set[str]:
        """The names that belong to another module and are stored into, as in `config.size = 3`."""
        return {
            name
            for use in self.uses.values()
            for name in use.changed
            if all(isinstance(self.body[index], nodes.Import) for index in self.definers.get(name, ()))
        }

    def _find_reachable_data(self, index: int) -> set[str]:
        statement, use = self.body[index], self.uses[index]
        if isinstance(statement, _DEFINITIONS) and not statement.decorators:
            return use.read & self.changing
        reached = set(use.read)
        if not isinstance(statement, _DEFINITIONS):
            reached |= self._get_free_names(index)
        pending = list(reached)
        for name in pending:
            for definer in self.definers.get(name, ()):
                if isinstance(self.body[definer], _DEFINITIONS):
                    more = (self.uses[definer].read | self._get_free_names(definer)) - reached
                    reached |= more
                    pending += more
        return reached & self.data

    def _get_free_names(self, index: int) -> set[str]:
        if index not in self.free:
            self.free[index] = _find_free_names(self.uses[index].functions)
        return self.free[index]


def slice_module(tree: nodes.Module) -> SlicePlan:
    return tree.source.get_or_compute("outline", lambda: _Slicer(tree).outline())
