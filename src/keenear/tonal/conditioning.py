"""What a network is told of a clip's pitch, the same in training and in use."""

import zlib
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict

from keenear.core.audio import Floats
from keenear.tonal.tone import pitch_frames, tone_features

_DECOYS = 256
_MAX_DEVIATIONS = 5  # A clip unlike any in training must not drive the gates to their ends.


class ToneScaler(BaseModel):
    """The training set's mean and deviation of each tone feature."""

    model_config = ConfigDict(frozen=True)

    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    # For the shuffled control: training vectors that stand in for a clip's own.
    decoys: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def fit(cls, vectors: Floats, shuffled: bool, seed: int) -> "ToneScaler":
        deviation = vectors.std(axis=0)
        decoys = np.random.default_rng(seed).permutation(vectors)[: _DECOYS if shuffled else 0]
        return cls(
            mean=vectors.mean(axis=0).tolist(),
            deviation=np.where(deviation > 1e-6, deviation, 1).tolist(),
            decoys=decoys.tolist(),
        )

    def __call__(self, pitch_hz: Floats) -> Floats:
        if self.decoys:
            # Chosen by a checksum, so that a clip keeps its decoy in every batch and process.
            vector = np.array(self.decoys[zlib.crc32(pitch_hz.tobytes()) % len(self.decoys)])
        else:
            vector = tone_features(pitch_hz).vector()
        standard = (vector - np.array(self.mean)) / np.array(self.deviation)
        scaled: Floats = standard.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS).astype(np.float32)
        return scaled


class Conditioning(BaseModel):
    model_config = ConfigDict(frozen=True)

    scaler: ToneScaler | None = None  # None for a network without tone adapters.
    frame_pitch: bool = False

    def inputs(self, pitch: Callable[[], Floats]) -> dict[str, Floats]:
        """The network's inputs beside the features. `pitch` is called only if there are any."""
        if not (self.scaler or self.frame_pitch):
            return {}
        pitch_hz = pitch()
        inputs = {"tone": self.scaler(pitch_hz)} if self.scaler else {}
        return inputs | ({"pitch": pitch_frames(pitch_hz)} if self.frame_pitch else {})
