"""Tonal reports and progress at the terminal."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from keenear.tonal.page import Section


def print_report(sections: Iterable[Section], notes: Iterable[str]) -> None:
    width = None if sys.stdout.isatty() else 200
    console = Console(width=width, highlight=False, markup=False, emoji=False)
    for section in sections:
        table = Table(box=box.SIMPLE_HEAD, collapse_padding=True)
        for name in section.header:
            table.add_column(name, overflow="fold")  # A narrow terminal must not cut a figure.
        for cells in section.rows:
            table.add_row(*cells)
        console.print(section.title, style="bold")
        console.print(table)
    console.print("\n".join(notes), soft_wrap=True)


def progress_bar() -> Progress:
    """On standard error, and only if that is a terminal."""
    console = Console(stderr=True)
    return Progress(
        console=console,
        transient=True,
        disable=not console.is_terminal,
        # Results that go to a file or a pipe must not be drawn above the bar instead.
        redirect_stdout=sys.stdout.isatty(),
    )
