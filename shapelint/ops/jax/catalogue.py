"""Importing this module registers every shape function of `jax`."""

from shapelint.ops.jax import batching, lax, nn, random

__all__ = ["batching", "lax", "nn", "random"]
