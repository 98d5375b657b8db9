"""Entry points: a file run as a script, and synthetic calls of the code that it does not call."""
