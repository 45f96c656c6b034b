"""A recording as a greyscale spectrogram in a PNG file."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

from keenear.core.audio import Audio

# A child's s lies around 8 kHz, so the picture reaches well above the recogniser's band.
TOP_HZ = 12_000
_RATE_HZ = 2 * TOP_HZ
_COLUMNS, _ROWS = 720, 192
_WINDOW = round(0.008 * _RATE_HZ)
_RANGE_DB = 60
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def spectrogram_png(audio: Audio) -> bytes:
    """The whole recording from left to right, 0 Hz at the bottom, louder darker."""
    samples = np.pad(audio.at_rate(_RATE_HZ), (_WINDOW // 2, _WINDOW // 2 + 1))
    # Pre-emphasis lifts the fricatives, which are faint beside vowels.
    samples = samples[1:] - 0.95 * samples[:-1]
    starts = np.linspace(0, len(samples) - _WINDOW, _COLUMNS).astype(int)
    frames = samples[starts[:, None] + np.arange(_WINDOW)] * np.hanning(_WINDOW)
    level_db = 20 * np.log10(np.abs(np.fft.rfft(frames, 2 * _ROWS))[:, 1:] + 1e-9)
    below_peak = (max(level_db.max(), -_RANGE_DB) - level_db) / _RANGE_DB
    return _png((255 * np.clip(below_peak, 0, 1)).astype(np.uint8).T[::-1])


def _png(grey: NDArray[np.uint8]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width = grey.shape
    lines = np.pad(grey, ((0, 0), (1, 0)))  # Each line starts with its filter: none.
    return (
        PNG_SIGNATURE
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(lines.tobytes(), 1))
        + chunk(b"IEND", b"")
    )
