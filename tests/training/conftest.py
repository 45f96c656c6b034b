import pytest
import torch
import transformers

from keenear.core.tables import write_tsv

WORDS = {"szalik": "szalik", "sowa": "sowa", "żaba": "żaba", "miś": "miś", "kosz": "kos"}
SPOKEN = {"kosz": "k ɔ [s]"}
_SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
_WAVEFORM = _SMALL | {
    "intermediate_size": 24,
    "conv_dim": [8] * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
CONFIGS = {
    "xlsr": transformers.Wav2Vec2Config(
        **_WAVEFORM, feat_extract_norm="layer", do_stable_layer_norm=True
    ),
    "wav2vec2-base": transformers.Wav2Vec2Config(**_WAVEFORM),
    "wavlm": transformers.WavLMConfig(**_WAVEFORM),
    "w2v-bert": transformers.Wav2Vec2BertConfig(**_SMALL, intermediate_size=24),
    "whisper": transformers.WhisperConfig(
        d_model=16,
        encoder_layers=2,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=24,
        decoder_ffn_dim=24,
    ),
}


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A folder with small random weights for each family."""
    folders = {name: tmp_path_factory.mktemp(name) for name in CONFIGS}
    for name, config in CONFIGS.items():
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folders[name])
    return folders


@pytest.fixture(params=CONFIGS)
def encoder(request, encoders):
    return encoders[request.param]


@pytest.fixture(scope="session")
def corpus(say, tmp_path_factory):
    """Three synthetic speakers and no split. Each says kos for kosz."""
    path = tmp_path_factory.mktemp("corpus") / "corpus.tsv"
    rows = [
        [say(said, voice), text, voice, SPOKEN.get(text, ""), age]
        for voice, age in (("m3", 50), ("f2", 62), ("f4", 75))
        for text, said in WORDS.items()
    ]
    write_tsv(path, ["path", "text", "speaker", "spoken", "age_months"], rows)
    return path


@pytest.fixture
def small():
    """Changes that make `sibilants-paper` small enough for a test."""
    return [
        "head.post_encoder_layers=1",
        "head.width=8",
        "head.heads=2",
        "head.feed_forward=8",
        "lora.rank=2",
        "encoder.unfrozen_layers=1",
        "training.batch_s=2",
        "training.steps=3",
        "training.precision=fp32",
    ]
