"""Symbolic sizes: normal form, facts, three-valued comparison and display."""
