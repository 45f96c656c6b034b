"""`keenear check`: which sibilant was replaced by which."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from keenear.core.errors import KeenearError


def command(
    audio: Annotated[str | None, typer.Argument(help="A recording of one word.")] = None,
    prompt: Annotated[str | None, typer.Option(help="The word that was asked for.")] = None,
    phones: Annotated[
        str | None, typer.Option(help="The prompt's phones, where its spelling would mislead.")
    ] = None,
    manifest: Annotated[
        list[Path] | None, typer.Option(help="Tables with path and text, not one recording.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object a line.")] = False,
    model: Annotated[
        Path | None, typer.Option(help="A model folder to use in place of the bundled one.")
    ] = None,
    always_judge: Annotated[
        bool, typer.Option("--always-judge", help="Never ask for a new recording. For research.")
    ] = False,
    rule: Annotated[
        Literal["rivals", "paper"], typer.Option(help="Our decision rule, or the paper's.")
    ] = "rivals",
) -> None:
    """Say which sibilants of a word were replaced, and by what."""
    from keenear.cli.checking import check_rows
    from keenear.core.manifest import Row, read_manifests

    if manifest and not (audio or prompt or phones):
        rows = read_manifests(manifest)
    elif audio and (prompt or phones) and not manifest:
        rows = [Row(Path(), 0, audio, prompt or phones or "", phones=phones)]
    else:
        raise KeenearError("Give a recording with --prompt WORD, or give --manifest FILE.")
    results = check_rows(rows, model, always_judge=always_judge, rule=rule)
    if not manifest:
        result = next(results)
        if result.status == "error":
            if as_json:
                print(json.dumps(result.to_dict(), ensure_ascii=False))
            raise KeenearError(result.reason)
        results = iter([result])
    if as_json:
        for result in results:
            print(json.dumps(result.to_dict(), ensure_ascii=False))
    else:
        from keenear.cli.check_display import show_results

        show_results(results)
