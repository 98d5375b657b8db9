"""Importing this module registers every shape function of `pandas`."""

from shapelint.ops.pandas import frames, tables

__all__ = ["frames", "tables"]
