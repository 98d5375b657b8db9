"""TOML files."""

import tomllib

from shapelint.datafiles.streams import MAX_CONFIG_BYTES, BoundedFile
from shapelint.datafiles.summary import Summarizer
from shapelint.ir.data import Content


def read_toml(file: BoundedFile, encoding: str = "utf-8") -> Content:
    return Summarizer().summarize(tomllib.loads(file.read_text(MAX_CONFIG_BYTES, encoding)))
