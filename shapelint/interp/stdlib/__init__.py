"""Models of Python's own functions and methods. Importing a family registers it."""

from shapelint.interp.stdlib import (
    arrays,
    dicts,
    iteration,
    lists,
    numbers,
    objects,
    paths,
    records,
    strings,
    system,
)

__all__ = [
    "arrays",
    "dicts",
    "iteration",
    "lists",
    "numbers",
    "objects",
    "paths",
    "records",
    "strings",
    "system",
]
