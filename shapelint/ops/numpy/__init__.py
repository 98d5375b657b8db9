"""Shape functions for NumPy."""
