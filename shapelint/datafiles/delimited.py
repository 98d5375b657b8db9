"""Splits delimited text into a sample and a remainder, and counts rows without parsing their fields."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.datafiles.streams import MIB, BoundedFile, DataFileError
from shapelint.limits import LIMITS

SAMPLE_CHARACTERS = 128 * 1024  # the first chunk, which readers parse in full, is at least this long
SAMPLE_LINES = 16  # and has at least this many lines
CHUNK_CHARACTERS = 64 * 1024  # small enough to stay in the CPU cache
_MAX_LINE_CHARACTERS = LIMITS.max_buffered_bytes // 4


class Dialect(NamedTuple):
    delimiter: str | None  # None is any run of whitespace
    comments: tuple[str, ...] = ()
    quotechar: str | None = None
    blank_characters: str | None = " \t"  # a line that has only these is not a row; with None, every line is


class TextTable:
    """A text stream, which is consumed in the order `skip_lines`, `read_sample`, `read_chunks`."""

    def __init__(self, file: BoundedFile, encoding: str, dialect: Dialect) -> None:
        self._text = io.TextIOWrapper(file, encoding)  # type: ignore[type-var]
        self._dialect = dialect

    def skip_lines(self, line_count: int) -> None:
        for _ in range(line_count):
            line = self._read_line()
            if not line:
                break
            if self._has_open_quote(line):
                raise DataFileError("has an unbalanced quote in a skipped line")

    def read_sample(self) -> str:
        sample = self._text.read(SAMPLE_CHARACTERS)
        for _ in range(SAMPLE_LINES - sample.count("\n")):
            sample += self._read_line()
        return self._complete_chunk(sample)

    def read_chunks(self) -> Iterator[str]:
        """Yield the rest of the text, in pieces that end with a newline outside any quoted field."""
        while chunk := self._text.read(CHUNK_CHARACTERS):
            yield self._complete_chunk(chunk)

    def _read_line(self) -> str:
        line = self._text.readline(_MAX_LINE_CHARACTERS)
        _check_row_length(len(line))
        return line

    def _has_open_quote(self, text: str) -> bool:
        quote = self._dialect.quotechar
        return quote is not None and quote in text and text.count(quote) % 2 == 1

    def _complete_chunk(self, chunk: str) -> str:
        chunk += self._read_line()
        is_open, continuation = self._has_open_quote(chunk), io.StringIO()
        while is_open:
            line = self._read_line()
            if not line:
                raise DataFileError("has an unbalanced quote")
            continuation.write(line)
            _check_row_length(continuation.tell())
            is_open = not self._has_open_quote(line)
        chunk += continuation.getvalue()
        return chunk if not chunk or chunk.endswith("\n") else chunk + "\n"


def _check_row_length(character_count: int) -> None:
    if character_count >= _MAX_LINE_CHARACTERS:
        raise DataFileError(f"has a row longer than the limit of {_MAX_LINE_CHARACTERS // MIB} MiB")


def normalize_rows(chunk: str, dialect: Dialect) -> str:
    """Return `chunk` with one line per row, and with each quoted field reduced to its quote character."""
    quote = dialect.quotechar
    text = "\n" + chunk
    if quote is not None and quote in text:
        text = quote.join(text.split(quote)[::2])
        separators = re.escape(quote + (dialect.delimiter or " \t"))
        if re.search(f"{re.escape(quote)}(?<![\n{separators}].)", text):
            raise DataFileError("has a quote inside an unquoted field")
    for comment in dialect.comments:
        if comment in text:
            text = re.sub(f"{re.escape(comment)}.*", "", text)
    if dialect.blank_characters is None:
        return text[1:]
    blank = re.escape(dialect.blank_characters.replace(dialect.delimiter or "\n", ""))
    return re.sub(f"\n[{blank}]*(?=\n)" if blank else "\n(?=\n)", "", text)[1:]


def count_rows(chunk: str, dialect: Dialect) -> int:
    return normalize_rows(chunk, dialect).count("\n")


def count_fields(chunk: str, dialect: Dialect) -> list[int]:
    """Return the number of fields in each row of `chunk`."""
    return [len(row.split(dialect.delimiter)) for row in normalize_rows(chunk, dialect).split("\n")[:-1]]
