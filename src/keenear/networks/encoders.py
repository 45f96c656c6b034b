"""Whisper, wav2vec2 (XLSR, MMS), WavLM and W2V-BERT encoders behind one interface."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
import transformers
from torch import Tensor, nn

from keenear.core.errors import KeenearError
from keenear.core.features import FrontEnd
from keenear.networks.conformer import quicken
from keenear.networks.layers import attend, valid_frames

Loaded = TypeVar("Loaded")

_WAV2VEC2_LINEARS = r"attention\.(q|k|v|out)_proj|feed_forward\.(intermediate|output)_dense"
# The attention and feed-forward layers of each family, as LoRA finds them.
LORA_TARGETS = {
    "whisper": r"(q|k|v|out)_proj|fc1|fc2",
    "wav2vec2": _WAV2VEC2_LINEARS,
    "wavlm": _WAV2VEC2_LINEARS,
    "wav2vec2-bert": r"self_attn\.linear_(q|k|v|out)|ffn[12]\.(intermediate|output)_dense",
}
# SpecAugment hides a third of a one-second clip, which teaches a model to guess the right sound.
# It and layerdrop also draw from generators that a resumed run cannot restore.
_NO_MASKING = {
    "apply_spec_augment": False,
    "mask_time_prob": 0.0,
    "mask_feature_prob": 0.0,
    "layerdrop": 0.0,
    "add_adapter": False,
}


class Encoder(nn.Module):
    """`(batch, time, features)` to `(batch, frames, width)`, one frame for 20 ms."""

    def __init__(self, model: Any, front_end: FrontEnd) -> None:
        super().__init__()
        self.model = model
        self.front_end = front_end
        self.config = model.config
        self.width: int = model.config.hidden_size

    @property
    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = getattr(self.model, "encoder", self.model).layers
        return layers

    def frames(self, lengths: Tensor) -> Tensor:
        """How many frames inputs of these lengths give."""
        return lengths

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        mask = None if lengths is None else valid_frames(lengths, features.shape[1]).long()
        hidden: Tensor = self.model(features, attention_mask=mask).last_hidden_state
        return hidden


class ConformerEncoder(Encoder):
    """W2V-BERT."""

    def __init__(self, model: Any) -> None:
        mels = model.config.feature_projection_input_dim // 2
        super().__init__(model, FrontEnd("w2v-bert", mels))
        for layer in model.encoder.layers:
            quicken(layer)


class WaveformEncoder(Encoder):
    """wav2vec2 and WavLM."""

    def __init__(self, model: Any) -> None:
        super().__init__(model, FrontEnd("waveform"))
        model.feature_extractor._requires_grad = False  # Or it asks for the waveform's gradient.
        if model.config.model_type == "wavlm":
            for layer in model.encoder.layers:
                layer.attention.torch_multi_head_self_attention = _WavLmAttention(layer.attention)

    def frames(self, lengths: Tensor) -> Tensor:
        frames: Tensor = self.model._get_feat_extract_output_lengths(lengths)
        return frames

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        if lengths is None or self.config.feat_extract_norm == "layer":
            return super().forward(features[..., 0], lengths)
        # The base models normalise over time, so padding would change them whatever the mask.
        clips = [self.model(f[None, :n, 0])[0][0] for f, n in zip(features, lengths, strict=True)]
        return nn.utils.rnn.pad_sequence(clips, batch_first=True)


class _WavLmAttention:
    """WavLM reads its projections' weights without calling them, which would leave LoRA out."""

    def __init__(self, attention: Any) -> None:
        self.attention = attention

    def __call__(self, hidden: Tensor, mask: Tensor | None, bias: Tensor) -> tuple[Tensor, None]:
        own = self.attention
        bias = bias.unflatten(0, (-1, own.num_heads))
        if mask is not None:
            bias = bias.masked_fill(mask[:, None, None] != 1, -torch.inf)
        query, key, value = own.q_proj(hidden), own.k_proj(hidden), own.v_proj(hidden)
        return own.out_proj(attend(query, key, value, own.num_heads, bias)), None


