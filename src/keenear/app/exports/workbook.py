"""A group's results as an xlsx workbook."""

import io
from collections.abc import Iterable
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from keenear.app.case import Case
from keenear.app.refusal import page_phrases
from keenear.app.review import judgement_of, spelt
from keenear.app.store import Standing, Store
from keenear.screening.advice import limits
from keenear.screening.phones import LETTERS, SERIES
from keenear.screening.phrases import Phrases, load_phrases

_CHILD_COLUMNS = ("name", "group", "born", "guardian", "consent", "research", "day", "age_months")
_WORD_COLUMNS = ("name", "group", "word", "sound", "position", "program", "therapist", "repeated")


def group_workbook(store: Store, standings: Iterable[Standing], lang: str) -> bytes:
    text, say = page_phrases(lang), load_phrases(lang)
    book = Workbook(write_only=True)
    titles = [say(f"series.{series}") for series in SERIES]
    columns = [*(text(f"column.{key}") for key in _CHILD_COLUMNS), *titles]
    columns += [text("column.heard"), say("heading.next")]
    children = _sheet(book, text("sheet.children"), columns)
    words = _sheet(book, text("sheet.words"), [text(f"column.{key}") for key in _WORD_COLUMNS])
    for standing in standings:
        child = standing.child
        born = child.born and f"{child.born:%Y-%m}"
        row = [child.name, child.group_name, born, child.guardian, child.consent, child.research]
        if standing.session:
            case = store.case(standing.session.id)
            advice = case.advice(lang)
            parts = advice.series.values()
            row += [case.session.day, case.age_months, *(part.label for part in parts)]  # type: ignore[list-item]
            unfinished = [] if case.session.finished else [text("result.unfinished")]
            heard = [f"{part.title}: {' '.join(part.heard)}" for part in parts]
            row += [" ".join([*unfinished, *heard, *advice.remarks]), " ".join(advice.steps)]
            _add_words(words, case, text)
        _append(children, row)
    notes = _sheet(book, say("heading.limits"), [say("heading.limits")])
    for limit in limits(say):
        _append(notes, [limit])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _add_words(sheet: Any, case: Case, text: Phrases) -> None:
    for heard in case.usable:
        for index, target in enumerate(heard.program.targets):
            reviewed = heard.take.review.get(index)
            row = [case.child.name, case.child.group_name, heard.program.prompt]
            row += [LETTERS[target.target], text(f"position.{target.position}")]
            row += [spelt(judgement_of(target), text), spelt(reviewed, text) if reviewed else ""]
            _append(sheet, [*row, text("yes") if heard.take.repeated else ""])


def _sheet(book: Workbook, title: str, columns: list[str]) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = (
            28 if number == 1 else max(14, len(column) + 2)
        )
    header = [WriteOnlyCell(sheet, column) for column in columns]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    return sheet


def _append(sheet: Any, values: Iterable[Any]) -> None:
    cells = [WriteOnlyCell(sheet, value if value != "" else None) for value in values]
    for cell in cells:
        # openpyxl takes "=1+1" for a formula and "#N/A" for an error; the prefix keeps either
        # text even when the cell is edited.
        if cell.data_type in ("f", "e"):
            cell.data_type, cell.quotePrefix = "s", True
    sheet.append(cells)
