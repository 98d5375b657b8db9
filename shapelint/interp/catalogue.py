"""Importing this module registers every node handler, value protocol and library model."""

from shapelint.interp import dialects, expressions, files, ipython_statements, shape_calls, stdlib
from shapelint.interp.containers import items, iterables
from shapelint.interp.control_flow import statements
from shapelint.interp.imports import modules
from shapelint.interp.objects import calls, classes

__all__ = [
    "calls",
    "classes",
    "dialects",
    "expressions",
    "files",
    "ipython_statements",
    "items",
    "iterables",
    "modules",
    "shape_calls",
    "statements",
    "stdlib",
]
