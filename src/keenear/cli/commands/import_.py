"""`keenear import`: a corpus to a manifest."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

_DROPS_SHOWN = 10


def command(
    kind: Annotated[
        Literal["nchlt", "swivuriso", "common-voice", "fleurs", "folder"],
        typer.Argument(help="How the corpus is laid out."),
    ],
    source: Annotated[Path, typer.Argument(help="The unpacked corpus: one language, or several.")],
    out: Annotated[Path, typer.Option(help="The manifest to write.")],
    language: Annotated[
        str | None, typer.Option(help="The language of every row, if the corpus does not say.")
    ] = None,
    keep_incomplete: Annotated[
        bool, typer.Option("--keep-incomplete", help="Keep transcripts that mark missing words.")
    ] = False,
) -> None:
    """Turn a speech corpus into a manifest."""
    from keenear.cli.tonal_display import progress_bar
    from keenear.corpora.importing import dropped_file, import_corpus
    from keenear.tonal.languages import UNKNOWN

    with progress_bar() as bar:
        task = bar.add_task("Checking rows", total=None)
        summary = import_corpus(
            kind,
            source,
            out,
            language=language,
            keep_incomplete=keep_incomplete,
            advance=lambda: bar.advance(task),
        )
    for (code, split), count in sorted(summary.recordings.items()):
        name = f"{'no language (see --language)' if code == UNKNOWN else code} {split}".strip()
        print(f"{name}: {count} recordings, {summary.seconds[code, split] / 3600:.2f} hours")
    if summary.with_digits:
        print(f"Transcripts with digits, which a model learns poorly: {summary.with_digits}")
    print(f"Kept {summary.recordings.total()} rows in {out} and dropped {len(summary.dropped)}.")
    for row in summary.dropped[:_DROPS_SHOWN]:
        print(f"  {row.where}: {row.reason}", file=sys.stderr)
    if summary.dropped:
        print(f"Every dropped row is in {dropped_file(out)}.")
