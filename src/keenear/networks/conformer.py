"""Quicker forms of two parts of a W2V-BERT layer, on the same weights."""

from typing import Any

import torch
from torch import Tensor, nn

from keenear.networks.layers import added_mask


def quicken(layer: Any) -> None:
    convolutions = layer.conv_module
    convolutions.pointwise_conv1 = _Pointwise(convolutions.pointwise_conv1)
    convolutions.pointwise_conv2 = _Pointwise(convolutions.pointwise_conv2)
    if layer.self_attn.position_embeddings_type == "relative_key":
        layer.self_attn.forward = _RelativeAttention(layer.self_attn)


class _Pointwise(nn.Module):
    """A convolution over one frame as the matrix product that it is, which int8 export covers."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        self.weight = convolution.weight

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden.transpose(1, 2), self.weight.squeeze(2)).transpose(1, 2)


class _RelativeAttention:
    """A query meets each distance vector once; transformers copies one for each pair of frames."""

    def __init__(self, attention: Any) -> None:
        self.attention = attention

    def __call__(
        self, hidden_states: Tensor, attention_mask: Tensor | None = None, **_: Any
    ) -> tuple[Tensor, None]:
        own, mask = self.attention, attention_mask
        query, key, value = (
            project(hidden_states).unflatten(-1, (own.num_heads, -1)).transpose(1, 2)
            for project in (own.linear_q, own.linear_k, own.linear_v)
        )
        query = query * own.head_size**-0.5
        places = torch.arange(hidden_states.shape[1], device=query.device)
        left, right = own.left_max_position_embeddings, own.right_max_position_embeddings
        distances = (places - places[:, None]).clamp(-left, right) + left
        # As an einsum, this product is left out of int8 export.
        by_distance = torch.einsum("bhld,pd->bhlp", query, own.distance_embedding.weight)
        scores = query @ key.transpose(2, 3)
        scores = scores + by_distance.gather(3, distances.expand_as(scores))
        if mask is not None:
            scores = scores + added_mask(mask).to(scores)
        mixed = own.dropout(scores.softmax(dim=-1)) @ value
        return own.linear_out(mixed.transpose(1, 2).flatten(2)), None
