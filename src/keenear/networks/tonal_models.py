"""An encoder whose output is conditioned on tone, and that encoder under a CTC head."""

from typing import Any

import torch
from torch import Tensor, nn

from keenear.core.audio import Floats
from keenear.networks.ctc_model import CtcHead
from keenear.networks.encoders import Encoder
from keenear.networks.shapes import HeadSettings
from keenear.networks.tonal_shapes import CtcSettings, ToneSettings
from keenear.networks.tone_adapter import FramePitch, GatedToneAdapters

_MASK_SPAN = 3  # Frames.


class TonalModel(nn.Module):
    """What the CTC and Whisper models share."""

    def __init__(self, encoder: Encoder, tone: ToneSettings) -> None:
        super().__init__()
        self.encoder, self.tone = encoder, tone
        # On a side stream, so that a seed starts the layers after these alike in every condition.
        with torch.random.fork_rng(devices=[]):
            adapted = tone.adapters != "off"
            self.adapters = GatedToneAdapters(encoder.width, tone.bottleneck) if adapted else None
            self.frame_pitch = FramePitch(encoder.width) if tone.frame_pitch else None

    def features(self, samples: Floats) -> Floats:
        return self.encoder.front_end(samples)

    def encode(
        self,
        features: Tensor,
        lengths: Tensor | None = None,
        tone: Tensor | None = None,
        pitch: Tensor | None = None,
        cached: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Hidden frames and their counts. If `cached`, `features` is the encoder's output."""
        hidden = features
        if not cached:
            hidden = self.encoder(features, lengths)
            lengths = None if lengths is None else self.encoder.frames(lengths)
        if self.frame_pitch is not None:
            hidden = self.frame_pitch(hidden, pitch)
        if self.adapters is not None:
            hidden = self.adapters(hidden, tone)
        return hidden, lengths

    def describe(self) -> dict[str, Any]:
        """The network's shape, for a model folder."""
        config = self.encoder.config.to_dict()
        config.pop("_name_or_path", None)  # It may be a folder on the trainer's machine.
        window = getattr(self.encoder, "window", 0)
        return {"encoder": config, "window": window, "tone": self.tone.model_dump()}


class TonalCtcModel(TonalModel):
    def __init__(
        self,
        encoder: Encoder,
        tone: ToneSettings,
        tokens: int,
        head: HeadSettings,
        ctc: CtcSettings,
    ) -> None:
        super().__init__(encoder, tone)
        self.ctc = ctc
        self.narrow: nn.Module = nn.Identity()
        if ctc.width:
            self.narrow = nn.Sequential(
                nn.LayerNorm(encoder.width), nn.Linear(encoder.width, ctc.width)
            )
        self.head = CtcHead(ctc.width or encoder.width, tokens, head, phone_frames=False)

    def forward(self, **inputs: Any) -> tuple[Tensor, ...]:
        """Log-probabilities for the inputs of `encode`; and, given lengths, each clip's frames."""
        hidden, frames = self.encode(**inputs)
        if self.training:
            hidden = self._masked(hidden)
        [log_probs] = self.head(self.narrow(hidden), frames)
        return (log_probs,) if frames is None else (log_probs, frames)

    def describe(self) -> dict[str, Any]:
        shapes = {"head": self.head.shape.model_dump(), "ctc": self.ctc.model_dump()}
        return super().describe() | shapes

    def _masked(self, hidden: Tensor) -> Tensor:
        """SpecAugment's idea after the encoder, where it also works on cached output."""
        clips, frames, width = hidden.shape
        if share := self.ctc.mask_channels:
            hidden = hidden * nn.functional.dropout(hidden.new_ones(clips, 1, width), share)
        if share := self.ctc.mask_frames:
            starts = torch.rand(clips, 1, frames + _MASK_SPAN - 1) < share / _MASK_SPAN
            spans = nn.functional.max_pool1d(starts.to(hidden), _MASK_SPAN, stride=1)
            hidden = hidden * (1 - spans.transpose(1, 2))
        return hidden
