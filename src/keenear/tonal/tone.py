"""From a pitch contour to five levels, and to the five numbers that describe an utterance."""

from dataclasses import astuple, dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from keenear.core.audio import Floats
from keenear.core.features import percentile
from keenear.core.speech import HOP_S

LEVEL_EDGES_ST = (-3.0, -1.0, 1.0, 3.0)  # Semitones from the utterance's median.
UNVOICED = 0  # The levels are 1 (lowest) to 5.
PITCH_FRAME_WIDTH = 6
_TONE_HOPS = 3  # A level held for less is a glide through it, or an error of the tracker.
_CLUSTER_HOPS = 10
_PATTERN_TONES = 3


@dataclass(frozen=True)
class ToneFeatures:
    """All are 0 for a clip with no voicing."""

    transitions_per_s: float = 0.0  # Changes of level in a second of voiced speech.
    patterns: int = 0  # Different runs of three successive levels.
    clusters: int = 0  # Levels held for 100 ms or more.
    deviation_st: float = 0.0
    range_st: float = 0.0  # From the 5th to the 95th percentile, which an octave error misses.

    def __str__(self) -> str:
        return (
            f"{self.transitions_per_s:.1f} transitions a second, {self.patterns} patterns, "
            f"{self.clusters} clusters, deviation {self.deviation_st:.1f} and range "
            f"{self.range_st:.1f} semitones"
        )

    def vector(self) -> Floats:
        return np.array(astuple(self), np.float32)


def semitones(pitch_hz: Floats) -> Floats:
    """Distance from the median of the voiced frames, and NaN in the others."""
    voiced = pitch_hz > 0
    distance = np.full(len(pitch_hz), np.nan, np.float32)
    if voiced.any():
        distance[voiced] = 12 * np.log2(pitch_hz[voiced] / percentile(pitch_hz[voiced], 50))
    return distance


def tone_levels(pitch_hz: Floats) -> NDArray[np.int64]:
    return np.where(pitch_hz > 0, np.digitize(semitones(pitch_hz), LEVEL_EDGES_ST) + 1, UNVOICED)


def tone_features(pitch_hz: Floats) -> ToneFeatures:
    voiced = semitones(pitch_hz)[pitch_hz > 0]
    if not len(voiced):
        return ToneFeatures()
    runs = [(level, len(list(hops))) for level, hops in groupby(tone_levels(pitch_hz).tolist())]
    held = [(level, hops) for level, hops in runs if level != UNVOICED and hops >= _TONE_HOPS]
    melody = [level for level, _ in groupby(level for level, _ in held)]
    starts = range(len(melody) - _PATTERN_TONES + 1)
    return ToneFeatures(
        transitions_per_s=max(0, len(melody) - 1) / (len(voiced) * HOP_S),
        patterns=len({tuple(melody[start : start + _PATTERN_TONES]) for start in starts}),
        clusters=sum(hops >= _CLUSTER_HOPS for _, hops in held),
        deviation_st=float(voiced.std()),
        range_st=percentile(voiced, 95) - percentile(voiced, 5),
    )


def pitch_frames(pitch_hz: Floats) -> Floats:
    """`(frames, 6)`: height, slope and voicing of both hops in each 20 ms, all of about size 1."""
    hops = np.zeros((len(pitch_hz), PITCH_FRAME_WIDTH // 2), np.float32)
    voiced = np.flatnonzero(pitch_hz)
    if len(voiced) > 1:
        # Bridged over consonants, so that the edge of voicing is not a leap in pitch.
        height = np.interp(np.arange(len(hops)), voiced, semitones(pitch_hz)[voiced])
        hops[:] = np.stack([height / 3, np.gradient(height) * 3, pitch_hz > 0], axis=1).clip(-4, 4)
    return hops[: len(hops) // 2 * 2].reshape(-1, PITCH_FRAME_WIDTH)
