"""A group's results as an xlsx workbook."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from xlsxwriter import Workbook

from keenear.app.case import Case
from keenear.app.refusal import RefusalError, page_phrases
from keenear.app.review import judgement_of, spelt
from keenear.app.store import Standing, Store
from keenear.screening.advice import limits
from keenear.screening.phones import LETTERS, SERIES
from keenear.screening.phrases import Phrases, load_phrases

Cells = Sequence[str | int | date | None]

_CHILD_COLUMNS = ("name", "group", "born", "guardian", "consent", "research", "day", "age_months")
_WORD_COLUMNS = ("name", "group", "word", "sound", "position", "program", "therapist", "repeated")


def group_workbook(store: Store, standings: Iterable[Standing], lang: str) -> bytes:
    text, say = page_phrases(lang), load_phrases(lang)
    columns = [text(f"column.{key}") for key in _CHILD_COLUMNS]
    columns += [say(f"series.{series}") for series in SERIES]
    children: list[Cells] = [[*columns, text("column.heard"), say("heading.next")]]
    words: list[Cells] = [[text(f"column.{key}") for key in _WORD_COLUMNS]]
    for standing in standings:
        child = standing.child
        born = child.born and f"{child.born:%Y-%m}"
        row = [child.name, child.group_name, born, child.guardian, child.consent, child.research]
        try:
            case = standing.session and store.case(standing.session.id)
        except RefusalError:  # The child has just been deleted.
            continue
        children.append([*row, *(_result(case, lang) if case else [])])
        words += _words(case, text) if case else []
    notes: list[Cells] = [[line] for line in (say("heading.limits"), *limits(say))]
    return _xlsx(
        {text("sheet.children"): children, text("sheet.words"): words, say("heading.limits"): notes}
    )


def _result(case: Case, lang: str) -> Cells:
    advice = case.advice(lang)
    parts = advice.series.values()
    unfinished = [] if case.session.finished else [page_phrases(lang)("result.unfinished")]
    heard = [f"{part.title}: {' '.join(part.heard)}" for part in parts]
    sentences = [" ".join([*unfinished, *heard, *advice.remarks]), " ".join(advice.steps)]
    return [case.session.day, case.age_months, *(part.label for part in parts), *sentences]


def _words(case: Case, text: Phrases) -> Iterator[Cells]:
    for heard in case.usable:
        for index, target in enumerate(heard.program.targets):
            reviewed = heard.take.review.get(index)
            row = [case.child.name, case.child.group_name, heard.program.prompt]
            row += [LETTERS[target.target], text(f"position.{target.position}")]
            row += [spelt(judgement_of(target), text), spelt(reviewed, text) if reviewed else ""]
            yield [*row, text("yes") if heard.take.repeated else ""]


def _xlsx(sheets: dict[str, list[Cells]]) -> bytes:
    """Made in memory: a temporary file could outlive a child's deletion."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        # The prefix keeps "=1+1" text even when the cell is edited.
        bold, quoted = book.add_format({"bold": True}), book.add_format({"quote_prefix": True})
        for title, (header, *rows) in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, header, bold)
            for column, heading in enumerate(header):
                sheet.set_column(column, column, max(14, len(str(heading)) + 2) if column else 28)
            for line, row in enumerate(rows, 1):
                for column, cell in enumerate(row):
                    if cell and isinstance(cell, str):
                        sheet.write_string(
                            line, column, cell, None if cell[0].isalpha() else quoted
                        )
                    else:
                        sheet.write(line, column, cell)
    return file.getvalue()
