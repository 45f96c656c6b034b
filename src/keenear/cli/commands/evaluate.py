"""`keenear evaluate`: measure a model on labelled recordings."""

import importlib
import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    manifest: Annotated[list[Path], typer.Option(help="One or more tables of recordings.")],
    model: Annotated[
        Path | None, typer.Option(help="A model folder; by default the bundled screening model.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, dev, test or all; by default what is held out.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for evaluation.json and evaluation.html.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Measure a model, with intervals."""
    from keenear.core.files import write_whole
    from keenear.core.manifest import read_manifests
    from keenear.core.model_folder import read_model_info
    from keenear.screening.limits import BUNDLED_MODEL

    folder = model or BUNDLED_MODEL
    name = read_model_info(folder).task
    # Each task's module has `evaluate`, `show` and `html_report`.
    task = importlib.import_module(f"keenear.cli.{name}_evaluation")
    rows = read_manifests(manifest, name)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    evaluation = task.evaluate(folder, rows, split)
    text = json.dumps(evaluation.to_dict(), ensure_ascii=False)
    if as_json:
        print(text)
    else:
        task.show(evaluation)
    if out:
        write_whole(out / "evaluation.json", text + "\n")
        write_whole(out / "evaluation.html", task.html_report(evaluation))
        typer.echo(f"The report is {out / 'evaluation.html'}.", err=True)
    elif not as_json:
        typer.echo("Add --out FOLDER to keep this as JSON and as an HTML report.", err=True)
