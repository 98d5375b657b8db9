"""`numpy.loadtxt` and `numpy.genfromtxt`. NumPy parses a sample, and the remaining rows are only counted."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from shapelint.datafiles.delimited import Dialect, TextTable, normalize_rows
from shapelint.datafiles.streams import BoundedFile, DataFileError
from shapelint.ir.data import TableInfo


def read_loadtxt(file: BoundedFile, **options: Any) -> TableInfo:
    return _read_table(file, partial(np.loadtxt, quotechar=options.get("quotechar")), **options)


def read_genfromtxt(file: BoundedFile, **options: Any) -> TableInfo:
    return _read_table(file, np.genfromtxt, **options)


def _read_table(
    file: BoundedFile,
    parse: Callable[..., Any],
    encoding: str = "utf-8",
    skipped_lines: int = 0,
    is_numeric: bool = True,
    delimiter: str | None = None,
    comments: str | tuple[str, ...] | None = "#",
    quotechar: str | None = None,
    usecols: int | tuple[int, ...] | None = None,
    max_rows: int | None = None,
    skip_footer: int = 0,
) -> TableInfo:
    """Return the shape for `ndmin=2`. The other parameters have the meanings that NumPy gives them."""
    dialect = Dialect(delimiter, (comments,) if isinstance(comments, str) else comments or (), quotechar)
    table = TextTable(file, encoding, dialect)
    table.skip_lines(skipped_lines)
    sample = table.read_sample()
    remaining_rows, last_row = 0, ""
    for chunk in table.read_chunks():
        if rows := normalize_rows(chunk, dialect):
            remaining_rows += rows.count("\n")
            last_row = rows[rows.rfind("\n", 0, -1) + 1 :]
        if max_rows is not None and remaining_rows > max_rows:
            break
    if last_row and quotechar is None:  # parsing it detects a truncated file
        sample, remaining_rows = sample + last_row, remaining_rows - 1
    options = {"skip_footer": skip_footer} if skip_footer else {"max_rows": max_rows}
    try:
        row_count, column_count = parse(
            io.StringIO(sample),
            dtype=float if is_numeric else object,
            delimiter=delimiter,
            comments=comments,
            usecols=usecols,
            ndmin=2,
            **options,
        ).shape
    except ValueError:
        raise DataFileError("has rows that NumPy cannot parse with these arguments") from None
    if not row_count:
        raise DataFileError("has no data rows")
    row_count += remaining_rows
    return TableInfo(row_count if max_rows is None else min(row_count, max_rows), column_count)
