"""Importing this module registers every shape function of `scipy`."""

from shapelint.ops.scipy import linalg, signal, special, stats

__all__ = ["linalg", "signal", "special", "stats"]
