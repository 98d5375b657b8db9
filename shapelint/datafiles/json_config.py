"""JSON files."""

import json

from shapelint.datafiles.streams import BoundedFile
from shapelint.datafiles.summary import Summarizer
from shapelint.ir.data import Content
from shapelint.limits import LIMITS


def read_json(file: BoundedFile, encoding: str = "utf-8") -> Content:
    return Summarizer().summarize(json.loads(file.read_text(LIMITS.max_json_bytes, encoding)))
