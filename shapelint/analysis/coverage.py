"""Collects the coverage of one file's entry points, and of the code that none of them reached."""

from collections.abc import Iterator, Set

from shapelint.findings.coverage import CoverageGroup, Origin, Status, UnverifiedOperation
from shapelint.findings.model import get_location
from shapelint.interp.externals import resolve_external
from shapelint.interp.result import InterpretationResult
from shapelint.ir import nodes
from shapelint.ir.statements import get_nested_statements, walk_statements
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.values.objects import External

NOT_REACHED = "no analyzed path reaches it"
_BOUND_UNKNOWN = "it fixes a size or rank that was unknown, so it could not fail"
_ARRAY_METHODS = frozenset(["dot", "reshape", "transpose", "swapaxes", "squeeze", "flatten", "ravel"])


class CoverageCollector:
    def __init__(self) -> None:
        self._groups: dict[tuple[str, Origin], CoverageGroup] = {}

    def add_result(self, result: InterpretationResult) -> None:
        origin = Origin.SYNTHETIC_CALL if result.is_synthetic else Origin.REAL_CALL
        for site in result.scalar_operations:
            self._get_group(site, origin).scalar.append(_pack_span(site))
        for site in result.checked - result.unchecked - result.assumed:
            self._get_group(site, origin).verified.append(_pack_span(site))
        for site in result.assumed - result.unchecked:
            self._add_unverified(site, origin, "assumed", _BOUND_UNKNOWN)
        for site in result.unchecked:
            reason = result.unchecked_reasons.get(site, "the shape of an operand is unknown")
            self._add_unverified(site, origin, "unchecked", reason)

    def add_unreached(self, tree: nodes.Module, executed: Set[nodes.Node]) -> None:
        """Add the array operations in those statements of `tree` that are not in `executed`."""
        statements = list(walk_statements(tree.body))
        libraries = dict(_resolve_imports(statements))
        if not libraries and not self._groups:
            return
        for statement in statements:
            pending = [] if statement in executed else _get_expressions(statement)
            for node in pending:
                if type(node) is not nodes.Name and type(node) is not nodes.Const:
                    pending += node.children()
                    if _is_array_operation(node, libraries):
                        self._add_unverified(node, Origin.NOT_REACHED, "unchecked", NOT_REACHED)

    def add_unchecked(self, site: nodes.Node, reason: str) -> None:
        """Add a definition whose synthetic calls were not completed."""
        self._add_unverified(site, Origin.SYNTHETIC_CALL, "unchecked", reason)

    def get_groups(self) -> tuple[CoverageGroup, ...]:
        return tuple(
            CoverageGroup(path, origin, sorted(set(verified)), sorted(set(scalar)), sorted(set(unverified)))
            for _, (path, origin, verified, scalar, unverified) in sorted(self._groups.items())
        )

    def _get_group(self, site: nodes.Node, origin: Origin) -> CoverageGroup:
        key = site.source.path, origin
        if key not in self._groups:
            self._groups[key] = CoverageGroup(*key, [], [], [])
        return self._groups[key]

    def _add_unverified(self, site: nodes.Node, origin: Origin, status: Status, reason: str) -> None:
        operation = UnverifiedOperation(get_location(site), status, reason)
        self._get_group(site, origin).unverified.append((_pack_span(site), operation))


def _pack_span(node: nodes.Node) -> int:
    return node.start << 24 | node.end


def _get_expressions(statement: nodes.Node) -> list[nodes.Node]:
    """Return a simple statement itself, and the header of a compound one."""
    nested = set(get_nested_statements(statement))
    return [node for node in statement.children() if node not in nested] if nested else [statement]


def _resolve_imports(statements: list[nodes.Node]) -> Iterator[tuple[str, str]]:
    """Yield each name that is bound to an array library or one of its members, with its dotted name."""
    for node in statements:
        if type(node) is nodes.Import and not node.level:
            module = node.module if node.alias or node.name else node.bound_name
            value = resolve_external(f"{module}.{node.name}" if node.name else module)
            if isinstance(value, External) and value.name.startswith(("numpy", "jax", "einops")):
                yield node.bound_name, value.name


def _is_array_operation(node: nodes.Node, libraries: dict[str, str]) -> bool:
    if type(node) is nodes.BinOp:
        return node.op == "@"
    if type(node) is not nodes.Call:
        return False
    callee, suffix = node.func, ""
    while isinstance(callee, nodes.Attribute):
        suffix = f".{callee.name}{suffix}"
        callee = callee.value
    if type(callee) is nodes.Name and callee.id in libraries:
        name = libraries[callee.id] + suffix
        return name in SHAPE_FUNCTIONS or not name.startswith("numpy")
    return suffix.rpartition(".")[2] in _ARRAY_METHODS
