"""The cached result of one entry's analysis, and its JSON form."""

import json
from typing import NamedTuple

import msgspec

from shapelint.findings.model import Label
from shapelint.findings.results import FileResult
from shapelint.project.disk import Dependencies


class Record(NamedTuple):
    result: FileResult
    reads: Dependencies
    directives: list[Label]  # the `# shapelint:` comments of the entry and of each file with a finding


# The text is written by `json`, since msgspec rejects the surrogates in a file name that is not UTF-8.
def encode_record(record: Record) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode()


def decode_record(data: bytes) -> Record:
    return msgspec.convert(json.loads(data), Record)
