import json
from dataclasses import fields

from shapelint.ir import nodes as ir
from shapelint.ir.source import Source


def notebook(*cells, **metadata):
    """A cell that starts with "md:" is Markdown."""
    listed = [
        {"cell_type": "markdown" if c.startswith("md:") else "code", "source": c.splitlines(True)}
        for c in cells
    ]
    return json.dumps({"cells": listed, "metadata": metadata, "nbformat": 4}, indent=1).encode()


def dump(value):
    if isinstance(value, ir.Node):
        return type(value).__name__, *(dump(getattr(value, f.name)) for f in fields(value)[1:])
    if isinstance(value, list):
        return [dump(item) for item in value]
    return type(value), hex(value) if isinstance(value, int) else repr(value)


def spanning(kind, text, *rest):
    """A node that is the whole of its own source."""
    return kind(Source("a.py", text), 0, len(text), *rest)
