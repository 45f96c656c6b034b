"""When to ask for a new recording, and why."""

from typing import TYPE_CHECKING

import numpy as np
from rapidfuzz.distance import Indel

from keenear.core.audio import MODEL_RATE_HZ, Audio
from keenear.core.features import FRAME_S, WINDOW, percentile, power_spectrogram
from keenear.core.speech import HOP_S, MARGIN_S, Speech
from keenear.screening.phones import VOWELS
from keenear.screening.results import RetryReason

if TYPE_CHECKING:
    from keenear.screening.hearing import Hearing
    from keenear.screening.rivals import Evidence

_SILENT_DBFS = -80.0
_QUIET_ROOM_DBFS = -55.0
_MIN_RANGE_DB = 13.0
_MIN_RECORDING_S = 0.2
_MIN_SPEECH_S = 0.12
_MAX_CLIPPED_SHARE = 0.1
_FLATTENED_SHARE = 0.4  # A word clipped this much is as steady as a hum, whose share is a third.
# Levels of a band's upper edge against the band below: a cliff, or a slope with nothing on it.
_CLIFF_DB, _DEAD_SLOPE_DB, _DEAD_SWING_DB = -34.0, -20.0, 3.0
_CUT_OFF_EDGES_DB = (-2.0, -6.0)  # A word may begin abruptly, but it dies away.
_SOUNDING_EDGE_DB = -20.0
_EDGE_ABOVE_NOISE_DB = 8.0
_MOST_SYLLABLES = 5


def recording_fault(audio: Audio, speech: Speech) -> RetryReason | None:
    """What is wrong with the sound itself, whatever the word."""
    if audio.duration_s < _MIN_RECORDING_S:
        return "too_short"
    steady = speech.range_db < _MIN_RANGE_DB
    if speech.peak_dbfs < (_QUIET_ROOM_DBFS if steady else _SILENT_DBFS):
        return "silence"
    if steady:
        return "clipping" if _clipped_share(audio, speech) > _FLATTENED_SHARE else "noise"
    if speech.duration_s < _MIN_SPEECH_S:
        return "too_short"
    if _clipped_share(audio, speech) > _MAX_CLIPPED_SHARE:
        return "clipping"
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
    if vowel_times_s and _is_cut_off(hearing.speech, evidence, fits):
        return "cut_off"
    voiced_stretches = sum(
        any(start <= time_s <= end for time_s in vowel_times_s)
        for start, end in hearing.speech.stretches_s
    )
    # A phrase may have pauses in it, and a prompt given as phones does not say if it is one.
    one_word = slots[-1].word == 0 and vowels <= _MOST_SYLLABLES
    apart = voiced_stretches > 1 and (one_word or not fits)
    if len(vowel_times_s) > vowels and (apart or (not fits and _repeats(hearing.tokens))):
        return "two_utterances"
    if vowels and not vowel_times_s and (not fits or not hearing.tokens):
        return "noise"
    return None if fits else "different_word"


def _is_cut_off(speech: Speech, evidence: "Evidence", fits: bool) -> bool:
    """A word may touch the edge of its file. It is cut off if it is at full voice there, or if
    there is sound at the edge and the phone that belongs there is not whole."""
    edges = zip(speech.edges_db, _CUT_OFF_EDGES_DB, evidence.broken[[0, -1]], strict=True)
    return any(
        edge_db > (_SOUNDING_EDGE_DB if fits and broken > 0.5 else loud_db)
        and edge_db + speech.range_db > _EDGE_ABOVE_NOISE_DB
        for edge_db, loud_db, broken in edges
    )


def _repeats(tokens: tuple[str, ...]) -> bool:
    first, second = tokens[: len(tokens) // 2], tokens[len(tokens) // 2 :]
    return len(first) > 1 and Indel.normalized_similarity(first, second) > 0.7


def _clipped_share(audio: Audio, speech: Speech) -> float:
    """Judged against the file's own ceiling, which a later change of volume does not hide."""
    start = round((speech.offset_s + MARGIN_S) * audio.rate_hz)
    size = np.abs(audio.samples[max(0, start) : start + round(speech.duration_s * audio.rate_hz)])
    return float((size > 0.88 * percentile(size, 99)).mean())


def _lacks_top_band(speech: Speech) -> bool:
    """From the spectrum, since a headset sends telephone band under a 48 kHz header."""
    margin = round(MARGIN_S / HOP_S)
    power = power_spectrogram(speech.samples)[margin:-margin] + 1e-20

    def level_db(low_hz: int, high_hz: int) -> np.ndarray:
        bins = slice(low_hz * WINDOW // MODEL_RATE_HZ, high_hz * WINDOW // MODEL_RATE_HZ)
        return np.asarray(10 * np.log10(power[:, bins].mean(axis=1)))

    middle, top = level_db(2800, 3600), level_db(4400, 7000)
    strong = middle >= percentile(middle, 60)
    drop = percentile((top - middle)[strong], 50)
    swing = percentile(top, 90) - percentile(top, 10)
    higher_drop = percentile((level_db(5800, 7000) - level_db(4200, 5200))[strong], 50)
    dead = drop < _DEAD_SLOPE_DB and swing < _DEAD_SWING_DB
    peak_drop = top.max() - middle.max()  # A hiss hides the cliff in all but the loudest sound.
    return bool(min(drop, higher_drop + 5, peak_drop + 2) < _CLIFF_DB or dead)
