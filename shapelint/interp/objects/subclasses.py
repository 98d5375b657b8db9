"""The subclasses of a class. Modules run lazily, so a registry of them is complete only once it is forced."""

from shapelint.interp.imports.modules import get_global_value
from shapelint.interp.interpreter import Interpreter
from shapelint.interp.protocols import get_attribute
from shapelint.ir import nodes
from shapelint.limits import LIMITS
from shapelint.values.heap import Value
from shapelint.values.objects import Class, Imported, Module

_ARE_CLASSES_DEFINED = "shapelint.are_classes_defined"


def define_imported_classes(vm: Interpreter) -> None:
    """Run every import and class definition that the main module reaches, as CPython has done by now."""
    if vm.context.in_import_or_decorator or _ARE_CLASSES_DEFINED in vm.state.library_variables:
        return
    vm.heap.write(vm.state.library_variables, _ARE_CLASSES_DEFINED, True)
    site, visited = vm.site, set[Module]()
    while pending := [module for module in vm.state.modules.values() if module not in visited]:
        visited.update(pending)
        for module in pending:
            if module.path is not None and len(vm.state.modules) <= LIMITS.max_forced_modules:
                _define_classes(vm, module, module.path)
    vm.site = site


def _define_classes(vm: Interpreter, module: Module, path: str) -> None:
    get_attribute(vm, module, "__name__")  # creates the module's scope
    for name, value in list(module.scope.items()):
        if len(vm.state.modules) > LIMITS.max_forced_modules:
            return
        if type(value) is not Imported:
            continue
        indices = module.waiting[str(name)].statements if name in module.waiting else []
        if not indices or any(
            isinstance(vm.loader.load(path).body[i], (nodes.Import, nodes.ClassDef)) for i in indices
        ):
            get_global_value(vm, module.scope, str(name))


def get_subclasses(vm: Interpreter, cls: Class) -> list[Value]:
    """Return the direct subclasses of `cls` that are defined at the top level of a module."""
    define_imported_classes(vm)
    classes = {
        value.allocation_id: value
        for module in vm.state.modules.values()
        for value in module.scope.values()
        if isinstance(value, Class) and any(base is cls for base in value.bases)
    }
    return [classes[key] for key in sorted(classes)]
