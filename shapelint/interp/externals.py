"""Resolves dotted names from outside the project, and loads each library's models on first use."""

import math
from functools import lru_cache
from importlib import import_module

from shapelint.ops.catalogue import register_library
from shapelint.values.heap import Value
from shapelint.values.objects import External

_LAX_OPERATORS = frozendict(
    add="add", sub="subtract", mul="multiply", div="divide", neg="negative", max="maximum", min="minimum"
)
# Modules and functions with the same shape semantics as another. The first match applies.
ALIASES = frozendict(
    {"numpy.bfloat16": "numpy.float16"}
    | {f"jax.lax.{name}": f"numpy.{target}" for name, target in _LAX_OPERATORS.items()}
    | dict.fromkeys(("cupy", "autograd.numpy", "numpy.core", "jax.numpy"), "numpy")
    | dict.fromkeys(("array_api_compat.numpy", "array_api_strict"), "numpy")
    | {"jax.scipy": "scipy", "tensorflow.keras": "keras"}
)
# The module of `interp.dialects` that models each library.
_DIALECTS = frozendict(
    {
        "array_api_compat": "array_api",
        "cupy": "array_api",
        "einops": "einops",
        "jax": "jax",
        "matplotlib.pyplot": "matplotlib",
        "optax": "jax",
        "scipy.optimize": "scipy_optimize",
        "sklearn": "estimators",
    }
)
CONSTANTS: dict[str, Value] = {
    "numpy.newaxis": None,
    "typing.TYPE_CHECKING": False,
    **{
        f"{module_name}.{name}": getattr(math, name)
        for module_name in ("numpy", "math")
        for name in ("pi", "e", "inf", "nan")
    },
    "os.sep": "/",
    "os.path.sep": "/",
    "os.pardir": "..",
}


def _is_within(name: str, module_name: str) -> bool:
    return name == module_name or name.startswith(f"{module_name}.")


@lru_cache(maxsize=4096)
def resolve_external(name: str) -> Value:
    """Return the value of the dotted `name`, and register the models of its library."""
    for library, dialect in _DIALECTS.items():
        if _is_within(name, library):
            import_module(f"shapelint.interp.dialects.{dialect}")
    for alias, target in ALIASES.items():
        if _is_within(name, alias):
            return resolve_external(target + name.removeprefix(alias))
    register_library(name)
    return CONSTANTS[name] if name in CONSTANTS else External(name)