class WhisperEncoder(Encoder):
    """Whisper's layers on as many frames as the clip has, not on 30 s of padding.

    With a `window`, a frame attends only to that many on each side, and training moves clips
    along the position table. A model trained on single words then also serves for sentences.
    """

    def __init__(self, model: Any, window: int = 0) -> None:
        super().__init__(model, FrontEnd("whisper", model.config.num_mel_bins))
        self.window = window
        # The sinusoids are a table of weights, which would otherwise be trained.
        table = model.embed_positions.weight.detach()
        del model.embed_positions.weight
        model.embed_positions.register_buffer("weight", table)

    def frames(self, lengths: Tensor) -> Tensor:
        return (lengths + 1) // 2

    def forward(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        if lengths is not None and lengths.min() == features.shape[1]:
            # Clips padded to 30 s need no mask, and a CPU's cache holds just one of them.
            if features.is_cpu and not self.training:
                return torch.cat([self(clip) for clip in features.split(1)])
            lengths = None
        hidden = nn.functional.gelu(self.model.conv1(features.transpose(1, 2)))
        if lengths is not None:
            hidden = hidden * valid_frames(lengths, features.shape[1])[:, None]
        hidden = nn.functional.gelu(self.model.conv2(hidden)).transpose(1, 2).contiguous()
        places = torch.arange(hidden.shape[1], device=hidden.device)
        table = self.model.embed_positions.weight
        mask = self._mask(places, lengths, hidden.dtype)
        if self.training and self.window:
            shifts = torch.rand(len(hidden), 1) ** 6 * (len(table) - len(places))
            places = places + shifts.to(places)
        hidden = hidden + table[places]
        for layer in self.layers:
            hidden = self._through(layer, hidden, mask)
        normalised: Tensor = self.model.layer_norm(hidden)
        return normalised

    def _through(self, layer: Any, hidden: Tensor, mask: Tensor | None) -> Tensor:
        own, normed = layer.self_attn, layer.self_attn_layer_norm(hidden)
        query, key, value = own.q_proj(normed), own.k_proj(normed), own.v_proj(normed)
        mixed = own.out_proj(attend(query, key, value, own.num_heads, mask))
        hidden = hidden + nn.functional.dropout(mixed, layer.dropout, self.training)
        fed = layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
        return hidden + nn.functional.dropout(fed, layer.dropout, self.training)

    def _mask(self, places: Tensor, lengths: Tensor | None, dtype: torch.dtype) -> Tensor | None:
        if lengths is None and not self.window:
            return None
        hidden = (places[:, None] - places).abs()[None, None] > (self.window or 1 << 30)
        if lengths is not None:
            hidden = hidden | (places >= self.frames(lengths)[:, None, None, None])
        return hidden.to(dtype) * -1e4


def read_config(source: str, layers: int = 0, dropout: float | None = None) -> Any:
    """The configuration of a hub model or a folder, cut to its first `layers` unless that is 0."""
    config = download(source, lambda: transformers.AutoConfig.from_pretrained(source))
    if config.model_type not in LORA_TARGETS:
        raise KeenearError(
            f"{source} is a {config.model_type} model; use wav2vec2, WavLM, W2V-BERT or Whisper."
        )
    if layers > config.num_hidden_layers:
        raise KeenearError(f"{source} has {config.num_hidden_layers} layers, not {layers}.")
    config.num_hidden_layers = layers or config.num_hidden_layers
    config.update({"encoder_layerdrop": 0.0} if config.model_type == "whisper" else _NO_MASKING)
    if dropout is not None:
        config.update({key: dropout for key in config.to_dict() if key.endswith("dropout")})
    return config


def build_encoder(config: Any, source: str | None = None, window: int = 0) -> Encoder:
    """An encoder with the weights of `source`, or with random ones."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if config.model_type == "whisper" and source is None:
        return WhisperEncoder(
            transformers.models.whisper.modeling_whisper.WhisperEncoder(config), window
        )
    if source is None:
        model = transformers.AutoModel.from_config(config)
    else:
        load = transformers.AutoModel.from_pretrained
        model = download(source, lambda: load(source, config=config, dtype=torch.float32))
    if config.model_type == "whisper":
        return WhisperEncoder(model.encoder, window)
    if config.model_type == "wav2vec2-bert":
        return ConformerEncoder(model)
    return WaveformEncoder(model)


def download(source: str, load: Callable[[], Loaded]) -> Loaded:
    """Call a transformers loader, with its many failures as one sentence."""
    try:
        return load()
    except (OSError, ValueError) as error:
        raise KeenearError(
            f"The model {source} could not be loaded; check its name and the connection, or give "
            f"a folder that holds it. ({str(error).splitlines()[0]})"
        ) from error
