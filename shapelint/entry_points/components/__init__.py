"""Checks layers, losses, estimators and autograd operations alone, on sizes that are all different."""
