"""Verifies inferred shapes against real NumPy. It shares no shape logic with the engine."""
