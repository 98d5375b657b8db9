"""Finds the project file that an import names."""

import os
from collections.abc import Callable
from functools import lru_cache

from shapelint.interp.interpreter import Interpreter
from shapelint.ir import nodes
from shapelint.values.objects import Module

# Always ours, even when their own sources are being checked.
MODELLED = frozenset(["numpy", "math", "os", "sys", "copy", "random", "collections", "functools", "typing"])
# Every file's analysis asks about the same few paths.
_join: Callable[[str, str], str] = lru_cache(maxsize=4096)(os.path.join)
_get_parent: Callable[[str], str] = lru_cache(maxsize=1024)(os.path.dirname)


def _list_search_directories(vm: Interpreter, importer: Module) -> list[str]:
    root = vm.loader.root
    directories = [
        *vm.state.search_path,
        *_list_ancestor_directories(vm, vm.main),
        *_list_ancestor_directories(vm, importer),
    ]
    return list(dict.fromkeys([*directories, *vm.loader.import_roots, root, _join(root, "src")]))


def _list_ancestor_directories(vm: Interpreter, module: Module) -> list[str]:
    """Return the directory of `module` and its ancestors in the project, where a script could be run."""
    root, directories = vm.loader.root, [module.directory]
    for directory in directories:
        parent = _get_parent(directory)
        in_package = vm.loader.is_file(_join(directory, "__init__.py"))
        if parent != directory and (in_package or (directory != root and directory.startswith(root))):
            directories.append(parent)
    return directories


def _find_module_at(vm: Interpreter, base: str) -> Module | None:
    """Return the package or module at `base`, a path without its suffix."""
    for path, is_package in ((_join(base, "__init__.py"), True), (base + ".py", False), (base, True)):
        if path in vm.state.modules:
            return vm.state.modules[path]
        if vm.loader.is_file(path) if path != base else vm.loader.is_dir(path):
            directory = base if is_package else _get_parent(base)
            module = vm.state.modules[path] = Module(None if path == base else path, directory, is_package)
            return module
    return None


def find_submodule(vm: Interpreter, module: Module | None, parts: list[str]) -> Module | None:
    for part in parts:
        module = _find_module_at(vm, _join(module.directory, part)) if module and module.is_package else None
    return module


def find_module(vm: Interpreter, importer: Module, node: nodes.Import) -> tuple[Module, Module] | None:
    """Return the top-level package and the module that `node` names, if they are in the project."""
    parts = node.module.split(".") if node.module else []
    if node.level:
        directory = importer.directory
        for _ in range(node.level - 1):
            directory = _get_parent(directory)
        top_packages = (
            [_find_module_at(vm, directory)]
            if not parts
            else [_find_module_at(vm, _join(directory, parts[0]))]
        )
    elif parts[0] in MODELLED:
        return None
    else:
        key = (importer.directory, parts[0], len(vm.state.search_path))
        if key not in vm.state.import_candidates:
            top_packages = [
                _find_module_at(vm, _join(directory, parts[0]))
                for directory in _list_search_directories(vm, importer)
            ]
            # A namespace package is the last resort.
            vm.state.import_candidates[key] = sorted(
                top_packages, key=lambda top_package: top_package is None or top_package.path is None
            )
        top_packages = vm.state.import_candidates[key]
    for top_package in top_packages:
        found = find_submodule(vm, top_package, parts[1:])
        if not (top_package and found) or (found.path == importer.path and not node.level):
            continue
        if found.path or not node.name or find_submodule(vm, found, [node.name]):
            return top_package, found
    return None
