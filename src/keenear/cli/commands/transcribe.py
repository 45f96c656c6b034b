"""`keenear transcribe`: recordings of any length to text, subtitles or timed words."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keenear.core.errors import KeenearError

if TYPE_CHECKING:
    from keenear.tonal.transcriber import Request, Transcript

Format = Literal["text", "srt", "vtt", "json"]
_FORMATS: dict[str, Format] = {".txt": "text", ".srt": "srt", ".vtt": "vtt", ".json": "json"}
_MEASURED_FILES = 20  # For so few, the bar counts seconds; for more, files.


def command(
    model: Annotated[Path, typer.Option(help="A model folder, or the folder of a comparison.")],
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio or video files.")] = None,
    manifest: Annotated[
        list[Path] | None, typer.Option(help="Tables with a path column, in place of files.")
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(help="Chooses the n-gram model, or a comparison's recommended model."),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="By default text, or what --out ends in. JSON has times."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A file such as talk.srt, or a folder for a file a recording."),
    ] = None,
    greedy: Annotated[bool, typer.Option("--greedy", help="Use no n-gram model.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one object a line.")] = False,
) -> None:
    """Transcribe recordings with a tonal model."""
    from keenear.core.files import write_whole
    from keenear.core.manifest import read_manifests
    from keenear.tonal.transcriber import Request

    if bool(audio) == bool(manifest):
        raise KeenearError("Give either audio files or --manifest.")
    rows = read_manifests(manifest or [], "tonal", needs_text=False)
    requests = [Request(path) for path in audio or []] + [Request.of(row) for row in rows]
    if language:
        requests = [replace(request, language=language) for request in requests]
    form = "json" if as_json else form or _FORMATS.get(out.suffix.lower() if out else "", "text")
    if form in ("srt", "vtt") and len(requests) > 1 and not out:
        raise KeenearError("Subtitles for several recordings need --out, a folder for them.")
    files = _output_files(requests, out, form) if out else None

    failures = 0
    for number, transcript in enumerate(_transcripts(model, requests, greedy)):
        if transcript.error:
            failures += 1
            print(f"keenear: {transcript.error}", file=sys.stderr)
        if transcript.loops:
            print(f"keenear: the model repeated itself in {transcript.path}.", file=sys.stderr)
        if files is None:
            named = f"{transcript.path}\t" if form == "text" and len(requests) > 1 else ""
            print(named + _written(transcript, form), end="", flush=True)
        elif transcript.words or not transcript.error:
            write_whole(files[number], _written(transcript, form))
    if failures:
        raise typer.Exit(1)


def _transcripts(model: Path, requests: list["Request"], greedy: bool) -> Iterator["Transcript"]:
    from functools import cache

    from keenear.cli.tonal_display import progress_bar
    from keenear.cli.tonal_models import open_transcriber
    from keenear.tonal.recommendation import model_for

    opened = cache(lambda folder: open_transcriber(folder, greedy=greedy))
    folders = {name: model_for(model, name) for name in {r.language for r in requests}}
    for name, folder in folders.items():
        if advice := opened(folder).advice(name):
            print(f"keenear: {advice}", file=sys.stderr)
    with progress_bar() as bar:
        timed = not bar.disable and len(requests) <= _MEASURED_FILES
        sizes = [_length_s(request.path) if timed else 1.0 for request in requests]
        task, done, number = bar.add_task("Transcribing", total=sum(sizes)), 0.0, 0

        def reached(time_s: float) -> None:
            bar.update(task, completed=done + time_s * timed)

        for folder, own in groupby(requests, lambda request: folders[request.language]):
            for transcript in opened(folder).transcribe_all(own, reached):
                done, number = done + sizes[number], number + 1
                reached(0)
                yield transcript


def _length_s(path: Path) -> float:
    from keenear.tonal.pieces import measure_s

    with suppress(KeenearError):  # It is reported when its turn comes.
        return measure_s(path)
    return 0.0


def _written(transcript: "Transcript", form: Format) -> str:
    from keenear.tonal.subtitles import to_srt, to_vtt

    if form == "json":
        return json.dumps(transcript.to_dict(), ensure_ascii=False) + "\n"
    if form == "text":
        return transcript.text + "\n"
    return (to_srt if form == "srt" else to_vtt)(transcript.words)


def _output_files(requests: list["Request"], out: Path, form: Format) -> list[Path]:
    """Refused before any work, as a text file beside a recording may be its true transcript."""
    suffix = next(suffix for suffix, own in _FORMATS.items() if own == form)
    files: dict[Path, Path] = {}
    for request in requests:
        file = out if out.suffix.lower() in _FORMATS else out / f"{request.path.stem}{suffix}"
        if file in files:
            raise KeenearError(f"{files[file]} and {request.path} would both be written to {file}.")
        if file.exists():
            raise KeenearError(f"{file} exists; delete it or choose another --out.")
        files[file] = request.path
    file.parent.mkdir(parents=True, exist_ok=True)
    return list(files)
