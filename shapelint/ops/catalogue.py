"""The tables of shape functions. NumPy's are registered on import, and other libraries' on first use."""

from importlib import import_module

import shapelint.ops.numpy.catalogue  # noqa: F401
from shapelint.ops.registry import ATTRIBUTES, SHAPE_FUNCTIONS

__all__ = ["ATTRIBUTES", "LIBRARIES", "SHAPE_FUNCTIONS", "register_library"]

LIBRARIES = frozenset(
    ["einops", "jax", "keras", "pandas", "scipy", "sklearn"]
)  # each has a subpackage of that name


def register_library(module_name: str) -> None:
    """Register the shape functions of the library that `module_name`, a dotted name, belongs to."""
    if (package := module_name.partition(".")[0]) in LIBRARIES:
        import_module(f"shapelint.ops.{package}.catalogue")
