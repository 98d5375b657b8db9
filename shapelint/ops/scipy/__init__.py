"""Shape functions for SciPy."""
