"""Cut a recording of any length into the pieces a network hears, in training as in use."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from keenear.core.audio import MODEL_RATE_HZ, Audio, Floats, decode_blocks, to_int16
from keenear.core.errors import KeenearError
from keenear.core.speech import HOP_S, MARGIN_S, SPEECH_RMS, find_speech

MAX_PIECE_S = 30  # Whisper has no positions beyond this.
_PAUSE_HOPS = 30
_PAUSE_DB = 25  # A pause is this far under the loud parts around it.
_GAP_HOPS = 10  # Where nobody pauses, the cut goes in the quietest stretch of this length.
_SILENT_DBFS = -75
_STEADY_DB = 6  # Sound that varies less than this is a hum or a hiss.
# W2V-BERT normalises each clip, and the logarithm of digital silence would swamp the speech.
_DITHER = SPEECH_RMS / 1000


@dataclass(frozen=True)
class Piece:
    """Trimmed speech at 16 kHz and a fixed level. `samples` is empty where nobody speaks."""

    samples: Floats
    offset_s: float  # Where `samples` begins in the recording; negative if silence was added.
    start_s: float  # The part of the recording that it was taken from.
    end_s: float


def cut_pieces(
    path: Path, piece_s: tuple[float, float], channel: int | None = None
) -> Iterator[Piece]:
    """A recording that fits the longer of `piece_s` is one piece. Others are cut in pauses.

    Only one piece is held at a time. Without `channel`, each takes its strongest.
    """
    shortest_s, longest_s = piece_s
    held: list[Floats] = []
    done = rate_hz = 0
    for block, rate_hz in decode_blocks(path):
        if channel is not None and not 1 <= channel <= len(block):
            raise KeenearError(f"{path} has no channel {channel}, only 1 to {len(block)}.")
        held.append(block if channel is None else block[channel - 1 : channel])
        # Trimming may add a margin at each end.
        room = int((longest_s - 2 * MARGIN_S - HOP_S) * rate_hz)
        while sum(part.shape[1] for part in held) > room:
            channels = np.concatenate(held, axis=1)
            window = channels[:, :room]
            cut = _pause(window, rate_hz, shortest_s) or _quietest(window, rate_hz)
            yield _piece(channels[:, :cut], done, rate_hz)
            held, done = [channels[:, cut:]], done + cut
    if not held:
        raise KeenearError(f"{path} holds no sound.")
    channels = np.concatenate(held, axis=1)
    # The end of a long recording is cut like the rest: a decoder stops after one sentence if it
    # was trained on single ones.
    while done and (pause := _pause(channels, rate_hz, shortest_s)):
        yield _piece(channels[:, :pause], done, rate_hz)
        channels, done = channels[:, pause:], done + pause
    yield _piece(channels, done, rate_hz)


def measure_s(path: Path) -> float:
    """A recording's length by its samples, as headers and corpus tables are often wrong."""
    return sum(block.shape[1] / rate_hz for block, rate_hz in decode_blocks(path))


def from_int16(samples: NDArray[np.int16]) -> Floats:
    return samples.astype(np.float32) / np.float32(32768)


def _pause(channels: Floats, rate_hz: int, shortest_s: float) -> int | None:
    """The middle of the first pause that has `shortest_s` of sound before it, and some after."""
    power, hop = _power(channels, rate_hz)
    if len(power) <= _PAUSE_HOPS:
        return None
    sounding = np.flatnonzero(power > np.percentile(power, 95) * 10 ** (-_PAUSE_DB / 10))
    before, after = sounding[:-1], sounding[1:]
    late = after - sounding[:1] >= shortest_s / HOP_S
    middles = ((before + after) // 2)[late & (after - before > _PAUSE_HOPS)]
    return int(middles[0]) * hop if len(middles) else None


def _quietest(channels: Floats, rate_hz: int) -> int:
    """The quietest moment of the second half."""
    power, hop = _power(channels, rate_hz)
    half = len(power) // 2
    gaps = sliding_window_view(power[half:], _GAP_HOPS).sum(axis=1)
    return (half + int(gaps.argmin()) + _GAP_HOPS // 2) * hop


def _power(channels: Floats, rate_hz: int) -> tuple[Floats, int]:
    """Of each hop, and the samples in a hop."""
    hop = max(1, round(HOP_S * rate_hz))
    hops = len(channels[0]) // hop
    return channels[:, : hops * hop].reshape(len(channels), hops, hop).var(axis=2).sum(axis=0), hop


def _piece(channels: Floats, start: int, rate_hz: int) -> Piece:
    start_s, end_s = start / rate_hz, (start + channels.shape[1]) / rate_hz
    speech = find_speech(Audio(channels[channels.var(axis=1).argmax()], rate_hz))
    if speech.peak_dbfs < _SILENT_DBFS or speech.range_db < _STEADY_DB:
        return Piece(np.zeros(0, np.float32), start_s, start_s, end_s)
    # Rounded as the training cache stores it, so that both give the network the same numbers.
    samples = from_int16(to_int16(speech.samples + _dither()[: len(speech.samples)]))
    return Piece(samples, start_s + speech.offset_s, start_s, end_s)


@cache
def _dither() -> Floats:
    noise = np.random.default_rng(0).normal(0, _DITHER, MAX_PIECE_S * MODEL_RATE_HZ)
    return noise.astype(np.float32)
