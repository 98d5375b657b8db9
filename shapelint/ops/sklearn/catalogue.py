"""Importing this module registers every shape function of `sklearn`."""

from shapelint.ops.sklearn import datasets, generators, preprocessing, sampling

__all__ = ["datasets", "generators", "preprocessing", "sampling"]
