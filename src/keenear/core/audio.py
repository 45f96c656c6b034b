"""Read any audio or video file as mono samples, and change their rate."""

import io
import wave
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
import soxr
from numpy.typing import NDArray

from keenear.core.errors import KeenearError

Floats = NDArray[np.float32]
AudioSource = str | PathLike[str] | bytes

MODEL_RATE_HZ = 16_000
# Containers that hold their own samples. Playlists are left out: they make FFmpeg open other
# files and addresses.
_CONTAINERS = "wav,w64,flac,mp3,mov,ogg,matroska,aac,aiff,caf,amr,asf,avi,au,mpegts,nistsphere"
# Probing a WAV file for hidden compressed streams takes twenty times as long as decoding it.
_OPEN_OPTIONS = {"format_whitelist": _CONTAINERS, "max_probe_packets": "1"}
_WAV_SLACK_BYTES = 1024  # Some programs miscount their own header.
_WAV_UNKNOWN_BYTES = 0x7F00_0000  # Those that write to a pipe state 2 or 4 GB.


@dataclass(frozen=True)
class Audio:
    """Mono samples, with full scale at 1."""

    samples: Floats
    rate_hz: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    def at_rate(self, rate_hz: float = MODEL_RATE_HZ) -> Floats:
        """The samples at another rate. soxr keeps a child's /s/ near 8 kHz from aliasing."""
        if rate_hz == self.rate_hz:
            return self.samples
        resampled: Floats = soxr.resample(self.samples, self.rate_hz, rate_hz)
        return resampled

    def to_wav(self) -> bytes:
        """A 16-bit WAV file."""
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, self.rate_hz, 0, "NONE", ""))
            writer.writeframes(to_int16(self.samples).astype("<i2").tobytes())
        return file.getvalue()


def to_int16(samples: Floats) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def read_audio(source: AudioSource, *, max_s: float, channel: int | None = None) -> Audio:
    """Decode a path or a file's bytes at its own rate, refusing anything over `max_s`.

    `channel` counts from 1. Without it the strongest channel is taken: a mean would halve a
    recording with one dead channel and cancel one wired in opposite phase.
    """
    blocks, duration_s, rate_hz = [], 0.0, 0
    for block, rate_hz in decode_blocks(source):
        blocks.append(block)
        # Live WebM states no duration, so the limit is held while decoding.
        duration_s += block.shape[1] / rate_hz
        if duration_s > max_s:
            raise KeenearError(f"{_name(source)} is longer than the limit of {max_s:g} s.")
    if not blocks:
        raise KeenearError(f"{_name(source)} holds no sound.")
    channels = np.concatenate(blocks, axis=1)
    if channel is None:
        channel = 1 if len(channels) == 1 else int(channels.var(axis=1).argmax()) + 1
    if not 1 <= channel <= len(channels):
        raise KeenearError(f"{_name(source)} has no channel {channel}, only 1 to {len(channels)}.")
    return Audio(channels[channel - 1].copy(), rate_hz)


def decode_blocks(source: AudioSource) -> Iterator[tuple[Floats, int]]:
    """Yield `(channels, samples)` blocks of about a second with their rate, in bounded memory."""
    try:
        with ExitStack() as stack:
            # An open file, because FFmpeg would take a string for a URL.
            file: BinaryIO = (
                io.BytesIO(source)
                if isinstance(source, bytes)
                else stack.enter_context(Path(source).open("rb"))
            )
            container = stack.enter_context(av.open(file, "r", container_options=_OPEN_OPTIONS))
            if not container.streams.audio:
                raise KeenearError(f"{_name(source)} has no sound track.")
            yield from _blocks(container.decode(audio=0), source)
            if file.seekable() and _is_cut_short(file, container.format.name):
                raise KeenearError(f"{_name(source)} has lost its end; copy or record it again.")
    except (av.FFmpegError, ValueError) as error:
        raise KeenearError(f"{_name(source)} is damaged or is not an audio file.") from error
    except OSError as error:
        raise KeenearError(f"{_name(source)} cannot be read: {error.strerror}.") from error


def _is_cut_short(file: BinaryIO, container: str) -> bool:
    """FFmpeg reads what there is of a WAV or M4A file without a word, so its size is checked."""
    size = file.seek(0, io.SEEK_END)
    if container == "wav":
        file.seek(4)
        return size + _WAV_SLACK_BYTES < int.from_bytes(file.read(4), "little") < _WAV_UNKNOWN_BYTES
    end, box = 0, b""
    while container.startswith("mov") and end < size:
        file.seek(end)
        box = file.read(16)
        length = int.from_bytes(box[:4])
        length = int.from_bytes(box[8:]) if length == 1 else length
        end += length if length >= 8 else size - end  # A length of 0 means all that is left.
    return end > size and box[4:8] == b"mdat"


def _blocks(frames: Iterator[av.AudioFrame], source: AudioSource) -> Iterator[tuple[Floats, int]]:
    # Packed floats: av's planar arrays fail from eight channels up.
    converter = av.AudioResampler(format="flt", frame_size=48_000)
    for frame in _then_none(frames):
        for converted in converter.resample(frame):
            block = converted.to_ndarray().reshape(converted.samples, -1).T
            if not np.isfinite(block).all():
                raise KeenearError(f"{_name(source)} is damaged: some samples are not numbers.")
            yield block.astype(np.float32, copy=False), converted.sample_rate


def _then_none(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    for frame in frames:
        frame.pts = None  # Browsers write uneven time stamps, which must not move samples.
        yield frame
    yield None  # Flushes the converter.


def _name(source: AudioSource) -> str:
    return "The recording" if isinstance(source, bytes) else str(source)
