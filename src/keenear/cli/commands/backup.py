"""`keenear backup`: all of the app's data in one file."""

from pathlib import Path
from typing import Annotated

import typer

from keenear.cli.commands.serve import DataOption


def command(
    file: Annotated[Path, typer.Argument(help="The zip file to make.")], data: DataOption = None
) -> None:
    """Save the app's children, results and recordings in one file."""
    from keenear.app.backup import back_up
    from keenear.app.folder import data_folder

    contents = back_up(data_folder(data), file)
    print(f"Saved to {file} ({contents}). It is not encrypted, so keep it safe.")
