"""`keenear train`: a recipe and manifests to a model folder."""

import importlib
import json
from pathlib import Path
from typing import Annotated, get_args

import typer

from keenear.core.errors import KeenearError


def command(
    recipe: Annotated[str, typer.Argument(help="A built-in recipe's name, or a TOML file.")],
    manifest: Annotated[list[Path], typer.Option(help="One or more tables of recordings.")],
    out: Annotated[
        Path | None, typer.Option(help="The model folder to write. A run there is resumed.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A hub name or folder, in place of the recipe's encoder.")
    ] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="Change a setting: training.steps=100.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the data and print the plan; write nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan as one object.")] = False,
) -> None:
    """Train a model from a recipe."""
    from keenear.core.manifest import read_manifests
    from keenear.core.model_folder import TaskName
    from keenear.training.recipe import read_recipe

    named = [f"encoder.name={json.dumps(encoder, ensure_ascii=False)}"] if encoder else []
    tables = read_recipe(recipe, [*named, *(changes or [])])
    if tables.get("task") not in get_args(TaskName):
        raise KeenearError(f"The recipe's task must be {' or '.join(get_args(TaskName))}.")
    if out is None and not dry_run:
        raise KeenearError("Give --out, the folder to write the model to.")
    rows = read_manifests(manifest, tables["task"])
    task = importlib.import_module(f"keenear.training.{tables['task']}.run")
    if dry_run:
        plan = task.plan(tables, rows)
        print(
            json.dumps(plan.to_dict(), ensure_ascii=False) if as_json else "\n".join(plan.lines())
        )
    else:
        task.train(tables, rows, out)
