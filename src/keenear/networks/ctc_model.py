"""An encoder with a CTC head."""

from typing import Any

import transformers
from torch import Tensor, nn

from keenear.networks.encoders import Encoder, build_encoder
from keenear.networks.layers import LocalMixer, PostEncoder, valid_frames
from keenear.networks.shapes import HeadSettings


class CtcHead(nn.Module):
    """Hidden frames to log-probabilities: of CTC tokens, and if asked of the phone every 10 ms."""

    def __init__(self, width: int, tokens: int, shape: HeadSettings, phone_frames: bool) -> None:
        super().__init__()
        self.shape = shape
        self.layers = nn.ModuleList(LocalMixer(width) for _ in range(shape.local_mixers))
        if layers := shape.post_encoder_layers:
            self.layers.append(
                PostEncoder(
                    width, layers, shape.width, shape.feed_forward, shape.heads, shape.dropout
                )
            )
        self.tokens = nn.Linear(width, tokens)
        self.phone_frames = nn.Linear(width, 2 * tokens) if phone_frames else None

    def forward(self, hidden: Tensor, frames: Tensor | None = None) -> tuple[Tensor, ...]:
        valid = None if frames is None else valid_frames(frames, hidden.shape[1])
        for layer in self.layers:
            hidden = layer(hidden, valid)
        logits = [self.tokens(hidden)]
        if self.phone_frames is not None:
            logits.append(self.phone_frames(hidden).unflatten(-1, (2, -1)).flatten(1, 2))
        return tuple(scores.float().log_softmax(dim=-1) for scores in logits)


class CtcModel(nn.Module):
    def __init__(
        self, encoder: Encoder, tokens: int, head: HeadSettings, phone_frames: bool = False
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = CtcHead(encoder.width, tokens, head, phone_frames)

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, ...]:
        frames = None if lengths is None else self.encoder.frames(lengths)
        outputs: tuple[Tensor, ...] = self.head(self.encoder(features, lengths), frames)
        return outputs

    def describe(self) -> dict[str, Any]:
        """What `rebuild` needs, for a model folder."""
        config = self.encoder.config.to_dict()
        config.pop("_name_or_path", None)  # It may be a folder on the trainer's machine.
        return {
            "encoder": config,
            "window": getattr(self.encoder, "window", 0),
            "head": self.head.shape.model_dump(),
            "phone_frames": self.head.phone_frames is not None,
        }

    @classmethod
    def rebuild(cls, description: dict[str, Any], tokens: int) -> "CtcModel":
        """The described network, with random weights."""
        config = transformers.AutoConfig.for_model(**description["encoder"])
        encoder = build_encoder(config, window=description["window"])
        return cls(
            encoder, tokens, HeadSettings(**description["head"]), description["phone_frames"]
        )
