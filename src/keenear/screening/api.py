"""Screening in one call. `model` is a model folder; without it the bundled model is used."""

from functools import cache
from os import PathLike

from keenear.core.audio import AudioSource
from keenear.core.manifest import read_manifest
from keenear.screening.assistant import Report, screen_rows
from keenear.screening.prompts import Prompt
from keenear.screening.results import Result
from keenear.screening.screener import Screener

AnyPath = str | PathLike[str]


def check(
    audio: AudioSource,
    prompt: str,
    *,
    phones: str | None = None,
    model: AnyPath | None = None,
    always_judge: bool = False,
) -> Result:
    """Judge one recording, given as a path or a file's bytes."""
    return _screener(model, always_judge).check(audio, Prompt.parse(prompt, phones))


def check_manifest(
    manifest: AnyPath, *, model: AnyPath | None = None, always_judge: bool = False
) -> list[Result]:
    """Judge each row. A bad file gives a result with the status `error`."""
    return list(_screener(model, always_judge).check_rows(read_manifest(manifest)))


def screen(manifest: AnyPath, *, lang: str = "pl", model: AnyPath | None = None) -> list[Report]:
    """A verdict for each series and a note for the parent, for each speaker."""
    rows = read_manifest(manifest)
    return screen_rows(rows, _screener(model, always_judge=False).check_rows(rows), lang)


def _screener(model: AnyPath | None, always_judge: bool) -> Screener:
    # Only the bundled model is kept loaded: another folder may be retrained between calls.
    return _bundled(always_judge) if model is None else Screener(model, always_judge=always_judge)


@cache
def _bundled(always_judge: bool) -> Screener:
    return Screener(always_judge=always_judge)
