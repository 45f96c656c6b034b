"""A screening model's evaluation at the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from keenear.screening.evaluation.evaluate import Evaluation, evaluate
from keenear.screening.evaluation.report import confusion, html_report, notes, tables

__all__ = ["evaluate", "html_report", "show"]


def show(evaluation: Evaluation) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 140
    for table in (*tables(evaluation), confusion(evaluation)):
        shown = Table(*table.header, box=box.SIMPLE_HEAD, collapse_padding=True)
        for row in table.rows:
            shown.add_row(*row)
        console.print(table.title, style="bold")
        console.print(shown)
    for note in notes(evaluation):
        console.print(note, soft_wrap=True)
