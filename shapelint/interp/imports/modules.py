"""Imports between the project's files. Each part of a module runs only once something in it is used."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from shapelint.interp.budget import OutOfBudgetError
from shapelint.interp.externals import CONSTANTS, resolve_external
from shapelint.interp.imports.search import find_module, find_submodule
from shapelint.interp.imports.slicing import DECLARATIONS, imports_tensor_library, slice_module
from shapelint.interp.interpreter import STATEMENTS, Interpreter, PathEndedError, register_handler
from shapelint.interp.protocols import GET_ATTRIBUTE, SET_ATTRIBUTE, get_attribute
from shapelint.ir import nodes
from shapelint.ir.loader import UnreadableError
from shapelint.ir.statements import is_main_guard
from shapelint.limits import LIMITS
from shapelint.ops.catalogue import SHAPE_FUNCTIONS
from shapelint.values.arrays import Unknown
from shapelint.values.containers import List
from shapelint.values.heap import ABSENT, Value
from shapelint.values.objects import Class, External, Function, Imported, Module, ModuleSlice, Scope
from shapelint.values.type_guards import is_tuple_of

_DEFINITION_TYPES = (Function, Class, Module, External, Imported)
_NOT_RUN = Imported(lambda: ABSENT)  # in a module's scope: the part that binds the name has yet to run


@register_handler(STATEMENTS, nodes.Import)
def _run_import(vm: Interpreter, node: nodes.Import) -> bool:
    scope = vm.context.frame.scope
    importer = scope.module
    if not node.module.startswith("numpy"):
        vm.events.record_may_raise()
    vm.record_import(node.module)
    importer.uses_tensors = importer.uses_tensors or imports_tensor_library(node)
    if node.name == "*":
        _import_all(vm, scope, node)
        return True
    # Inside a branch the name is about to be joined, for which its value is needed.
    value = (
        _fetch_import(vm, importer, node)
        if vm.context.unknown_branch_depth
        else Imported(partial(_fetch_import, vm, importer, node))
    )
    vm.heap.write(scope, node.bound_name, value)
    return True


def _fetch_import(vm: Interpreter, importer: Module, node: nodes.Import) -> Value:
    found = find_module(vm, importer, node)
    if found is None:
        if node.level:
            return Unknown(node, "its module is not in the project")
        vm.record_import(node.module)
        library = resolve_external(node.module if node.alias or node.name else node.bound_name)
        return get_attribute(vm, library, node.name) if node.name else library
    return get_module_attribute(vm, found[1], node.name) if node.name else found[bool(node.alias)]


def _import_all(vm: Interpreter, scope: Scope, node: nodes.Import) -> None:
    found = find_module(vm, scope.module, node)
    if found is None:
        library = resolve_external(node.module)
        scope.module.starred.append(library.name if isinstance(library, External) else node.module)
        return
    source = _start_module(vm, found[1])
    # An `__all__` that is computed from the module's data would run all of that.
    part = source.waiting.get("__all__")
    listed = None if part and len(part.names) > 1 else get_global_value(vm, source.scope, "__all__")
    members = listed.content.members if isinstance(listed, List) else listed
    names = [name for name in source.scope if isinstance(name, str) and not name.startswith("_")]
    if is_tuple_of(members, str):
        names = [name for name in members if name in source.scope]
    else:
        scope.module.starred += source.starred
    for name in names:
        value = source.scope[name]
        if value is _NOT_RUN:
            value = Imported(partial(get_global_value, vm, source.scope, name))
        vm.heap.write(scope, name, value)


def find_starred_name(module: Module, name: str) -> Value:
    """Return the value that a `from library import *` in `module` gives `name`, or ABSENT."""
    for library in reversed(module.starred):
        if library == "pylab" and name in ("np", "numpy"):
            return External("numpy")
        for prefix in ("numpy", "numpy.random") if library == "pylab" else (library,):
            dotted = f"{prefix}.{name}"
            if prefix == "numpy" and name in ("max", "min", "round", "abs"):
                return Unknown(reason="NumPy's versions differ on whether `import *` replaces it")
            if dotted in SHAPE_FUNCTIONS or dotted in CONSTANTS or dotted in ("numpy.random", "numpy.linalg"):
                return resolve_external(dotted)
            if (prefix == "math" and hasattr(math, name)) or dotted in (
                "numpy.shape",
                "numpy.ndim",
                "numpy.size",
            ):
                return External(dotted)
    return ABSENT


def resolve_import(vm: Interpreter, scope: Scope, name: str, pending: Imported) -> Value:
    if pending is _NOT_RUN:
        _run_slice(vm, scope.module, scope.module.waiting[name])
        return get_global_value(vm, scope, name)
    if pending.value is ABSENT:
        if pending.fetching:
            return ABSENT
        pending.fetching = True
        try:
            pending.value = pending.fetch()
        finally:
            pending.fetching = False
    if scope.get(name) is pending and pending.value is not ABSENT:
        scope[name] = pending.value  # the same value by another route, so there is nothing to undo
    return pending.value


def get_global_value(vm: Interpreter, scope: Scope, name: str) -> Value:
    """Return the value of `name` in the module scope `scope`, or ABSENT."""
    value = scope.get(name, ABSENT)
    return resolve_import(vm, scope, name, value) if type(value) is Imported else value


@GET_ATTRIBUTE.register(Module)
def get_module_attribute(vm: Interpreter, module: Module, name: str) -> Value:
    value = get_global_value(vm, _start_module(vm, module).scope, name)
    if value is ABSENT:
        value = find_submodule(vm, module, [name]) or find_starred_name(module, name)
    return Unknown(vm.site, f"`{name}` was not found in its module") if value is ABSENT else value


@SET_ATTRIBUTE.register(Module)
def _set_module_attribute(vm: Interpreter, module: Module, name: str, value: Value) -> None:
    prepare_global_write(vm, module, name)
    vm.heap.write(module.scope, name, value)


def prepare_global_write(vm: Interpreter, module: Module, name: str) -> None:
    """A global is about to be set from outside. What has been imported so far saw the value that it had."""
    _start_module(vm, module)
    for own in list(vm.main.scope):
        value = get_global_value(vm, vm.main.scope, str(own))
        if isinstance(value, Module):
            _start_module(vm, value)
    for other in list(vm.state.modules.values()):
        if other.waiting and other.path and name in _get_identifiers(vm.loader.load(other.path)):
            for own in other.waiting:
                get_global_value(vm, other.scope, own)


def _get_identifiers(tree: nodes.Module) -> set[str | None]:
    """Return every variable, attribute and imported name that occurs in `tree`."""

    def find_identifiers() -> set[str | None]:
        named = (
            node for node in tree.walk() if isinstance(node, (nodes.Name, nodes.Attribute, nodes.Import))
        )
        return {node.id if isinstance(node, nodes.Name) else node.name for node in named}

    return tree.source.get_or_compute("identifiers", find_identifiers)


def _start_module(vm: Interpreter, module: Module) -> Module:
    if module.started or module.path is None:
        return module
    module.started = True
    try:
        tree = vm.loader.load(module.path)
    except UnreadableError:
        return module
    # A new scope is younger than any open branch, so the end of that branch leaves it alone.
    scope = module.scope = Scope(None, module)
    scope.update({"__name__": "imported", "__file__": module.path})
    plan = slice_module(tree)
    module.uses_tensors = plan.uses_tensors
    if plan.prelude:
        with vm.enter_import(scope):
            run_top_level(vm, tree.body[: plan.prelude], LIMITS.import_steps)
    module.waiting, module.covered = plan.parts, {n: scope[n] for n in scope.keys() & plan.parts.keys()}
    scope.update(dict.fromkeys(plan.parts, _NOT_RUN))
    for part in [plan.all_but_definitions] if vm.loader.checks_imported_modules else plan.at_once:
        if not part.names or scope.get(part.names[0]) is _NOT_RUN:
            _run_slice(vm, module, part)
    return module


def _run_slice(vm: Interpreter, module: Module, part: ModuleSlice) -> None:
    assert module.path is not None
    body, scope, trail = vm.loader.load(module.path).body, module.scope, vm.heap.trail
    if len(part.statements) == 1 and isinstance(only := body[part.statements[0]], nodes.Import):
        scope[only.bound_name] = Imported(
            partial(_fetch_import, vm, module, only)
        )  # the commonest part by far
        return
    for name in part.names:
        scope.pop(name, None)
    scope.update({name: module.covered[name] for name in part.names if name in module.covered})
    start = len(trail)
    with vm.enter_import(scope):
        run_top_level(vm, [body[index] for index in part.statements], LIMITS.import_steps, part.names)
    # What it bound outlasts any branch that is open.
    trail[start:] = [entry for entry in trail[start:] if entry[0] is not scope]


def run_top_level(
    vm: Interpreter, statements: Sequence[nodes.Node], steps: int, names: Iterable[object] | None = None
) -> None:
    """Run `statements`. One that exceeds the budget invalidates the globals `names`, by default all."""
    vm.start_budget(steps)
    scope = vm.context.frame.scope
    exhaustion_count = 0
    for statement in _flatten_main_guard(statements) if scope is vm.main.scope else statements:
        if exhaustion_count >= LIMITS.max_budget_exhaustions and not isinstance(statement, DECLARATIONS):
            continue
        try:
            vm.run((statement,))
        except PathEndedError:
            continue
        except OutOfBudgetError, RecursionError:
            exhaustion_count += 1
            vm.events.record_budget_exhaustion(statement)
            for name in (
                (scope if names is None else names)
                if exhaustion_count <= LIMITS.max_budget_exhaustions
                else ()
            ):
                if name in scope and not isinstance(scope[name], _DEFINITION_TYPES):
                    scope[name] = Unknown(statement, "the analysis ran out of budget")
            vm.start_budget(max(LIMITS.import_steps, vm.budget.step_limit - vm.budget.steps))


def _flatten_main_guard(script: Sequence[nodes.Node]) -> Iterator[nodes.Node]:
    """Yield the statements of `script`, with the body of its `__main__` guard in place of the guard."""
    for statement in script:
        if isinstance(statement, nodes.If) and is_main_guard(statement.test):
            yield from statement.body
        else:
            yield statement
