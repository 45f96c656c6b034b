"""Read CSV, TSV and xlsx tables as people and spreadsheets save them, and write TSV."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from keenear.core.errors import KeenearError

MAX_TABLE_BYTES = 500_000_000
_MAX_TITLE_ROWS = 30
# A line, in which only a quoted cell with no tab inside may hold a line break.
_TABBED_CELL = r'(?:"(?:[^"\t]|"")*+"(?![^\t\n])|[^\t\n]*)'
_TABBED_ROW = re.compile(rf"{_TABBED_CELL}(?:\t{_TABBED_CELL})*+\n?")

Lines = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True, slots=True)
class TableRow:
    """Trimmed cells by lower-case column name. `line` counts from 1, as an editor does."""

    line: int
    cells: dict[str, str]


def read_table(
    data: bytes,
    name: str,
    is_header: Callable[[list[str]], bool],
    expected: str,
    *,
    repeats_allowed: bool = False,
    polish: bool = True,
) -> Iterator[TableRow]:
    """Yield the rows under the first line whose lower-case cells satisfy `is_header`.

    Title rows above it and empty rows are passed over. `name` names the file in errors and
    `expected` describes the header, as in "the columns path and text". With `repeats_allowed`,
    the first such sheet and the first column of a name are read. `polish` is as for `decoded`.
    """
    workbook = data.startswith(b"PK\x03\x04")
    readings = _sheets(data, name) if workbook else _separated(decoded(data, name, polish), name)
    tables = _headed(readings, is_header)
    header, lines = next(tables, ([], iter(())))
    if not header:
        raise KeenearError(f"{name} needs a header row with {expected}.")
    if not repeats_allowed:
        if repeated := [column for column in header if column and header.count(column) > 1]:
            raise KeenearError(f"{name} has two columns named {repeated[0]}; rename one.")
        if workbook and next(tables, None):
            raise KeenearError(f"{name} has two sheets with {expected}; join them, or hide one.")
    # In a workbook a cell beyond the header is a remark, not a sign of shifted columns.
    return _rows(header, ((n, row[: len(header)]) for n, row in lines) if workbook else lines, name)


def decoded(data: bytes, name: str, polish: bool = True) -> str:
    """Only Polish text has a known code page. In any other, one byte could be ê or ę."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return ""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1250"])
    if not (polish or (text.original_encoding or "").startswith("utf")):
        raise KeenearError(
            f"{name} is not in Unicode, so its letters could be misread; save it as UTF-8."
        )
    return text.unicode_markup or ""


def write_tsv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table that `read_table` gives back unchanged."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(rows)


def _headed(
    readings: Iterable[Lines], is_header: Callable[[list[str]], bool]
) -> Iterator[tuple[list[str], Lines]]:
    """The header of each reading that has one, and the lines under it."""
    for lines in readings:
        for _, cells in islice(lines, _MAX_TITLE_ROWS):
            if is_header(header := [cell.lower() for cell in cells]):
                while not header[-1]:
                    header.pop()
                yield header, lines
                break


def _rows(header: list[str], lines: Lines, name: str) -> Iterator[TableRow]:
    columns = {column: header.index(column) for column in header if column}
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise KeenearError(
                f"{name}, line {line}: more cells than the header's {len(header)}; "
                "put quotes around text that holds the separator."
            )
        if any(cells) and [cell.lower() for cell in cells[: len(header)]] != header:
            cells += [""] * (len(header) - len(cells))
            yield TableRow(line, {column: cells[index] for column, index in columns.items()})


def _separated(text: str, name: str) -> Iterator[Lines]:
    """One reading for each separator; the header tells which is right."""
    for separator in "\t;,|":
        yield _tabbed(text) if separator == "\t" else _quoted(text, separator, name)


def _tabbed(text: str) -> Lines:
    """A quote is literal, as corpora write it, unless it wraps a whole cell."""
    number = 1
    for row in _TABBED_ROW.finditer(text.replace("\r\n", "\n").replace("\r", "\n")):
        cells = row[0].removesuffix("\n").split("\t")
        yield number, [_clean(_unquote(cell) if '"' in cell else cell) for cell in cells]
        number += row[0].count("\n")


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
    from keenear.core.workbooks import visible_sheets  # openpyxl is slow to import.

    for rows in visible_sheets(data, name, MAX_TABLE_BYTES):
        yield enumerate(([_clean(cell) for cell in row] for row in rows), 1)


def _clean(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff")


def composed(text: str) -> str:
    """Text with each accented letter as one character (NFC), however it was typed."""
    return unicodedata.normalize("NFC", text)
