"""Interprets the statements that only IPython source has."""

import os
from collections.abc import Mapping

from shapelint.interp.call_context import Frame
from shapelint.interp.file_system import change_directory, resolve_path
from shapelint.interp.interpreter import STATEMENTS, Interpreter, PathEndedError, register_handler
from shapelint.interp.invalidation import invalidate_reachable
from shapelint.ir.ipython_nodes import ChangeDirectory, LocalBlock, RaisingCell, RunFile, UnknownCode
from shapelint.ir.loader import UnreadableError
from shapelint.ir.nodes import Module as ModuleNode
from shapelint.ir.nodes import Node
from shapelint.values.arrays import Unknown
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Function, Imported, Module, Scope

_DEFINITIONS = (Function, Class, Module, External, Imported)


@register_handler(STATEMENTS, LocalBlock)
def _run_local_block(vm: Interpreter, node: LocalBlock) -> bool:
    outer = vm.context.frame.scope
    with vm.context.enter_frame(Frame(Scope(outer, outer.module))):
        return vm.run(node.body)


@register_handler(STATEMENTS, RaisingCell)
def _run_raising_cell(vm: Interpreter, node: RaisingCell) -> bool:
    scope = vm.context.frame.scope
    before = dict(scope)
    with vm.context.suppress_errors():
        if not _run_until_error(vm, node.body):
            return True
    # The statement that raises was not found, so each assignment may or may not have happened.
    rebound = [name for name in _list_data_names(scope, unchanged=before) if name in before]
    _assign_unknown(vm, node, rebound, "a cell that raises an exception may assign it")
    return True


@register_handler(STATEMENTS, UnknownCode)
def _run_unknown_code(vm: Interpreter, node: UnknownCode) -> bool:
    scope = vm.context.frame.scope
    vm.site = node
    invalidate_reachable(vm, [scope[name] for name in node.used_names if name in scope])
    names = _list_data_names(scope) if "*" in node.bound_names else node.bound_names
    _assign_unknown(vm, node, names, "a cell or magic that is not analyzed may assign it")
    if node.syntax_error:
        vm.events.record_unchecked(node, "the cell does not parse")
    return True


@register_handler(STATEMENTS, ChangeDirectory)
def _change_directory(vm: Interpreter, node: ChangeDirectory) -> bool:
    change_directory(vm, node.path)
    return True


@register_handler(STATEMENTS, RunFile)
def _run_file(vm: Interpreter, node: RunFile) -> bool:
    scope = vm.context.frame.scope
    tree = _load_file(vm, node)
    if tree is None:
        _assign_unknown(
            vm, node, _list_data_names(scope), "`%run` of a file that is not analyzed may assign it"
        )
        return True
    path = tree.source.path
    file_scope = scope if node.shares_namespace else Module(path, os.path.dirname(path), False).scope
    if file_scope is not scope:
        file_scope.update({"__name__": "__main__" if node.is_main else "imported", "__file__": path})
    before = dict(scope)
    with vm.context.enter_frame(Frame(file_scope)):
        _run_until_error(vm, tree.body)
    for name, value in list(file_scope.items()):
        if name not in ("__name__", "__file__"):
            vm.heap.write(scope, name, value)
    scope.module.starred += [name for name in file_scope.module.starred if name not in scope.module.starred]
    if node.has_arguments:
        _assign_unknown(
            vm, node, _list_data_names(scope, unchanged=before), "it may depend on `%run` arguments"
        )
    return True


def _load_file(vm: Interpreter, node: RunFile) -> ModuleNode | None:
    """Return the tree of the file that `node` runs, or None if it is missing or unreadable."""
    for candidate in (*resolve_path(vm, node.path), *resolve_path(vm, f"{node.path}.py")):
        if vm.loader.is_file(candidate):
            try:
                return vm.loader.load(candidate)
            except UnreadableError:
                break
    return None


def _run_until_error(vm: Interpreter, body: list[Node]) -> bool:
    """Return whether `body` ran to its end. The state at an error is kept, as in IPython."""
    try:
        return vm.run(body)
    except PathEndedError:
        return False


def _list_data_names(scope: Scope, unchanged: Mapping[object, Value] = frozendict()) -> list[str]:
    """Return the variables that hold neither a definition, an import, nor their value in `unchanged`."""
    return [
        name
        for name, value in scope.items()
        if isinstance(name, str)
        and name != "__name__"
        and value is not unchanged.get(name, ABSENT)
        and not isinstance(value, _DEFINITIONS)
    ]


def _assign_unknown(vm: Interpreter, node: Node, names: list[str], reason: str) -> None:
    for name in names:
        vm.heap.write(vm.context.frame.scope, name, Unknown(node, reason, name=name))
