"""Timed words as SRT and WebVTT subtitles."""

import html
from collections.abc import Iterator, Sequence

from keenear.tonal.words import Word

_MAX_LETTERS = 42  # One line, as broadcasters set it.
_MAX_CUE_S = 6.0
_PAUSE_S = 0.6
_LINGER_S = 0.5  # A cue stays this long after its last word, unless the next one comes.


def to_srt(words: Sequence[Word]) -> str:
    return "".join(
        f"{number}\n{_stamp(cue.start_s, ',')} --> {_stamp(cue.end_s, ',')}\n{cue.text}\n\n"
        for number, cue in enumerate(_cues(words), 1)
    )


def to_vtt(words: Sequence[Word]) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_stamp(cue.start_s, '.')} --> {_stamp(cue.end_s, '.')}\n"
        f"{html.escape(cue.text, quote=False)}\n\n"
        for cue in _cues(words)
    )


def _cues(words: Sequence[Word]) -> Iterator[Word]:
    if not words:
        return
    cue = words[0]
    for word in words[1:]:
        if (
            len(cue.text) + 1 + len(word.text) > _MAX_LETTERS
            or word.end_s - cue.start_s > _MAX_CUE_S
            or word.start_s - cue.end_s > _PAUSE_S
        ):
            yield Word(cue.text, cue.start_s, min(cue.end_s + _LINGER_S, word.start_s))
            cue = word
        else:
            cue = Word(f"{cue.text} {word.text}", cue.start_s, word.end_s)
    yield cue


def _stamp(time_s: float, point: str) -> str:
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{milliseconds:03}"
