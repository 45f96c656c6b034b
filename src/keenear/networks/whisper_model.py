"""Whisper with its decoder, over an encoder output that is conditioned on tone.

The decoder's layers are run here, not by transformers. Its decoder cannot mask the padding of the
encoder's output, and its `generate` would run the encoder again without the adapters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.ctc import force_align
from keenear.core.features import FRAME_S
from keenear.networks.encoders import WhisperEncoder, download
from keenear.networks.layers import attend, valid_frames
from keenear.networks.tonal_models import TonalModel
from keenear.networks.tonal_shapes import ToneSettings, WhisperSettings
from keenear.networks.whisper_text import WhisperText
from keenear.tonal.pieces import MAX_PIECE_S
from keenear.tonal.words import Hearing, before_loop, timed_words

# The cap that ends a loop, at twice the rate of fast speech. Banning repeats instead would break
# the reduplication that these languages really use.
_TOKENS_PER_S = 20
_SPARE_TOKENS = 8


@dataclass
class _Memory:
    """What a decoder has worked out so far: keys and values for each layer, and where it looked."""

    audio: list[tuple[Tensor, Tensor]]
    audible: Tensor  # (batch, 1, 1, frames)
    text: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    tokens: int = 0
    gaze: list[Tensor] | None = None  # If a list, it gets (batch, frames) for each call.


class TonalWhisperModel(TonalModel):
    def __init__(
        self,
        config: Any,
        source: str | None,
        text: WhisperText,
        tone: ToneSettings,
        whisper: WhisperSettings,
        window: int = 0,
    ) -> None:
        """With the weights of `source`, or with random ones."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        if source is None:
            model = transformers.WhisperModel(config)
        else:
            load = transformers.WhisperModel.from_pretrained
            model = download(source, lambda: load(source, config=config, dtype=torch.float32))
        super().__init__(WhisperEncoder(model.encoder, window), tone)
        self.decoder: Any = model.decoder
        self.text, self.whisper = text, whisper
        self.max_tokens: int = config.max_target_positions - len(text.prompt)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"whisper": self.whisper.model_dump()}

    def features(self, samples: Floats) -> Floats:
        if self.whisper.pad_to_30_s:
            samples = np.pad(samples, (0, MAX_PIECE_S * MODEL_RATE_HZ - len(samples)))
        return super().features(samples)

    def forward(self, labels: Tensor, label_lengths: Tensor, **inputs: Any) -> Tensor:
        """The mean loss of each clip's tokens and of its end token, given the prompt."""
        memory = self._listen(inputs)
        prompt = labels.new_tensor(self.text.prompt).expand(len(labels), -1)
        states = self._decode(torch.cat([prompt, labels], 1), memory)[:, prompt.shape[1] - 1 :]
        # Whisper pads with its end token, so what counts is told by length and never by value.
        targets = nn.functional.pad(labels, (0, 1))
        targets = targets.where(valid_frames(label_lengths, targets.shape[1]), self.text.end)
        counted = valid_frames(label_lengths + 1, targets.shape[1])
        return nn.functional.cross_entropy(self._logits(states[counted]), targets[counted])

    @torch.no_grad()
    def generate(self, durations_s: Sequence[float], **inputs: Any) -> list[Hearing]:
        """Greedy decoding of a batch, with words timed by where the decoder looked."""
        memory = self._listen(inputs)
        memory.gaze = []
        frames = [min(round(s / FRAME_S), memory.audible.shape[-1]) for s in durations_s]
        caps = [
            min(self.max_tokens, count, _SPARE_TOKENS + int(_TOKENS_PER_S * count * FRAME_S))
            for count in frames
        ]
        latest = torch.tensor([self.text.prompt] * len(caps), device=memory.audible.device)
        written: list[list[int]] = [[] for _ in caps]
        going, looped = set(range(len(caps))), set()
        while going:
            latest = self._logits(self._decode(latest, memory)[:, -1:]).argmax(dim=-1)
            for clip, token in enumerate(latest[:, 0].tolist()):
                if clip not in going or token == self.text.end:
                    going.discard(clip)
                elif len(written[clip]) < caps[clip]:
                    written[clip].append(token)
                else:
                    going.discard(clip)
                    looped.add(clip)
        gaze = torch.stack(memory.gaze, dim=2).float().cpu().numpy()  # (batch, frames, tokens)
        return [
            self._hearing(tokens, gaze[clip, : frames[clip], : len(tokens)], clip in looped)
            for clip, tokens in enumerate(written)
        ]

    def _hearing(self, tokens: list[int], gaze: Floats, looped: bool) -> Hearing:
        if not tokens:
            return Hearing(())
        # A frame belongs to the token that looked at it most, or to none if hardly any did.
        scores = np.log(np.column_stack([np.full(len(gaze), 0.5 / len(gaze)), gaze + 1e-9]))
        spans = force_align(scores.astype(np.float32), range(1, len(tokens) + 1))
        text, owners = self.text.decode(tokens)
        text = before_loop(text) if looped else text
        return Hearing(timed_words(text, [spans[owner] for owner in owners]), looped)

    def _listen(self, inputs: dict[str, Any]) -> _Memory:
        hidden, frames = self.encode(**inputs)
        assert frames is not None
        attentions = [layer.encoder_attn for layer in self.decoder.layers]
        return _Memory(
            [(attention.k_proj(hidden), attention.v_proj(hidden)) for attention in attentions],
            valid_frames(frames, hidden.shape[1])[:, None, None],
        )

    def _decode(self, tokens: Tensor, memory: _Memory) -> Tensor:
        """The states of `tokens`, which follow those already in `memory`."""
        places = torch.arange(memory.tokens + tokens.shape[1], device=tokens.device)
        new, memory.tokens = places[memory.tokens :], len(places)
        earlier = places <= new[:, None]
        states = self.decoder.embed_tokens(tokens) + self.decoder.embed_positions.weight[new]
        gazes = []
        for index, layer in enumerate(self.decoder.layers):
            own, cross, heads = layer.self_attn, layer.encoder_attn, layer.self_attn.num_heads
            normed = layer.self_attn_layer_norm(states)
            key, value = own.k_proj(normed), own.v_proj(normed)
            if index in memory.text:
                keys, values = memory.text[index]
                key, value = torch.cat([keys, key], 1), torch.cat([values, value], 1)
            memory.text[index] = key, value
            mixed = attend(own.q_proj(normed), key, value, heads, earlier)
            states = states + self._dropped(own.out_proj(mixed))

            query = cross.q_proj(layer.encoder_attn_layer_norm(states))
            key, value = memory.audio[index]
            mixed = attend(query, key, value, heads, memory.audible)
            states = states + self._dropped(cross.out_proj(mixed))
            # The later layers are those that follow the speech.
            if memory.gaze is not None and 2 * (index + 1) > len(self.decoder.layers):
                gazes.append(_gaze(query[:, -1], key, heads, memory.audible))

            inner = layer.activation_fn(layer.fc1(layer.final_layer_norm(states)))
            states = states + self._dropped(layer.fc2(inner))
        if memory.gaze is not None:
            memory.gaze.append(torch.stack(gazes).mean(dim=0))
        final: Tensor = self.decoder.layer_norm(states)
        return final

    def _dropped(self, change: Tensor) -> Tensor:
        return nn.functional.dropout(change, self.decoder.dropout, self.training)

    def _logits(self, states: Tensor) -> Tensor:
        """Over text and the end token alone: nothing else may be written."""
        table = self.decoder.embed_tokens.weight[: self.text.end + 1]
        return nn.functional.linear(states, table).float()


def _gaze(query: Tensor, keys: Tensor, heads: int, audible: Tensor) -> Tensor:
    """`(batch, frames)`: one token's attention to the audio, as a mean over the heads."""
    # Each head's part of the query, among zeros: one product then reads the keys as they lie.
    parts = torch.eye(heads).to(query).repeat_interleave(query.shape[-1] // heads, dim=1)
    scores = (query[:, None] * parts) @ keys.mT
    scores = scores * (query.shape[-1] // heads) ** -0.5
    weights: Tensor = scores.masked_fill(~audible[:, 0], -torch.inf).softmax(dim=-1)
    return weights.mean(dim=1)
