"""A toy language in which each letter is a chord, and small random encoders of each family."""

import numpy as np
import pytest

from keenear.core.audio import Audio
from keenear.core.tables import write_tsv

RATE = 16_000
CHORDS = {"a": 700, "m": 1300, "e": 2100, "n": 3000, "ṱ": 4200}
WORDS = ["mme", "nna", "ṱa", "ame", "naṱe", "ema"]


def chirp(text, pitch_hz=140.0):
    """Samples, and when each word starts. A hum under the letters gives them a pitch."""
    times = np.arange(int(0.09 * RATE)) / RATE
    parts, starts = [np.zeros(RATE // 5)], []
    for number, word in enumerate(text.split()):
        starts.append(sum(map(len, parts)) / RATE)
        for place, letter in enumerate(word):
            hertz = pitch_hz * 1.2 ** ((number + place) % 3)
            hum = sum(np.sin(2 * np.pi * hertz * k * times) / k for k in (1, 2, 3))
            sound = 0.1 * hum + 0.2 * np.sin(2 * np.pi * CHORDS[letter] * times)
            parts += [sound * np.hanning(len(times)) ** 0.3, np.zeros(RATE // 40)]
        parts += [0.05 * np.sin(2 * np.pi * 6000 * times), np.zeros(RATE // 40)]
    samples = np.concatenate([*parts[:-2], np.zeros(RATE // 5)])
    noise = np.random.default_rng(len(samples)).normal(0, 3e-4, len(samples))
    return (samples + noise).astype(np.float32), starts


def save(path, samples):
    path.write_bytes(Audio(np.asarray(samples, np.float32), RATE).to_wav())
    return path


@pytest.fixture(scope="session", name="chirp")
def chirp_fixture():
    return chirp


@pytest.fixture(scope="session", name="save")
def save_fixture():
    return save


@pytest.fixture(scope="session", autouse=True)
def cache_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A manifest of two languages, with a second speaker in `transfer`."""
    folder = tmp_path_factory.mktemp("toy")
    rng = np.random.default_rng(0)
    texts = list(dict.fromkeys(" ".join(rng.choice(WORDS, 2 + n % 2)) for n in range(70)))[:42]
    rows = []
    for number, text in enumerate(texts):
        split = "train" if number < 30 else "dev" if number < 38 else "transfer"
        speaker, pitch_hz = ("b", 190) if split == "transfer" else ("a", 130 + number)
        path = save(folder / f"{number}.wav", chirp(text, pitch_hz)[0])
        rows.append([path, text, speaker, "zul" if number % 3 else "ven", split, "toy"])
    write_tsv(folder / "toy.tsv", ["path", "text", "speaker", "language", "split", "corpus"], rows)
    return folder / "toy.tsv"


@pytest.fixture(scope="session")
def families(tmp_path_factory):
    """A folder for each family. Whisper's has a tokenizer of bytes, and MMS's a Zulu adapter."""
    import tokenizers
    import torch
    import transformers
    from safetensors.torch import save_file

    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(letters)}, [])
    )
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    names = ["endoftext", "startoftranscript", "en", "sw", "transcribe", "notimestamps"]
    tokenizer.add_special_tokens([f"<|{name}|>" for name in names])
    # As the real one does, it adds a start and an end unless it is told not to.
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(
        single="<|startoftranscript|> $A <|endoftext|>",
        special_tokens=[("<|startoftranscript|>", 257), ("<|endoftext|>", 256)],
    )
    size = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    configs = {
        "w2v-bert": transformers.Wav2Vec2BertConfig(
            **size, num_hidden_layers=1, conv_depthwise_kernel_size=3
        ),
        "mms": transformers.Wav2Vec2Config(
            **size,
            num_hidden_layers=1,
            conv_dim=[4] * 7,
            num_conv_pos_embeddings=4,
            feat_extract_norm="layer",
            do_stable_layer_norm=True,
            adapter_attn_dim=4,
        ),
        "whisper": transformers.WhisperConfig(
            **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
            **{f"{side}_ffn_dim": 32 for side in ("encoder", "decoder")},
            **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 256),
            decoder_start_token_id=257,
            vocab_size=262,
            d_model=32,
            encoder_layers=1,
            decoder_layers=2,
            init_std=0.1,
            begin_suppress_tokens=None,
        ),
    }
    folders = {}
    for name, config in configs.items():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config)
        model.save_pretrained(folders.setdefault(name, tmp_path_factory.mktemp(name)))
        if name == "mms":
            adapter = {
                f"wav2vec2.{key}": torch.randn_like(value)
                for key, value in model.state_dict().items()
                if "adapter_layer" in key
            }
            head = {"lm_head.weight": torch.zeros(3, 32)}
            save_file(adapter | head, folders[name] / "adapter.zul.safetensors")
    tokenizer.save(str(folders["whisper"] / "tokenizer.json"))
    return folders


@pytest.fixture(scope="session")
def settings(families):
    """The changes that make a family's recipe small enough for a test."""

    def changes(family, *more):
        return [
            f"encoder.name='{families[family]}'",
            "training={steps=4, batch_s=4, batches_per_step=1, precision='fp32'}",
            "training={learning_rate=3e-3, head_learning_rate=1e-2, validate_every=1000}",
            "tone.bottleneck=4",
            "whisper.pad_to_30_s=false",
            "ngram.order=0",
            "export.half_weights=false",
            *more,
        ]

    return changes


@pytest.fixture(scope="session")
def train(settings, toy):
    """Train a family's recipe, and give the network with its data. `write` makes a model folder."""
    from keenear.core.manifest import read_manifest
    from keenear.training.loop import start_run
    from keenear.training.recipe import read_recipe
    from keenear.training.tonal import run
    from keenear.training.tonal.team import Team

    def go(family, folder, *changes, manifest=toy, write=False):
        recipe = run.tonal_recipe(read_recipe(f"tonal-{family}", settings(family, *changes)))
        accelerator, reporter = start_run(recipe.training, folder)
        team = Team(reporter, accelerator)
        trained = run.train_network(recipe, read_manifest(manifest), folder, team, all_splits=False)
        if write:
            ngrams = run.choose_ngrams(trained.feeder, trained.data)
            run.publish(trained.feeder, trained.data, trained.plan, ngrams, folder)
        return trained

    return go


@pytest.fixture(scope="session")
def fluent():
    """Changes under which a frozen random W2V-BERT's head learns the toy language."""
    return [
        "encoder.unfrozen_layers=0",
        "head.local_mixers=2",
        "training={steps=300, batch_s=4, head_learning_rate=2e-2}",
        "curriculum.order=none",
        "data.piece_s=[0.5, 3]",
    ]


@pytest.fixture(scope="session")
def model(train, fluent, tmp_path_factory):
    """A CTC model folder that knows the toy language, with tone adapters and frame-level pitch."""
    folder = tmp_path_factory.mktemp("model")
    train("w2v-bert", folder, *fluent, "tone.frame_pitch=true", write=True)
    return folder


@pytest.fixture(scope="session")
def whisper(train, tmp_path_factory):
    """A Whisper model folder after a few steps of LoRA, and the run that wrote it."""
    folder = tmp_path_factory.mktemp("whisper-model")
    lora = ["lora.rank=2", "encoder.unfrozen_layers=0", "curriculum.order=none"]
    return folder, train("whisper", folder, *lora, "training.steps=20", write=True)
