"""The rows that `csv.reader` and `csv.DictReader` yield."""

import csv
import io
from itertools import chain

from shapelint.datafiles.delimited import Dialect, TextTable, count_fields, normalize_rows
from shapelint.datafiles.streams import BoundedFile
from shapelint.ir.data import TableInfo


def read_rows(
    file: BoundedFile,
    encoding: str = "utf-8",
    skipped_lines: int = 0,
    delimiter: str = ",",
    quotechar: str = '"',
    skipinitialspace: bool = False,
    is_dict_reader: bool = False,
) -> TableInfo:
    """`labels` is the first row, which is counted. Only `csv.reader` yields a row for an empty line."""
    dialect = Dialect(delimiter, (), quotechar, blank_characters="" if is_dict_reader else None)
    table = TextTable(file, encoding, dialect)
    table.skip_lines(skipped_lines)
    sample = table.read_sample()
    reader = csv.reader(
        io.StringIO(sample), delimiter=delimiter, quotechar=quotechar, skipinitialspace=skipinitialspace
    )
    first_row = next(reader, [])
    is_rectangular = set(count_fields(sample, dialect)) == {len(first_row)}
    row_count = 0
    for chunk in chain([sample], table.read_chunks()):
        rows = normalize_rows(chunk, dialect)
        chunk_row_count = rows.count("\n")
        is_rectangular &= rows.count(delimiter) == chunk_row_count * (len(first_row) - 1)
        is_rectangular &= len(first_row) > 1 or "\n\n" not in "\n" + rows  # an empty line has no field
        row_count += chunk_row_count
    labels = tuple(first_row) if is_dict_reader else None
    return TableInfo(row_count, len(first_row) if is_rectangular else None, labels)
