"""Shape functions for pandas."""
