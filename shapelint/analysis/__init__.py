"""Analyses one file as an entry point, and merges the results of many."""
