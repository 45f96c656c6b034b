"""Read CSV, TSV and xlsx tables as people and spreadsheets save them, and write TSV."""

import csv
import io
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from keenear.core.errors import KeenearError

MAX_TABLE_BYTES = 500_000_000
_MAX_TITLE_ROWS = 30
_MAX_UNPACKING = 30  # Real workbooks unpack to about ten times their size.

Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True, slots=True)
class TableRow:
    """Trimmed cells by lower-case column name. `line` counts from 1, as an editor does."""

    line: int
    cells: dict[str, str]


def read_table(
    data: bytes, name: str, is_header: Callable[[list[str]], bool], expected: str
) -> Iterator[TableRow]:
    """Yield the rows under the first line whose lower-case cells satisfy `is_header`.

    Title rows above it and empty rows are passed over. `name` names the file in errors and
    `expected` describes the header, as in "the columns path and text".
    """
    readings = _sheets(data, name) if data.startswith(b"PK\x03\x04") else _separated(data, name)
    for lines in readings:
        for _, cells in islice(lines, _MAX_TITLE_ROWS):
            header = [cell.lower() for cell in cells]
            if is_header(header):
                return _rows(header, lines, name)
    raise KeenearError(f"{name} needs a header row with {expected}.")


def write_tsv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table that `read_table` gives back unchanged."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(rows)


def _rows(header: list[str], lines: Lines, name: str) -> Iterator[TableRow]:
    while not header[-1]:
        header.pop()
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise KeenearError(f"{name} has two columns named {repeated[0]}; rename one.")
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise KeenearError(
                f"{name}, line {line}: more cells than the header's {len(header)}; "
                "put quotes around text that holds the separator."
            )
        if any(cells) and [cell.lower() for cell in cells[: len(header)]] != header:
            cells += [""] * (len(header) - len(cells))
            yield TableRow(line, {k: v for k, v in zip(header, cells, strict=False) if k})


def _separated(data: bytes, name: str) -> Iterator[Lines]:
    """One reading for each separator; the header tells which is right."""
    from bs4.dammit import UnicodeDammit

    # Polish Excel saves CSV in Windows-1250, and marks its UTF-8 and UTF-16 with a BOM.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1250"]).unicode_markup or ""
    for separator in "\t;,|":
        yield _tabbed(text) if separator == "\t" else _quoted(text, separator, name)


def _tabbed(text: str) -> Lines:
    """A row is a line. A quote is literal, as corpora write it, unless it wraps a whole cell."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        cells = line.rstrip("\n").split("\t")
        yield number, [_clean(_unquote(cell) if '"' in cell else cell) for cell in cells]


def _unquote(cell: str) -> str:
    inner = cell[1:-1]
    wrapped = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if wrapped else cell


def _quoted(text: str, separator: str, name: str) -> Lines:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # An unclosed quote would silently swallow the rows after it.
            if reader.line_num > start and any(separator in c for c in cells if "\n" in c):
                raise KeenearError(f"{name}, line {start}: a quote is opened and not closed.")
            yield start, [_clean(cell) for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise KeenearError(f"{name}, line {start}: this is not a table ({error}).") from error


def _sheets(data: bytes, name: str) -> Iterator[Lines]:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > min(MAX_TABLE_BYTES, _MAX_UNPACKING * len(data) + 10**7):
            raise KeenearError(f"{name} unpacks to {unpacked // 10**6} MB; save it as CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, OSError, SyntaxError) as error:
        raise KeenearError(
            f"{name} is not a readable xlsx file; save it as xlsx or CSV."
        ) from error
    for sheet in book.worksheets:
        rows = sheet.iter_rows(values_only=True)
        yield ((line, [_cell_text(value) for value in row]) for line, row in enumerate(rows, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    return "" if value is None else _clean(str(value))


def _clean(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff")


def composed(text: str) -> str:
    """Text with each accented letter as one character (NFC), however it was typed."""
    return unicodedata.normalize("NFC", text)
