"""Change a waveform's tempo, room, microphone and background, whatever its encoder."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveFloat

from keenear.core.audio import MODEL_RATE_HZ, Audio, Floats
from keenear.core.speech import SPEECH_RMS
from keenear.networks.shapes import Settings

_GRAIN = MODEL_RATE_HZ * 12 // 1000  # Half a grain's length, and the step between grains.
_SEARCH = MODEL_RATE_HZ * 6 // 1000  # Half the period of the lowest voice.
_GRAIN_WINDOW = np.hanning(2 * _GRAIN + 1)[:-1].astype(np.float32)


class AugmentSettings(Settings):
    """Ranges are drawn from evenly on a log scale; a single number is a probability."""

    speed: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)  # Pitch, formants and tempo together.
    stretch: tuple[PositiveFloat, PositiveFloat] = (1.0, 1.0)  # Length alone.
    equalise: float = Field(default=0.0, ge=0, le=1)
    reverberate: float = Field(default=0.0, ge=0, le=1)
    noise: float = Field(default=0.0, ge=0, le=1)
    noise_snr_db: tuple[float, float] = (18.0, 62.0)
    overdrive: float = Field(default=0.0, ge=0, le=1)


def draw_ratio(span: tuple[float, float], rng: np.random.Generator) -> float:
    return float(span[0] * (span[1] / span[0]) ** rng.random())


def change_speed(samples: Floats, speed: float) -> Floats:
    return Audio(samples, MODEL_RATE_HZ).at_rate(MODEL_RATE_HZ / speed)


def change_tempo(samples: Floats, before: Sequence[float], after: Sequence[float]) -> Floats:
    """Move the samples at `before` to `after`, keeping the pitch, by overlapping like grains."""
    if np.allclose(before, after):
        return samples
    length = round(after[-1])
    border = _GRAIN + _SEARCH
    padded = np.pad(samples, (border, 4 * border))
    grains = sliding_window_view(padded, 2 * _GRAIN)
    places = np.arange(0, length + _GRAIN, _GRAIN)
    stretched = np.zeros(places[-1] + 2 * _GRAIN, dtype=np.float32)
    follower = _SEARCH
    for place, ideal in zip(places, np.interp(places, after, before).astype(int), strict=True):
        if not ideal <= follower <= ideal + 2 * _SEARCH:
            nearby = padded[ideal : ideal + 2 * border]
            follower = ideal + int(np.correlate(nearby, grains[follower]).argmax())
        stretched[place : place + 2 * _GRAIN] += grains[follower] * _GRAIN_WINDOW
        follower += _GRAIN
    return stretched[_GRAIN : _GRAIN + length]


def change_recording(
    samples: Floats, settings: AugmentSettings, rng: np.random.Generator
) -> Floats:
    """Another room, background and microphone. The length stays the same."""
    size = 1 << (len(samples) + MODEL_RATE_HZ // 4).bit_length()
    frequencies_hz = np.fft.rfftfreq(size, 1 / MODEL_RATE_HZ)
    spectrum = np.fft.rfft(samples, size)
    if rng.random() < settings.reverberate:
        spectrum *= np.fft.rfft(_room(rng), size)
    if rng.random() < settings.equalise:
        spectrum *= _microphone(frequencies_hz, rng)
    changed = np.fft.irfft(spectrum, size)[: len(samples)]
    changed *= np.sqrt(np.square(samples).sum() / (np.square(changed).sum() + 1e-12))
    if rng.random() < settings.noise:
        changed += _background(frequencies_hz, len(samples), settings.noise_snr_db, rng)
    if rng.random() < settings.overdrive:
        limit = np.abs(changed).max() * rng.uniform(0.3, 0.9)
        changed = np.clip(changed, -limit, limit)
    return changed.astype(np.float32)


def _room(rng: np.random.Generator) -> Floats:
    """The direct sound, then noise that dies away."""
    decay_s = rng.uniform(0.1, 0.7)
    times_s = np.arange(MODEL_RATE_HZ // 4) / MODEL_RATE_HZ
    tail = rng.standard_normal(len(times_s)) * 1000 ** (-times_s / decay_s) * (times_s > 0.002)
    tail *= 10 ** (-rng.uniform(0, 18) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    response: Floats = tail.astype(np.float32)
    return response


def _microphone(frequencies_hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A tilt, broad bumps, a loss of bass, and now and then of the top."""
    octaves = np.log2((frequencies_hz + 100) / 1100)
    knots = np.linspace(octaves[0], octaves[-1], 10)
    gain_db = rng.normal(0, 2.2) * octaves + np.interp(octaves, knots, rng.normal(0, 3.5, 10))
    gain = 10 ** (gain_db / 20) / (1 + (rng.uniform(20, 250) / (frequencies_hz + 1)) ** 2)
    if rng.random() < 0.15:
        gain /= 1 + (frequencies_hz / rng.uniform(6000, 7800)) ** 24
    return np.asarray(gain)


def _background(
    frequencies_hz: np.ndarray, length: int, snr_db: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """Coloured noise, with now and then the tap of a key or a button."""
    white = rng.standard_normal(2 * len(frequencies_hz), dtype=np.float32).view(np.complex64)
    colour = (frequencies_hz + 50) ** -rng.uniform(0, 1.1) * _microphone(frequencies_hz, rng)
    noise = np.fft.irfft(white * colour.astype(np.float32))[:length]
    noise *= SPEECH_RMS / noise.std() * 10 ** (-rng.uniform(*snr_db) / 20)
    if rng.random() < 0.15:
        edge = rng.integers(min(length, MODEL_RATE_HZ // 8))
        tapped = noise[edge if rng.random() < 0.5 else length - 1 - edge :][:800]
        ring = np.convolve(rng.standard_normal(800), np.hanning(rng.integers(3, 24)))[: len(tapped)]
        tap = ring * np.exp(-np.arange(len(tapped)) / rng.uniform(20, 150))
        tapped += tap * SPEECH_RMS * draw_ratio((0.05, 2), rng) / (np.abs(tap).max() + 1e-9)
    return noise
