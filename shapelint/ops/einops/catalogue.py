"""Importing this module registers every shape function of `einops`."""

from shapelint.ops.einops import packing, transforms

__all__ = ["packing", "transforms"]
