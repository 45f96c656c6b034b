"""`keenear restore`: a backup into the app's data folder."""

from pathlib import Path
from typing import Annotated

import typer

from keenear.cli.commands.serve import DataOption


def command(
    file: Annotated[Path, typer.Argument(help="A file made by keenear backup.")],
    data: DataOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Delete the data that the folder holds now.")
    ] = False,
) -> None:
    """Bring back the app's children, results and recordings from a backup."""
    from keenear.app.backup import restore
    from keenear.app.folder import data_folder

    folder = data_folder(data)
    print(f"Restored to {folder} ({restore(file, folder, replace=replace)}).")
