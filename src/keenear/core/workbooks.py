"""The cells of an xlsx workbook as text, as its user sees them."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import openpyxl

from keenear.core.errors import KeenearError

_MAX_UNPACKING = 30  # Real workbooks unpack to about ten times their size.
# Scripts write formulas without results. A spreadsheet marks an empty result as "str".
_BARE_FORMULA = re.compile(rb'(?<!"str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def visible_sheets(data: bytes, name: str, max_bytes: int) -> Iterator[Iterator[list[str]]]:
    """Each sheet's rows. A formula gives its saved result or, lacking one, its own text."""
    with _errors(name):
        archive = zipfile.ZipFile(io.BytesIO(data))
        unpacked = sum(part.file_size for part in archive.infolist())
        if unpacked > min(max_bytes, _MAX_UNPACKING * len(data) + 10**7):
            raise KeenearError(f"{name} unpacks to {unpacked // 10**6} MB; save it as CSV.")
        parts = (part for part in archive.namelist() if part.startswith("xl/worksheets/"))
        bare = any(_BARE_FORMULA.search(archive.read(part)) for part in parts)
        sheets = _open(data, results=True)
        written = _open(data, results=False) if bare else [None] * len(sheets)
    return (_rows(*pair, name) for pair in zip(sheets, written, strict=True))


def _open(data: bytes, *, results: bool) -> list[Any]:
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)
    sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    return sheets


def _rows(sheet: Any, written: Any, name: str) -> Iterator[list[str]]:
    with _errors(name):
        formulas = written and written.iter_rows(values_only=True)
        for row in sheet.iter_rows(values_only=True):
            pairs = zip(row, next(formulas) if formulas else row, strict=True)
            yield [_text(formula if value is None else value) for value, formula in pairs]


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, OSError, SyntaxError) as error:
        raise KeenearError(f"{name} is not a readable xlsx file; save it again.") from error


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat()
    return "" if value is None else str(value)
