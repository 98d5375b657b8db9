"""Functions, classes, instances and their attributes."""
