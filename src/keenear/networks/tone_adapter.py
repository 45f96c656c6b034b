"""The layers that bring tone into an encoder's output. Both start as the identity."""

import torch
from torch import Tensor, nn

from keenear.tonal.tone import PITCH_FRAME_WIDTH, ToneFeatures

ADAPTERS = 4
_GATE_WIDTH = 64
_PITCH_WIDTH = 64


class GatedToneAdapters(nn.Module):
    """Four parallel bottlenecks, each let through as far as the utterance's tone opens its gate."""

    def __init__(self, width: int, bottleneck: int) -> None:
        super().__init__()
        self.gates = nn.Sequential(
            nn.Linear(len(ToneFeatures().vector()), _GATE_WIDTH),
            nn.ReLU(),
            nn.Linear(_GATE_WIDTH, ADAPTERS),
            nn.Sigmoid(),
        )
        # The four lie side by side in one pair of matrices: the same sum in two products.
        self.down = nn.Linear(width, ADAPTERS * bottleneck)
        self.up = nn.Linear(ADAPTERS * bottleneck, width, bias=False)
        self.up_biases = nn.Parameter(torch.zeros(ADAPTERS, width))
        nn.init.zeros_(self.up.weight)

    def forward(self, hidden: Tensor, tone: Tensor) -> Tensor:
        gates = self.gates(tone)[:, None]  # (batch, 1, adapters)
        inner = self.down(hidden).relu().unflatten(-1, (ADAPTERS, -1)) * gates[..., None]
        change: Tensor = self.up(inner.flatten(2)) + gates @ self.up_biases
        return hidden + change


class FramePitch(nn.Module):
    """Adds each frame's own pitch, which five numbers an utterance cannot carry."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = nn.Linear(PITCH_FRAME_WIDTH, _PITCH_WIDTH)
        self.outer = nn.Linear(_PITCH_WIDTH, width, bias=False)
        nn.init.zeros_(self.outer.weight)

    def forward(self, hidden: Tensor, pitch: Tensor) -> Tensor:
        # Encoders differ by a frame or two at the end, and Whisper's may be padded to 30 s.
        pitch = torch.cat([pitch, torch.zeros_like(hidden[..., :PITCH_FRAME_WIDTH]).to(pitch)], 1)
        change: Tensor = self.outer(nn.functional.gelu(self.inner(pitch[:, : hidden.shape[1]])))
        return hidden + change
