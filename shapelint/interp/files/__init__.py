"""Models of the functions that read and write data files. Importing a module registers its models."""

from shapelint.interp.files import arrays, binary, config, frames, handles, ini, pickles, plain_text, tables

__all__ = ["arrays", "binary", "config", "frames", "handles", "ini", "pickles", "plain_text", "tables"]
