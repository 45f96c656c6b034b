"""`keenear compare`: which recipe and condition suits each language."""

import json
from pathlib import Path
from typing import Annotated

import typer


def command(
    recipes: Annotated[list[str], typer.Argument(help="Tonal recipes, by name or as TOML files.")],
    manifest: Annotated[list[Path], typer.Option(help="One or more tables of recordings.")],
    out: Annotated[Path, typer.Option(help="The folder for the runs. A grid there is resumed.")],
    conditions: Annotated[
        str, typer.Option(help="standard, paper, or names such as baseline,tone,shuffled-tone.")
    ] = "standard",
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Runs of each condition.")] = 3,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="Change a setting in every recipe.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object.")] = False,
) -> None:
    """Train a grid of conditions and seeds, and recommend a model for each language."""
    from keenear.cli.tonal_display import print_report
    from keenear.core.files import write_whole
    from keenear.core.manifest import read_manifests
    from keenear.tonal.comparison_report import html_report, notes, sections
    from keenear.tonal.conditions import parse_conditions

    names, rows = parse_conditions(conditions), read_manifests(manifest, "tonal")
    from keenear.training.tonal.grid import plan_grid, run_grid  # Slow, so slips are found first.

    comparison = run_grid(plan_grid(recipes, names, seeds, changes or []), rows, out)
    if comparison is None:
        return
    text = json.dumps(comparison.to_dict(), ensure_ascii=False)
    write_whole(out / "comparison.json", text + "\n")
    write_whole(out / "comparison.html", html_report(comparison))
    if as_json:
        print(text)
    else:
        print_report(sections(comparison), notes(comparison))
    typer.echo(
        f"The report is {out / 'comparison.html'}. To follow its advice: "
        f"keenear transcribe --model {out} --language CODE AUDIO",
        err=True,
    )
