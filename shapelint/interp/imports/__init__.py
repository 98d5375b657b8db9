"""Module search, and lazy execution of imported modules."""
