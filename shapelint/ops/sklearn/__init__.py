"""Shape functions for scikit-learn."""
