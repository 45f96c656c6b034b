"""The layers that recipes put after an encoder."""

import torch
from torch import Tensor, nn

_SHORT_FRAMES = 512


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    """`(batch, frames)`: true where a frame is not padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def added_mask(mask: Tensor) -> Tensor:
    """An attention mask in the form that is added to the scores."""
    return ~mask * -1e4 if mask.dtype == torch.bool else mask


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Multi-head attention over `(batch, frames, width)` projections.

    `mask` is true where attention may go, or is added to the scores.
    """
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    if query.is_cpu and query.dtype == torch.bfloat16 and key.shape[2] <= _SHORT_FRAMES:
        # Here torch's fused kernel takes two to five times as long as the plain products.
        scores = query * query.shape[-1] ** -0.5 @ key.mT
        if mask is not None:
            scores = scores + added_mask(mask).to(scores)
        mixed: Tensor = scores.softmax(dim=-1) @ value
    else:
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask)
    return mixed.transpose(1, 2).flatten(2)


class PostEncoder(nn.Module):
    """A Transformer of its own width beside a residual path, so that it starts near identity."""

    def __init__(
        self, outer: int, layers: int, width: int, feed_forward: int, heads: int, dropout: float
    ) -> None:
        super().__init__()
        self.narrow = nn.Linear(outer, width)
        self.layers = nn.ModuleList(
            _TransformerLayer(width, feed_forward, heads, dropout) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)
        self.widen = nn.Linear(width, outer)
        nn.init.normal_(self.widen.weight, std=1e-3)

    def forward(self, hidden: Tensor, valid: Tensor | None) -> Tensor:
        inner = self.narrow(hidden)
        for layer in self.layers:
            inner = layer(inner, None if valid is None else valid[:, None, None])
        widened: Tensor = self.widen(self.norm(inner))
        return hidden + widened


class _TransformerLayer(nn.Module):
    """Written out because torch's own layer fixes the sequence length when exported."""

    def __init__(self, width: int, feed_forward: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, feed_forward),
            nn.GELU(),
            nn.Linear(feed_forward, width),
            nn.Dropout(dropout),
        )

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = self.project(hidden).chunk(3, dim=-1)
        hidden = hidden + self.merge(attend(query, key, value, self.heads, mask))
        fed: Tensor = hidden + self.feed_forward(hidden)
        return fed


class LocalMixer(nn.Module):
    """A depthwise convolution over 180 ms: the cheap way to tell the middle of a sound."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.across_time = nn.Conv1d(width, width, 9, padding=4, groups=width)
        self.across_width = nn.Sequential(nn.LayerNorm(width), nn.GELU(), nn.Linear(width, width))

    def forward(self, hidden: Tensor, valid: Tensor | None) -> Tensor:
        hidden = hidden if valid is None else hidden * valid[..., None]
        mixed: Tensor = self.across_width(self.across_time(hidden.transpose(1, 2)).transpose(1, 2))
        return hidden + mixed
