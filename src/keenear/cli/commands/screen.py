"""`keenear screen`: a child's recordings to a note for the parent."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from keenear.screening.assistant import Report
    from keenear.screening.results import Result


def command(
    manifest: Annotated[
        list[Path],
        typer.Option(help="A table with path and text, and ideally speaker and age_months."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one object a speaker.")] = False,
    lang: Annotated[Literal["pl", "en"], typer.Option(help="The note's language.")] = "pl",
    model: Annotated[
        Path | None, typer.Option(help="A model folder to use in place of the bundled one.")
    ] = None,
) -> None:
    """Turn each child's recordings into a note for the parent."""
    from keenear.cli.checking import check_rows
    from keenear.core.manifest import read_manifest
    from keenear.screening.assistant import screen_rows

    # As a single option, all but the last would be dropped without a word.
    if len(manifest) > 1:
        raise typer.BadParameter("Give one table at a time.", param_hint="--manifest")
    rows = read_manifest(manifest[0])

    def results() -> Iterator["Result"]:
        for row, result in zip(rows, check_rows(rows, model), strict=True):
            if result.status == "error":
                print(f"keenear: line {row.line} is left out: {result.reason}", file=sys.stderr)
            yield result

    for report in screen_rows(rows, results(), lang):
        if as_json:
            print(json.dumps(report.to_dict(), ensure_ascii=False))
        else:
            _show(report)


def _show(report: "Report") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, 100)
    console.rule(Text(report.speaker or ""), style="dim")
    for paragraph in report.note.split("\n\n"):
        heading, *lines = paragraph.split("\n")
        points = Table.grid(padding=(0, 1))
        for line in lines:
            points.add_row(" •", Text(line.removeprefix("- ")))
        console.print(heading, style="bold")
        if lines:
            console.print(points)
        console.print()
