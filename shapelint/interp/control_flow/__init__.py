"""Branches, loops, conditions and the statements that direct control."""
