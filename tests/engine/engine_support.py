"""Runs the analysis on programs that are held in memory."""

from pathlib import PurePosixPath
from textwrap import dedent

from shapelint.analysis.entry import analyze_file
from shapelint.analysis.merge import merge_results
from shapelint.ir.data import Unreadable
from shapelint.syntax.parse import parse

ROOT = "/project"


class MemoryLoader:
    root, import_roots = ROOT, ()

    def __init__(self, files, checks_imported_modules=False):
        self.checks_imported_modules = checks_imported_modules
        self.files = {f"{ROOT}/{name}": text for name, text in files.items()}
        self.trees = {}

    def is_file(self, path):
        return path in self.files

    def is_dir(self, path):
        return any(PurePosixPath(path) in PurePosixPath(name).parents for name in self.files)

    def load(self, path):
        if path not in self.trees:
            self.trees[path] = parse(path, self.files[path].encode())
        return self.trees[path]

    def read_data(self, path, request):
        return Unreadable("is missing", is_missing=True)


def analyze_program(files, checks_imported_modules=False, **options):
    """`files` is one program's text, or texts by their paths."""
    loader = MemoryLoader(
        {"main.py": dedent(files)} if isinstance(files, str) else files, checks_imported_modules
    )
    return merge_results(analyze_file(path, loader, **options) for path in loader.files)
