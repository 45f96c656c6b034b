"""A school's list of children, from CSV or xlsx. Only the columns named here are kept."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import date
from itertools import islice

from keenear.app.births import birth_months
from keenear.app.headings import is_header, meanings
from keenear.app.names import folded, tidy
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.core.errors import KeenearError
from keenear.core.tables import TableRow, read_table

MAX_ROSTER_BYTES = 5_000_000
MAX_ROSTER_ROWS = 5_000

_EMPTY = {"", "-", "–", "—", "?", "brak", "b/d", "n/a", "na", "#n/a", "null"}
# A label may have a count, a name or a date beside it, but Suma and Data are surnames too.
_LABEL = re.compile(
    r"(razem|ogolem|lacznie|liczba|podpis)\b|wychowawc|sporzadz|(suma?|total|data( wydruku)?|.*:)$"
)
_REMARK = re.compile(
    r"(suma?|total|grupa|oddzial|klasa|stan na|rok szkolny|mgr|dyrektor|logopeda)\b|#|.*:"
)


@dataclass(frozen=True)
class Roster:
    """`skipped_lines` held no child: totals, signatures and the like."""

    children: list[Child]
    skipped_lines: list[int]
    several_sheets: bool


def read_roster(data: bytes, name: str, group: str, today: date) -> Roster:
    """`group` is for the rows that name none. One bad row refuses the whole file."""
    lines, skipped = {}, []
    table = _table(data, name)
    captions = _captions(table)
    columns = meanings(list(table[0].cells)) if table else {}
    for row in table:
        cells: dict[str, str] = {}
        for heading, meaning in columns.items():
            if folded(row.cells[heading]) not in _EMPTY:
                cells.setdefault(meaning, row.cells[heading])
        parts = [cells.get("first", cells.get("name", "")), cells.get("last", "")]
        child = tidy(" ".join(parts))
        born = cells.get("born") or cells.get("pesel")
        if row.line in captions or _holds_no_child(row, folded(child), born):
            skipped.append(row.line)
        elif not child:
            raise RefusalError("row_without_name", line=row.line)
        else:
            lines[row.line] = child, born, cells
    if not lines:
        raise RefusalError("roster_empty")
    months = birth_months({line: born for line, (_, born, _) in lines.items() if born}, today)
    children = []
    # "Motylki" and "MOTYLKI" are one group, under its first spelling.
    spellings: dict[str, str] = {}
    groups = _groups([cells.get("group") for _, _, cells in lines.values()], group)
    for (line, (child, _, cells)), typed in zip(lines.items(), map(tidy, groups), strict=True):
        own_group = spellings.setdefault(typed.casefold().rstrip("."), typed)
        children.append(Child(child, months.get(line), own_group, tidy(cells.get("guardian", ""))))
    return Roster(children, skipped, _count_sheets(data) > 1)


def _groups(cells: list[str | None], otherwise: str) -> list[str]:
    """Where no group is named twice, its cell was merged over the rows below."""
    named = [cell for cell in cells if cell]
    merged = len(set(named)) == len(named)
    groups = [otherwise]
    for cell in cells:
        groups.append(cell or (groups[-1] if merged else otherwise))
    return groups[1:]


def _captions(table: list[TableRow]) -> set[int]:
    """The lines of lone cells between two blocks of rows, such as the next group's name."""
    lines = {row.line for row in table}
    if all(line + 1 not in lines for line in lines):  # The whole list is double-spaced.
        return set()
    lone = (row.line for row in table[1:-1] if sum(map(bool, row.cells.values())) == 1)
    return {line for line in lone if not {line - 1, line + 1} & lines}


def _holds_no_child(row: TableRow, name: str, born: str | None) -> bool:
    filled = [folded(cell) for cell in row.cells.values() if cell]
    if not any(map(str.isalnum, "".join(filled))):  # A rule, a fence or an ornament.
        return True
    if not born:
        label = filled[0] if name[:1].isdigit() else name  # A total may stand under the names.
        return not name or bool(_LABEL.match(label) or _REMARK.match(name))
    # Official forms number their columns in the row under the header.
    numbering = all(re.fullmatch(r"\d\d?\.?", cell) for cell in filled)
    return numbering or bool(_LABEL.match(name or filled[0]))


def _table(data: bytes, name: str) -> list[TableRow]:
    try:
        table = read_table(
            data, name, is_header, "a name and a date of birth", repeats_allowed=True
        )
        rows = list(islice(table, MAX_ROSTER_ROWS + 1))
    except RefusalError:
        raise
    except KeenearError as error:
        raise RefusalError("roster_unreadable", detail=str(error)) from error
    if len(rows) > MAX_ROSTER_ROWS:
        raise RefusalError("roster_too_long", limit=MAX_ROSTER_ROWS)
    return rows


def _count_sheets(data: bytes) -> int:
    if not zipfile.is_zipfile(file := io.BytesIO(data)):
        return 1
    return sum(name.startswith("xl/worksheets/sheet") for name in zipfile.ZipFile(file).namelist())
