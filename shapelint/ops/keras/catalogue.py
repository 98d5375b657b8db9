"""Importing this module registers every shape function of `keras`."""

from shapelint.ops.keras import datasets

__all__ = ["datasets"]
