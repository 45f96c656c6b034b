"""When to ask for a new recording, and why."""

from typing import TYPE_CHECKING

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Audio
from keenear.core.features import FRAME_S, WINDOW, power_spectrogram
from keenear.core.speech import HOP_S, MARGIN_S, Speech
from keenear.screening.phones import VOWELS
from keenear.screening.results import RetryReason

if TYPE_CHECKING:
    from keenear.screening.hearing import Hearing
    from keenear.screening.rivals import Evidence

_SILENT_DBFS = -80.0
_QUIET_ROOM_DBFS = -55.0
_MIN_RANGE_DB = 12.0
_MIN_RECORDING_S = 0.2
_MIN_SPEECH_S = 0.12
_MAX_CLIPPED_SHARE = 0.1
# Levels of a band's upper edge against the band below: a cliff, or a slope with nothing on it.
_CLIFF_DB, _DEAD_SLOPE_DB, _DEAD_SWING_DB = -34.0, -20.0, 3.0
_CUT_OFF_EDGE_DB = -5.0
_LOUD_EDGE_DB = -14.0


def recording_fault(audio: Audio, speech: Speech) -> RetryReason | None:
    """What is wrong with the sound itself, whatever the word."""
    steady = speech.range_db < _MIN_RANGE_DB
    if speech.peak_dbfs < (_QUIET_ROOM_DBFS if steady else _SILENT_DBFS):
        return "silence"
    if audio.duration_s < _MIN_RECORDING_S or speech.duration_s < _MIN_SPEECH_S:
        return "too_short"
    if _clipped_share(audio, speech) > _MAX_CLIPPED_SHARE:
        return "clipping"
    if steady:
        return "noise"
    return "telephone_band" if _lacks_top_band(speech) else None


def word_fault(hearing: "Hearing", evidence: "Evidence", max_misfit: float) -> RetryReason | None:
    """Why a sound recording is not one whole saying of the prompt."""
    slots = evidence.prompt.slots
    vowel_times_s = [
        emission.start * FRAME_S
        for emission, token in zip(hearing.emissions, hearing.tokens, strict=True)
        if token in VOWELS
    ]
    vowels = sum(slot.phone in VOWELS for slot in slots)
    fits = evidence.misfit <= max_misfit
    # A word may end at the very edge of its file. It is cut off if it is loud there, or if the
    # edge is not silent and the sound that belongs there is missing.
    for edge_db, missing in zip(hearing.speech.edges_db, evidence.missing[[0, -1]], strict=True):
        if edge_db > (_LOUD_EDGE_DB if missing > 0.5 else _CUT_OFF_EDGE_DB) and vowel_times_s:
            return "cut_off"
    voiced_stretches = sum(
        any(start <= time_s <= end for time_s in vowel_times_s)
        for start, end in hearing.speech.stretches_s
    )
    if len(vowel_times_s) > vowels and (
        (voiced_stretches > 1 and (not fits or (slots[-1].word == 0 and vowels < 6)))
        or (not fits and len(vowel_times_s) >= 2 * vowels and _repeats(hearing.tokens))
    ):
        return "two_utterances"
    if vowels and not vowel_times_s and (not fits or not hearing.tokens):
        return "noise"
    return None if fits else "different_word"


def _repeats(tokens: tuple[str, ...]) -> bool:
    half = len(tokens) // 2
    return half > 1 and len(set(tokens[:half]) & set(tokens[half:])) > 0.7 * len(set(tokens[:half]))


def _clipped_share(audio: Audio, speech: Speech) -> float:
    """Judged against the file's own ceiling, which a later change of volume does not hide."""
    start = round((speech.offset_s + MARGIN_S) * audio.rate_hz)
    size = np.abs(audio.samples[max(0, start) : start + round(speech.duration_s * audio.rate_hz)])
    return float((size > 0.88 * np.percentile(size, 99)).mean())


def _lacks_top_band(speech: Speech) -> bool:
    """From the spectrum, since a headset sends telephone band under a 48 kHz header."""
    margin = round(MARGIN_S / HOP_S)
    power = power_spectrogram(speech.samples)[margin:-margin] + 1e-20

    def level_db(low_hz: int, high_hz: int) -> np.ndarray:
        bins = slice(low_hz * WINDOW // MODEL_RATE_HZ, high_hz * WINDOW // MODEL_RATE_HZ)
        return np.asarray(10 * np.log10(power[:, bins].mean(axis=1)))

    middle, top = level_db(2800, 3600), level_db(4400, 7000)
    strong = middle >= np.percentile(middle, 60)
    drop = np.median((top - middle)[strong])
    swing = np.ptp(np.percentile(top, [10, 90]))
    higher_drop = np.median((level_db(5800, 7000) - level_db(4200, 5200))[strong])
    dead = drop < _DEAD_SLOPE_DB and swing < _DEAD_SWING_DB
    return bool(min(drop, higher_drop + 5) < _CLIFF_DB or dead)
