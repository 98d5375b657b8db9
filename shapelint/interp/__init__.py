"""Follows a program as CPython would, with arrays replaced by their shapes."""
