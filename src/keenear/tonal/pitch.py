"""The fundamental frequency of speech, every 10 ms."""

from functools import cache
from typing import Any

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.features import HOP
from keenear.core.speech import HOP_S

FLOOR_HZ = 75
CEILING_HZ = 500
_VOICED = 0.5  # SwiftF0's confidence is calibrated around this value.
_PEAK = 0.5


def track_pitch(samples: Floats) -> Floats:
    """Hertz at the start of each hop of 16 kHz samples, and 0 where there is no voice."""
    times_s = np.arange(len(samples) // HOP) * HOP_S
    if not len(times_s) or not samples.any():
        return np.zeros(len(times_s), np.float32)
    # SwiftF0 takes a quiet recording for silence.
    level = samples * (_PEAK / np.abs(samples).max())
    found = _detector().detect(level, MODEL_RATE_HZ, FLOOR_HZ, CEILING_HZ)
    sure = found.confidence >= _VOICED
    if not sure.any():
        return np.zeros(len(times_s), np.float32)
    # Its frames are 16 ms apart. An unvoiced one's guess must not bend its neighbours.
    hertz = np.exp(np.interp(times_s, found.timestamps[sure], np.log(found.pitch_hz[sure])))
    voiced = np.interp(times_s, found.timestamps, found.confidence) >= _VOICED
    return np.where(voiced, hertz, 0).astype(np.float32)


@cache
def _detector() -> Any:
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1, spin=False)  # Clips are spread over the cores instead.
