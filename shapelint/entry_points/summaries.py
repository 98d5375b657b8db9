"""Summarizes a function or class from its IR, to decide whether interpreting it can find anything."""

from collections.abc import Iterable
from typing import NamedTuple

from shapelint.interp.imports.modules import get_global_value
from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.values.objects import External

type Definition = nodes.FunctionDef | nodes.ClassDef

# The members of `ndarray` that give an unknown operand a rank or a size.
_SHAPE_MEMBERS = frozenset(["T", "dot", "shape", "reshape", "transpose"])
_ARRAY_LIBRARIES = frozenset(["numpy", "cupy", "jax", "autograd", "einops", "pylab"])
_LEAVES = frozenset([nodes.Name, nodes.Const])


class Summary(NamedTuple):
    called_names: frozenset[str]  # of functions and methods, without the definition's own
    has_array_operation: bool
    unpacks_shape: bool = False  # of a function: it assigns `.shape` to several names


class Summarizer(dict[Definition, Summary]):
    """Maps each definition of the main module to its summary, which is computed on first use."""

    def __init__(self, vm: Interpreter, tree: nodes.Module) -> None:
        self._vm = vm
        self._library_names: set[str] = set()
        self._add_imports(tree.body)

    def __missing__(self, definition: Definition) -> Summary:
        if isinstance(definition, nodes.ClassDef):
            methods = [node for node in definition.body if isinstance(node, nodes.FunctionDef)]
            parts = [self[method] for method in methods]
            parts.append(self._summarize([node for node in definition.body if node not in methods]))
        else:
            parts = [self._summarize(list(definition.body))]
        called_names = frozenset().union(*(part.called_names for part in parts)) - {definition.name}
        has_array_operation = any(part.has_array_operation for part in parts)
        self[definition] = Summary(called_names, has_array_operation, parts[-1].unpacks_shape)
        return self[definition]

    def _add_imports(self, statements: Iterable[nodes.Node]) -> None:
        for node in statements:
            if isinstance(node, nodes.Import) and node.module.partition(".")[0] in _ARRAY_LIBRARIES:
                self._library_names.add(node.bound_name)

    def _summarize(self, pending: list[nodes.Node]) -> Summary:
        called_names: set[str] = set()
        callees: list[nodes.Node] = []
        has_array_operation = unpacks_shape = False
        for node in pending:
            if type(node) in _LEAVES:
                continue
            if type(node) is nodes.Attribute:
                has_array_operation = has_array_operation or node.name in _SHAPE_MEMBERS
                pending.append(node.value)
                continue
            if type(node) is nodes.Call:
                callees.append(node.func)
                called_names.add(get_last_name(node.func))
            elif type(node) is nodes.BinOp or type(node) is nodes.AugAssign:
                has_array_operation = has_array_operation or node.op == "@"
            elif type(node) is nodes.Assign and type(node.value) is nodes.Attribute:
                unpacks_shape |= node.value.name == "shape" and type(node.targets[0]) is nodes.Display
            elif type(node) is nodes.Import:
                self._add_imports([node])
            pending += node.children()
        return Summary(
            frozenset(called_names),
            has_array_operation or any(map(self._is_array_function, callees)),
            unpacks_shape,
        )

    def _is_array_function(self, callee: nodes.Node) -> bool:
        name, root = get_last_name(callee), callee
        while isinstance(root, nodes.Attribute):
            root = root.value
        if not isinstance(root, nodes.Name):
            return False
        if root.id in self._library_names:
            return True
        if f"numpy.{name}" not in SHAPE_FUNCTIONS and f"numpy.random.{name}" not in SHAPE_FUNCTIONS:
            return False
        # The project may re-export NumPy. Resolving a name can load a module, so this test comes last.
        main = self._vm.main
        value = get_global_value(self._vm, main.scope, root.id)
        if isinstance(value, External):
            return value.name.partition(".")[0] in _ARRAY_LIBRARIES
        return root is callee and not _ARRAY_LIBRARIES.isdisjoint(main.starred)


def get_last_name(callee: nodes.Node) -> str:
    return callee.name if type(callee) is nodes.Attribute else callee.id if type(callee) is nodes.Name else ""


def find_array_code(definitions: Iterable[Definition], summaries: Summarizer) -> set[Definition]:
    """Return the definitions that have an array operation, or that transitively call one that does."""
    remaining = set(definitions)
    found: set[Definition] = set()
    added = {node for node in remaining if summaries[node].has_array_operation}
    while added:
        found |= added
        remaining -= added
        names = {node.name for node in added}
        added = {node for node in remaining if summaries[node].called_names & names}
    return found
