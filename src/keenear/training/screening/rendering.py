"""Turn a planned example into samples, with the place of each of its phones."""

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.speech import SPEECH_RMS
from keenear.screening.phones import AFFRICATE, SIBILANTS, VOWELS
from keenear.screening.segmenter import Ints
from keenear.screening.splicing import join
from keenear.training.augment import (
    AugmentSettings,
    change_recording,
    change_speed,
    change_tempo,
    draw_ratio,
)
from keenear.training.screening.examples import Example, Sound


def render(
    example: Example, augment: AugmentSettings, rng: np.random.Generator
) -> tuple[Floats, Ints]:
    """The samples, and `(phones, 2)` bounds, which are empty for an unsegmented recording."""
    sounds = example.sounds
    lengths = np.array([len(sound.piece) for sound in sounds])
    before = np.cumsum([0, *lengths]) / example.speed
    after = np.cumsum([0, *(lengths * example.stretches)]) / example.speed
    samples = join([sound.piece for sound in sounds], [sound.gain for sound in sounds])
    samples = change_tempo(change_speed(samples, example.speed), before.tolist(), after.tolist())
    _fade(samples, _fade_length(sounds[0], after[1], rng, ending=False))
    _fade(samples[::-1], _fade_length(sounds[-1], after[-1] - after[-2], rng, ending=True))
    if any(sound.slot for sound in sounds):
        _set_level(samples)
    samples = change_recording(np.pad(samples, example.margins), augment, rng)
    edges = after.astype(np.int64) + example.margins[0]
    bounds = np.stack([edges[:-1], edges[1:]], axis=1)[[bool(sound.slot) for sound in sounds]]
    if augment.noise and len(bounds):
        _silence_margins(samples, bounds[0, 0], bounds[-1, 1], rng)
        samples *= draw_ratio((0.7, 1.5), rng)
    return samples, bounds


def _set_level(samples: Floats) -> None:
    """A word from the quiet end of a sentence gets the level that it would have alone."""
    block = min(len(samples), MODEL_RATE_HZ // 15)
    blocks = samples[: len(samples) // block * block].reshape(-1, block)
    samples *= SPEECH_RMS / (blocks.std(axis=1).max() + 1e-4)


def _fade_length(sound: Sound, length: float, rng: np.random.Generator, *, ending: bool) -> int:
    """A cut edge must swell and die as a spoken one does: a sudden s is heard as c."""
    if sound.slot is None:
        return 0
    phone = sound.slot.phone
    gradual = phone in AFFRICATE or (ending and (phone in VOWELS or phone in SIBILANTS))
    return int(length * rng.uniform(0.2, 0.6)) if gradual else MODEL_RATE_HZ // 150


def _fade(samples: Floats, length: int) -> None:
    samples[:length] *= np.linspace(0, 1, length, dtype=np.float32)[: len(samples)] ** 1.5


def _silence_margins(samples: Floats, start: int, end: int, rng: np.random.Generator) -> None:
    """A tightly cut file gets digital silence for its margins, right against the word."""
    if rng.random() < 0.25:
        samples[: rng.integers(start // 2, start + 1)] = 0
    if rng.random() < 0.25 and end < len(samples):
        samples[rng.integers(end, len(samples)) :] = 0
