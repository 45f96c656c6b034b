"""MMS keeps a small adapter for each language, and loads with the English one."""

import transformers
from safetensors.torch import load_file

from keenear.core.errors import KeenearError
from keenear.networks.encoders import Encoder, download


def load_mms_adapter(encoder: Encoder, source: str, language: str) -> None:
    """Put a language's adapter into the encoder, whose weights then carry it wherever they go.

    transformers' own `load_adapter` would also replace the CTC head, which here is new.
    """
    name = f"adapter.{language}.safetensors"
    path = download(source, lambda: transformers.utils.cached_file(source, name))
    stored = {key.removeprefix("wav2vec2."): value for key, value in load_file(path).items()}
    wanted = [key for key in encoder.model.state_dict() if ".adapter_layer." in key]
    if not wanted or not all(key in stored for key in wanted):
        raise KeenearError(f"{name} does not fit {source}; mms_adapter is for MMS models only.")
    encoder.model.load_state_dict({key: stored[key] for key in wanted}, strict=False)
