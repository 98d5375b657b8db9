"""Analyzes one cell, starting from the values that are alive in the kernel."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from shapelint.analysis.stack import run_on_deep_stack
from shapelint.findings.results import Report
from shapelint.interp.interpreter import STATEMENTS, Interpreter, register_handler
from shapelint.ipython.live_objects import ObjectConverter
from shapelint.ipython.sources import CellTrees
from shapelint.ir import nodes
from shapelint.project.cache import NoCache
from shapelint.project.config import Configuration
from shapelint.project.discovery import discover_entries
from shapelint.project.disk import Disk
from shapelint.project.result import analyze_project
from shapelint.project.runner import Runner
from shapelint.project.sources import Sources

LOGGER = logging.getLogger("shapelint")

# IPython reports syntax errors itself, and a comment may apply only when a later cell calls its function.
_OMITTED_RULES = ("unreadable-file", "unused-ignore")


class CellResult(NamedTuple):
    report: Report
    sources: Sources


@dataclass(slots=True, eq=False, repr=False)
class _RestoreNamespace(nodes.Node):
    """The first statement of a checked cell. It defines the kernel's variables that the cell mentions."""

    create_converter: Callable[[Interpreter], ObjectConverter]
    mentions: dict[str, nodes.Node]  # the first occurrence of each name, where its sizes are reported


@register_handler(STATEMENTS, _RestoreNamespace)
def _restore_namespace(vm: Interpreter, node: _RestoreNamespace) -> bool:
    converter = node.create_converter(vm)
    for name, mention in node.mentions.items():
        vm.site = mention
        converter.restore_globals([name])
    return True


def check_cell(name: str, text: str, namespace: dict[str, Any], trees: CellTrees) -> CellResult:
    """Analyze the cell `text`, which is about to run in `namespace`. Raises UnreadableError or UsageError."""
    tree = run_on_deep_stack(lambda: trees.parse_cell(name, text))
    path = tree.source.path
    prelude = _RestoreNamespace(
        tree.source, 0, 0, lambda vm: ObjectConverter(vm, namespace, trees), _find_mentions(tree)
    )
    config = Configuration()
    disk = Disk({path: tree.source.text.encode()})
    with trees.override_cell(replace(tree, body=[prelude, *tree.body])):
        result = analyze_project(
            discover_entries([path], config),
            config,
            Runner(NoCache(), jobs=1, trees=trees),
            disk,
            shapes=True,
        )
        texts = {cell_path: cell.source.text.encode() for cell_path, cell in trees.cells.items()}
    for failure in result.failures:
        LOGGER.debug("internal error in %s:\n%s", name, failure.detail)
    findings = [finding for finding in result.report.findings if finding.rule not in _OMITTED_RULES]
    return CellResult(result.report._replace(findings=findings), Sources(Disk(texts)))


def _find_mentions(tree: nodes.Module) -> dict[str, nodes.Node]:
    """Return the first occurrence of each variable in `tree`. A string counts, as in `"X" in globals()`."""
    mentions: dict[str, nodes.Node] = {}
    for node in sorted(tree.walk(), key=lambda node: node.start):
        if isinstance(node, nodes.Name):
            mentions.setdefault(node.id, node)
        elif isinstance(node, nodes.Const) and isinstance(node.value, str):
            mentions.setdefault(node.value, node)
    return mentions
