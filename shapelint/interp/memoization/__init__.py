"""Skips a call whose arguments and reachable state repeat those of an earlier call."""
