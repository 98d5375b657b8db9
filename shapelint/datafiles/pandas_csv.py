"""The shape and column labels of the frame that `pandas.read_csv` returns. pandas itself is not imported."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

from shapelint.datafiles.delimited import Dialect, TextTable, count_fields, count_rows
from shapelint.datafiles.streams import BoundedFile, DataFileError
from shapelint.ir.data import TableInfo

type Label = str | int

_AMBIGUOUS_COLUMNS = "has rows whose lengths do not match its header"


def read_frame(
    file: BoundedFile,
    encoding: str = "utf-8",
    skipped_lines: int = 0,
    delimiter: str | None = ",",
    quotechar: str = '"',
    comment: str | None = None,
    skipinitialspace: bool = False,
    header: int | None = 0,
    names: tuple[Label, ...] | None = None,
    usecols: tuple[Label, ...] | None = None,
    index_col: Label | tuple[Label, ...] | None = None,
    nrows: int | None = None,
) -> TableInfo:
    """A `delimiter` of None is any run of whitespace. The other parameters are those of `read_csv`."""
    dialect = Dialect(delimiter, (comment,) if comment else (), quotechar)
    table = TextTable(file, encoding, dialect)
    table.skip_lines(skipped_lines)
    sample = table.read_sample().removeprefix("\ufeff")
    if comment and re.search(rf"^[ \t]+{re.escape(comment)}", sample, re.MULTILINE):
        raise DataFileError("has an indented comment, which pandas may count as a row")
    field_counts = count_fields(sample, dialect)
    header_rows = 0 if header is None else header + 1
    if len(field_counts) <= header_rows:
        raise DataFileError("has no data rows")

    row_count = len(field_counts) - header_rows
    for chunk in table.read_chunks():
        if nrows is not None and row_count >= nrows:
            break
        row_count += count_rows(chunk, dialect)

    data_width = field_counts[header_rows]
    labels: list[Label] = list(range(data_width))
    if header is not None:
        labels = _parse_header(sample, dialect, header, skipinitialspace, field_counts[header])
    width = max(data_width, len(labels), len(names or ()))
    if max(field_counts[header_rows:]) > width:
        raise DataFileError(_AMBIGUOUS_COLUMNS)
    if names is not None:
        if len(names) != len(labels) and (header is not None or usecols is not None):
            raise DataFileError("has a different number of columns than `names`")
        labels = list(names)
    # pandas makes an index of surplus leading fields, which changes what positions refer to.
    if data_width > len(labels) and (
        usecols is not None or (index_col is not None and index_col is not False)
    ):
        raise DataFileError(_AMBIGUOUS_COLUMNS)

    if usecols is not None:
        labels = [labels[index] for index in sorted(_find_columns(labels, usecols))]
    if index_col is not None and index_col is not False:
        index_columns = _find_columns(labels, index_col if isinstance(index_col, tuple) else (index_col,))
        labels = [label for index, label in enumerate(labels) if index not in index_columns]
    return TableInfo(row_count if nrows is None else min(row_count, nrows), len(labels), tuple(labels))


def _parse_header(
    sample: str, dialect: Dialect, row_index: int, skipinitialspace: bool, field_count: int
) -> list[Label]:
    lines = (
        line.partition(dialect.comments[0])[0] if dialect.comments else line for line in io.StringIO(sample)
    )
    nonblank_lines = (
        line for line in lines if count_rows(line.rstrip("\n") + "\n", dialect._replace(quotechar=None))
    )
    if dialect.delimiter is None:
        nonblank_lines = (" ".join(line.split()) for line in nonblank_lines)
    rows = csv.reader(
        nonblank_lines,
        delimiter=dialect.delimiter or " ",
        quotechar=dialect.quotechar,
        skipinitialspace=skipinitialspace,
    )
    fields = next(islice(rows, row_index, None))
    if len(fields) != field_count:
        raise DataFileError(_AMBIGUOUS_COLUMNS)
    return _deduplicate_names([field or f"Unnamed: {index}" for index, field in enumerate(fields)])


def _deduplicate_names(names: list[str]) -> list[Label]:
    """Rename repeated `names` as pandas does: a, a.1, a.2."""
    original_names, counts = set(names), dict[str, int]()
    labels: list[Label] = []
    for name in names:
        count = counts.get(name, 0)
        while count and f"{name}.{count}" in original_names:
            count += 1
        counts[name] = count + 1
        labels.append(f"{name}.{count}" if count else name)
    return labels


def _find_columns(labels: Sequence[Label], selectors: Sequence[Label]) -> set[int]:
    """Return the index of each of `selectors`: an int is a position and a string is a label."""
    try:
        return {range(len(labels))[s] if isinstance(s, int) else labels.index(s) for s in selectors}
    except IndexError, ValueError:
        raise DataFileError("lacks a column that `usecols` or `index_col` names") from None
