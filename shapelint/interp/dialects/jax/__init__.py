"""Importing this package registers the models of JAX's transformations, control flow and pytrees."""

import shapelint.ops.jax.catalogue  # noqa: F401
from shapelint.interp.dialects.jax import control_flow, indexed_updates, pytrees, transforms

__all__ = ["control_flow", "indexed_updates", "pytrees", "transforms"]
