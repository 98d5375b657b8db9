"""Shape functions of Keras."""
