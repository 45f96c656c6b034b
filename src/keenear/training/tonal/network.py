"""Build the network that a tonal recipe describes."""

from keenear.core.errors import KeenearError
from keenear.networks.encoders import build_encoder, read_config
from keenear.networks.mms import load_mms_adapter
from keenear.networks.tonal_models import TonalCtcModel
from keenear.networks.tuning import add_lora, choose_trainable
from keenear.networks.whisper_model import TonalWhisperModel
from keenear.networks.whisper_text import WhisperText
from keenear.training.tonal.settings import TonalRecipe

Network = TonalCtcModel | TonalWhisperModel


def check_encoder(recipe: TonalRecipe) -> None:
    """Refuse a recipe that does not fit its encoder, before any audio is read."""
    name = recipe.encoder.name
    if not name:
        raise KeenearError("The recipe names no encoder; give one with --encoder.")
    config = read_config(name, recipe.encoder.layers)
    if recipe.output == "decoder" and config.model_type != "whisper":
        raise KeenearError(f'{name} has no decoder; set output="ctc" or choose a Whisper model.')
    if recipe.zero_shot and recipe.output != "decoder":
        raise KeenearError("zero_shot needs a Whisper recipe: a new CTC head knows no letters.")
    if getattr(config, "adapter_attn_dim", None) and not recipe.mms_adapter:
        raise KeenearError(
            f"{name} would start from its English adapter; set mms_adapter to a language, "
            "such as zul."
        )


def build_network(recipe: TonalRecipe, tokens: int, *, weights: bool = True) -> Network:
    settings = recipe.encoder
    config = read_config(settings.name, settings.layers, settings.dropout)
    source = settings.name if weights else None
    network: Network
    if recipe.output == "decoder":
        text = WhisperText.pretrained(settings.name, recipe.whisper.stand_in)
        network = TonalWhisperModel(
            config, source, text, recipe.tone, recipe.whisper, settings.window
        )
        if recipe.lora.rank:
            add_lora(network.decoder, recipe.lora)
    else:
        encoder = build_encoder(config, source, settings.window)
        if source and getattr(config, "adapter_attn_dim", None):
            load_mms_adapter(encoder, source, recipe.mms_adapter)
        network = TonalCtcModel(encoder, recipe.tone, tokens, recipe.head, recipe.ctc)
    choose_trainable(network.encoder, settings.unfrozen_layers, recipe.lora)
    if hasattr(network.encoder.model, "feature_extractor"):
        # wav2vec2's convolutions stay as pretrained, as in its authors' fine-tuning.
        network.encoder.model.feature_extractor.requires_grad_(False)
    return network
