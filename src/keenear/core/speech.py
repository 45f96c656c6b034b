"""Find the speech in a recording and set its level, the same way in training and in use."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from keenear.core.audio import MODEL_RATE_HZ, Audio, Floats
from keenear.core.features import HOP, WINDOW, percentile, power_spectrogram

HOP_S = HOP / MODEL_RATE_HZ
MARGIN_S = 0.15
SPEECH_RMS = 0.1
# Vowels and friction are watched apart, so that a soft initial s is kept. In 40 Hz bins.
_BANDS = (slice(5, 63), slice(63, None))
_CLICK_HOPS = 7  # A median over this many hops hides a key press or a tap.
_LOUD_DB = 20  # A stretch of sound is speech if some of it comes this near the peak.
_FAINT_DB = 40
_ABOVE_NOISE_DB = 8
_GAP_HOPS = 25  # The closure of a slow final affricate is nearly this long.
# Turns the sum of a one-sided Hann power spectrum into the mean square of its samples.
_MEAN_SQUARE = 2 / (WINDOW**2 * 3 / 8)


@dataclass(frozen=True)
class Speech:
    """The spoken part of a recording with `MARGIN_S` on each side, at 16 kHz and a fixed level."""

    samples: Floats
    offset_s: float  # Where `samples` begins in the recording; negative if silence was added.
    stretches_s: tuple[tuple[float, float], ...]  # Sound between pauses, timed within `samples`.
    peak_dbfs: float  # Of the recording, before the level was set.
    range_db: float  # From the background to the peak.
    edges_db: tuple[float, float]  # The recording's first and last 20 ms, against the peak.

    @property
    def duration_s(self) -> float:
        return self.stretches_s[-1][1] - self.stretches_s[0][0]


def find_speech(audio: Audio) -> Speech:
    # Digital silence is no background: left in, it would move the noise floor and the frames.
    sounding = audio.samples != 0
    first, last = int(sounding.argmax()), len(sounding) - int(sounding[::-1].argmax())
    inner = audio.samples[first:last]
    samples = Audio(inner - inner.mean(), audio.rate_hz).at_rate()
    samples = np.pad(samples, (0, max(0, WINDOW - len(samples))))

    bands_db, level_db = _levels(samples)
    steady_db = _without_clicks(level_db)
    peak_db = float(steady_db.max())
    stretches = _stretches(_active(bands_db), steady_db >= peak_db - _LOUD_DB)

    margin = round(MARGIN_S / HOP_S)
    start, end = stretches[0][0] - margin, stretches[-1][1] + margin
    kept = np.pad(samples, margin * HOP)[(start + margin) * HOP : (end + margin) * HOP]
    gain = SPEECH_RMS / 10 ** (max(peak_db, -100) / 20)
    return Speech(
        samples=np.clip(kept * np.float32(gain), -1, 1),
        offset_s=first / audio.rate_hz + start * HOP_S,
        stretches_s=tuple(((a - start) * HOP_S, (b - start) * HOP_S) for a, b in stretches),
        peak_dbfs=peak_db,
        range_db=peak_db - percentile(level_db, 5),
        edges_db=(float(level_db[:2].max()) - peak_db, float(level_db[-2:].max()) - peak_db),
    )


def _levels(samples: Floats) -> tuple[Floats, Floats]:
    """Decibels from full scale for each hop: in each band, and in all."""
    power = power_spectrogram(samples)
    bands = np.stack([power[:, band].sum(axis=1) for band in _BANDS]) * _MEAN_SQUARE + 1e-14
    return 10 * np.log10(bands), 10 * np.log10(bands.sum(axis=0))


def _without_clicks(level_db: Floats) -> Floats:
    windows = sliding_window_view(np.pad(level_db, _CLICK_HOPS // 2, mode="edge"), _CLICK_HOPS)
    return np.sort(windows)[:, _CLICK_HOPS // 2]


def _active(bands_db: Floats) -> NDArray[np.bool_]:
    active = np.zeros(bands_db.shape[1], dtype=bool)
    for band_db in bands_db:
        floor_db = percentile(band_db, 15)
        peak_db = _without_clicks(band_db).max()
        active |= band_db > max(floor_db + _ABOVE_NOISE_DB, peak_db - _FAINT_DB)
    return active


def _stretches(active: NDArray[np.bool_], loud: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Runs of sound, bridged over short gaps, that are loud somewhere. Else the whole clip."""
    hops = np.flatnonzero(active)
    runs = np.split(hops, np.flatnonzero(np.diff(hops) > _GAP_HOPS) + 1)
    found = [(int(run[0]), int(run[-1]) + 1) for run in runs if loud[run].sum() >= _CLICK_HOPS]
    return found or [(0, len(active))]
