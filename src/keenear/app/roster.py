"""A school's list of children, from CSV or xlsx. Only the columns named here are kept."""

import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import islice

from keenear.app.births import birth_months
from keenear.app.names import folded, tidy
from keenear.app.records import Child
from keenear.app.refusal import RefusalError
from keenear.core.errors import KeenearError
from keenear.core.tables import TableRow, read_table

MAX_ROSTER_BYTES = 5_000_000
MAX_ROSTER_ROWS = 5_000

# Whole headings, folded, with a space for any punctuation.
_OF_CHILD = "( (dziecka|ucznia|wychowanka))?"
_HEADINGS = {
    "guardian": r"((imie i nazwisko|nazwisko i imie) )?"
    r"(rodzic|opiekun|parent|guardian)(a|e|s|owie)?( (opiekuna?|prawny|prawnego|guardian|name|1))*",
    "name": rf"(imi(e|ona)( i)? nazwisko|nazwisko( i)? imi(e|ona)( imiona)?){_OF_CHILD}"
    r"|dziecko|uczen|wychowanek|pseudonim|((child|pupil|student)( s)? |full ?)?name"
    r"|child|pupil|student|nickname",
    "first": rf"(pierwsze )?imi(e|ona)( imiona| pierwsze| 1)?{_OF_CHILD}|(first|given) ?name",
    "last": rf"nazwisko{_OF_CHILD}|(last|family|sur) ?name",
    "born": rf"((data|miesiac|miesiac i rok|rok i miesiac) ?ur(odz|odzenia|odzin)?{_OF_CHILD}"
    r"|data i miejsce ur(odzenia)?|urodzon[yae]( a)?|ur|born|dob|birthday|date of birth"
    r"|birth ?(date|month))( [drmy]+)*",
    "pesel": rf"((nr|numer) )?pesel{_OF_CHILD}",
    "group": r"(nazwa )?(grup[ay]|oddzialu?|klas[ay])( (przedszkolna|oddzial|klasa))?|group|class",
}
_EMPTY = {"", "-", "–", "—", "?", "brak", "b/d", "n/a", "na", "#n/a", "null"}
# A label may have a count, a name or a date beside it, but Suma and Data are surnames too.
_LABEL = re.compile(
    r"(razem|ogolem|lacznie|liczba|podpis)\b|wychowawc|sporzadz|(suma?|total|data( wydruku)?|.*:)$"
)
_REMARK = re.compile(r"(suma?|total|grupa|oddzial|klasa)\b|#|.*:")


@dataclass(frozen=True)
class Roster:
    """`skipped_lines` held no child: totals, signatures and the like."""

    children: list[Child]
    skipped_lines: list[int]
    several_sheets: bool


def read_roster(data: bytes, name: str, group: str, today: date) -> Roster:
    """`group` is for the rows that name none. One bad row refuses the whole file."""
    lines, skipped = {}, []
    for row in _table(data, name):
        cells: dict[str, str] = {}
        for heading, cell in row.cells.items():
            if folded(cell) not in _EMPTY:
                cells.setdefault(_meaning(heading), cell)
        parts = [cells.get("first", cells.get("name", "")), cells.get("last", "")]
        child = tidy(" ".join(parts))
        born = cells.get("born") or cells.get("pesel")
        if _holds_no_child(row, folded(child), born):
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


def _holds_no_child(row: TableRow, name: str, born: str | None) -> bool:
    filled = [folded(cell) for cell in row.cells.values() if cell]
    if not any(map(str.isalnum, "".join(filled))):  # A rule, a fence or an ornament.
        return True
    if not born:
        return not name or bool(_LABEL.match(name) or _REMARK.match(name))
    # Official forms number their columns in the row under the header.
    numbering = all(re.fullmatch(r"\d\d?\.?", cell) for cell in filled)
    return numbering or bool(_LABEL.match(name or filled[0]))


def _table(data: bytes, name: str) -> list[TableRow]:
    try:
        table = read_table(
            data, name, _is_header, "a name and a date of birth", repeats_allowed=True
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


def _is_header(headings: list[str]) -> bool:
    meanings = Counter(map(_meaning, headings))
    names, births = (
        max(meanings[key] for key in keys)
        for keys in (("name", "first", "last"), ("born", "pesel"))
    )
    if min(names, births) > 1:
        raise RefusalError("roster_side_by_side")
    return bool(names and births)


@lru_cache(maxsize=256)
def _meaning(heading: str) -> str:
    words = " ".join(re.findall(r"[a-z0-9]+", folded(heading[:100])))
    return next((key for key, known in _HEADINGS.items() if re.fullmatch(known, words)), "")
