"""`keenear textgrids`: Praat annotations to a manifest for screening recipes."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(help="TextGrids beside recordings of the same name.")],
    out: Annotated[Path, typer.Option(help="The manifest to write.")],
    words: Annotated[str | None, typer.Option(help="The tier that holds the prompts.")] = None,
    phones: Annotated[str | None, typer.Option(help="The tier that holds what was said.")] = None,
    channel: Annotated[int | None, typer.Option(help="The channel to use, from 1.")] = None,
) -> None:
    """Make a screening manifest from Praat TextGrids."""
    from keenear.screening.textgrids import import_textgrids

    imported = import_textgrids(folder, out, words, phones, channel)
    for line in imported.dropped:
        typer.echo(f"Left out: {line}", err=True)
    print(f"Wrote {out}. Words: {imported.words}; left out: {len(imported.dropped)}.")
