"""Shapes and values from data, weight and config files, read without running or unpickling anything."""
