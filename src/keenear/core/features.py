"""The front ends of the encoder families, in numpy, so that training and use share them."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from keenear.core.audio import MODEL_RATE_HZ, Floats

WINDOW = MODEL_RATE_HZ * 25 // 1000
HOP = MODEL_RATE_HZ // 100
FRAME_S = 2 * HOP / MODEL_RATE_HZ  # Every encoder gives one frame for two hops.
MIN_SAMPLES = 10 * HOP  # Shorter input is padded: W2V-BERT's statistics need several frames.


@dataclass(frozen=True)
class FrontEnd:
    """How samples become an encoder's input."""

    kind: Literal["whisper", "w2v-bert", "waveform"]
    mels: int = 80

    def __call__(self, samples: Floats) -> Floats:
        """16 kHz samples to `(time, features)`. A waveform has one feature."""
        samples = np.pad(samples, (0, max(0, MIN_SAMPLES - len(samples))))
        if self.kind == "whisper":
            return whisper_log_mel(samples, self.mels)
        if self.kind == "w2v-bert":
            return _stacked_fbank(samples, self.mels)
        standard: Floats = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        return standard[:, None]


def power_spectrogram(samples: Floats) -> Floats:
    """`(len // HOP, 201)`: 25 ms Hann windows centred every 10 ms, in steps of 40 Hz."""
    padded = np.pad(samples, WINDOW // 2, mode="reflect")
    frames = sliding_window_view(padded, WINDOW)[::HOP][:-1]
    spectrum = np.fft.rfft(frames * _hann())
    return (spectrum.real**2 + spectrum.imag**2).astype(np.float32, copy=False)


def percentile(values: Floats, percent: float) -> float:
    """As numpy's, whose overhead would be a tenth of the time that a word takes."""
    ordered = np.sort(values)
    place, share = divmod((len(ordered) - 1) * percent / 100, 1)
    low, high = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
    return float(low + (high - low) * share)


def whisper_log_mel(samples: Floats, mels: int = 80) -> Floats:
    log_mel = np.log10(np.maximum(power_spectrogram(samples) @ _slaney_filters(mels), 1e-10))
    scaled: Floats = (np.maximum(log_mel, log_mel.max() - 8) + 4) / 4
    return scaled


def _stacked_fbank(samples: Floats, mels: int) -> Floats:
    """Kaldi's filter bank, normalised over the clip, with two frames side by side."""
    frames = sliding_window_view(samples.astype(np.float64) * 32768, WINDOW)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW) ** 0.85, 512)) ** 2
    fbank = np.log(np.maximum(power @ _kaldi_filters(mels), np.finfo(np.float32).eps))
    fbank = (fbank - fbank.mean(axis=0)) / np.sqrt(fbank.var(axis=0, ddof=1) + 1e-7)
    stacked: Floats = fbank[: len(fbank) // 2 * 2].reshape(-1, 2 * mels).astype(np.float32)
    return stacked


@cache
def _hann() -> Floats:
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def _slaney_filters(mels: int) -> Floats:
    # Slaney's scale is linear up to 1 kHz, which is 15 mel, and logarithmic above.
    step = np.log(6.4) / 27
    points = np.linspace(0, 15 + np.log(MODEL_RATE_HZ / 2000) / step, mels + 2)
    edges_hz = np.where(points < 15, points * 200 / 3, 1000 * np.exp(step * (points - 15)))
    filters = _triangles(np.fft.rfftfreq(WINDOW, 1 / MODEL_RATE_HZ), edges_hz)
    filters *= 2 / (edges_hz[2:] - edges_hz[:-2])
    return filters


@cache
def _kaldi_filters(mels: int) -> Floats:
    bins = np.log1p(np.fft.rfftfreq(512, 1 / MODEL_RATE_HZ) / 700)
    return _triangles(bins, np.linspace(np.log1p(20 / 700), bins[-1], mels + 2))


def _triangles(bins: np.ndarray, edges: np.ndarray) -> Floats:
    rising = (bins[:, None] - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - bins[:, None]) / np.diff(edges)[1:]
    filters: Floats = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    return filters
