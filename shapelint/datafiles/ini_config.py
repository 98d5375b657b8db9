"""INI files, as `configparser` reads them."""

import configparser
import io
from typing import Any

from shapelint.datafiles.streams import MAX_CONFIG_BYTES, BoundedFile
from shapelint.datafiles.summary import Summarizer
from shapelint.ir.data import Content


def read_ini(file: BoundedFile, encoding: str = "utf-8", **parser_options: Any) -> Content:
    """Return a dict of sections, each with the defaults merged in.

    A value that may be interpolated is unknown, since interpolation can expand it exponentially.
    """
    parser = configparser.RawConfigParser(**parser_options)
    parser.read_file(io.StringIO(file.read_text(MAX_CONFIG_BYTES, encoding), newline=None))
    sections = {
        name: {key: object() if {"%", "$"} & set(value or "") else value for key, value in section.items()}
        for name, section in parser.items()
    }
    return Summarizer().summarize(sections)
