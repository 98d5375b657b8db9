"""One rule a file, with its text and examples; blame and fixes."""
