"""The settings that describe a tonal network, beyond those of `shapes`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from keenear.networks.shapes import Settings


class ToneSettings(Settings):
    # "shuffled" is the control: the same adapters, fed other clips' vectors.
    adapters: Literal["on", "off", "shuffled"] = "off"
    bottleneck: PositiveInt = 256
    frame_pitch: bool = False


class CtcSettings(Settings):
    width: NonNegativeInt = 0  # Narrow the encoder's output to this before the head; 0 does not.
    mask_frames: float = Field(
        default=0.0, ge=0, lt=1
    )  # The shares of its output hidden in training.
    mask_channels: float = Field(default=0.0, ge=0, lt=1)


class WhisperSettings(Settings):
    stand_in: str = "sw"  # Whisper has no token for these languages; Swahili's is the nearest.
    pad_to_30_s: bool = True  # As it was pretrained. Without, a 3 s clip costs a tenth.
