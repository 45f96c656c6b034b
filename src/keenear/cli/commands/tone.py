"""`keenear tone`: a clip's pitch contour, levels and tone features."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from keenear.core.errors import KeenearError

MAX_CLIP_S = 180
_PICTURES = (".png", ".svg", ".pdf")


def command(
    audio: Annotated[Path, typer.Argument(help="A recording of one utterance.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The picture: PNG, SVG or PDF. By default NAME.tone.png, here."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the numbers; draw only if --out is given.")
    ] = False,
) -> None:
    """Plot a clip's pitch and its five tone levels."""
    from keenear.core.audio import read_audio
    from keenear.core.files import replacing
    from keenear.tonal.pitch import track_pitch
    from keenear.tonal.tone import tone_features, tone_levels

    if out and out.suffix.lower() not in _PICTURES:
        raise KeenearError(f"--out must end in one of: {', '.join(_PICTURES)}.")
    if out and out.exists():
        raise KeenearError(f"{out} exists already; delete it or choose another --out.")
    pitch_hz = track_pitch(read_audio(audio, max_s=MAX_CLIP_S).at_rate())
    features = tone_features(pitch_hz)
    if out or not as_json:
        from keenear.tonal.tone_plot import plot_tone

        out = out or Path(f"{audio.stem}.tone.png")
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as draft:
            plot_tone(pitch_hz, audio.name).savefig(draft, dpi=120)
        typer.echo(f"The plot is {out}.", err=True)
    if as_json:
        contour = [round(hertz, 1) for hertz in pitch_hz.tolist()]
        levels = tone_levels(pitch_hz).tolist()
        print(json.dumps({"features": asdict(features), "pitch_hz": contour, "levels": levels}))
    else:
        print(features if pitch_hz.any() else "The clip has no voicing.")
