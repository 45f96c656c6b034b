"""Birth months from the many ways in which a roster spells a date."""

import re
from collections import defaultdict
from datetime import date, timedelta

from keenear.app.names import folded
from keenear.app.refusal import RefusalError

MAX_AGE_YEARS = 20
_MONTH_NAMES = (
    "sty jan", "lut feb", "mar", "kwi apr", "maj may", "cze jun",
    "lip jul", "sie aug", "wrz sep", "paz oct", "lis nov", "gru dec",
)  # fmt: skip
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_MONTHS = {
    name: number
    for number, (names, roman) in enumerate(zip(_MONTH_NAMES, _ROMAN, strict=True), 1)
    for name in (*names.split(), roman)
}
_TIME = re.compile(r"[t ,]+\d{1,2}:\d\d.*")
_EXCEL_EPOCH = date(1899, 12, 30)


def is_plausible(born: date, today: date) -> bool:
    return born <= today and today.year - born.year <= MAX_AGE_YEARS


def birth_months(cells: dict[int, str], today: date) -> dict[int, date]:
    """The first of each birth month, by line.

    Cells that are written alike are read alike, so one 25/03/2021 settles 04/03/2021. Where
    nothing settles it, the file is refused: a wrong age would change a child's result.
    """
    alike: dict[str, dict[int, dict[str, date]]] = defaultdict(dict)
    for line, cell in cells.items():
        text = _TIME.sub("", folded(cell))
        readings = {o: d for o, d in _readings(text).items() if d and is_plausible(d, today)}
        if not readings:
            raise RefusalError("bad_date", line=line, value=cell[:40], years=MAX_AGE_YEARS)
        if re.fullmatch(r"\d{4}[.,]1", text):  # A spreadsheet makes this of 2021.10 too.
            raise RefusalError("ambiguous_date", line=line, value=cell)
        alike[re.sub(r"\d\d?|[a-z]+", "_", text)][line] = readings
    months = {}
    for shape, lines in alike.items():
        orders = set.intersection(*(set(readings) for readings in lines.values()))
        # Nobody puts the month first with dots, and Polish never puts the year there.
        if "." in shape and "dmy" in orders:
            orders = {"dmy"}
        for line, readings in lines.items():
            possible = {readings[order].replace(day=1) for order in orders or readings}
            if len(possible) > 1:
                raise RefusalError("ambiguous_date", line=line, value=cells[line][:40])
            months[line] = possible.pop()
    return months


def _readings(text: str) -> dict[str, date | None]:
    """The date under each order of day, month and year that fits the number of its parts."""
    if re.match('=[^"]', text):  # A formula, whose numbers are not the date's.
        return {}
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        return {"excel": _EXCEL_EPOCH + timedelta(int(serial[1]))}
    if re.fullmatch(r"\d{10,11}", text):
        return {"pesel": _from_pesel(text.zfill(11))}
    if re.fullmatch(r"\d{8}", text):
        return {
            "ymd": _date(text[:4], text[4:6], text[6:]),
            "dmy": _date(text[4:], text[2:4], text[:2]),
        }
    parts = [p for p in re.findall(r"\d+|[a-z]+", text) if p.isdecimal() or _month(p)]
    orders = {2: ("ym", "my"), 3: ("ymd", "dmy", "mdy")}.get(len(parts), ())
    fields = {order: dict(zip(order, parts, strict=True)) for order in orders}
    readings = {order: _date(f["y"], f["m"], f.get("d", "1")) for order, f in fields.items()}
    # Beside a month's name, as in Excel's "12-mar-21", a short year comes last.
    if not all(map(str.isdecimal, parts)) and len(parts[0]) < 4:
        readings.pop("ymd", None)
    return readings


def _month(part: str) -> int:
    return int(part) if part.isdecimal() else _MONTHS.get(part) or _MONTHS.get(part[:3], 0)


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 20 or len(day) > 2:
        return None
    try:
        return date(int(year) + 2000 * (len(year) == 2), _month(month), int(day))
    except (ValueError, OverflowError):
        return None


def _from_pesel(digits: str) -> date | None:
    """A spreadsheet drops a leading zero. Births from the year 2000 add 20 to the month."""
    if sum(int(d) * w for d, w in zip(digits, (1, 3, 7, 9) * 2 + (1, 3, 1), strict=True)) % 10:
        return None
    return _date(digits[:2], str(int(digits[2:4]) - 20), digits[4:6])
