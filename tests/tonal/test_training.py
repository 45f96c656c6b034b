import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row, read_manifest
from keenear.core.tables import read_table
from keenear.networks.encoders import Encoder
from keenear.networks.tone_adapter import FramePitch, GatedToneAdapters
from keenear.tonal.conditions import parse_conditions
from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.transcriber import Transcriber
from keenear.training.recipe import check_recipe, read_recipe, recipe_names
from keenear.training.tonal import grid, run
from keenear.training.tonal.job import TonalJob, clips_of
from keenear.training.tonal.ngrams import ngram_sentences
from keenear.training.tonal.settings import TonalRecipe
from keenear.training.tonal.splits import assign_splits
from keenear.training.tonal.whisper_recogniser import WhisperRecogniser

PLAIN = "curriculum.order=none"


def flags(changes):
    return [part for change in changes for part in ("--set", change)]


def test_adapters_have_the_papers_size_and_start_as_the_identity():
    adapters, hidden = GatedToneAdapters(1024, 256), torch.randn(2, 3, 1024)
    assert round(sum(tensor.numel() for tensor in adapters.parameters()) / 1e6, 1) == 2.1
    assert adapters(hidden, torch.randn(2, 5)).equal(hidden)
    assert FramePitch(1024)(hidden, torch.randn(2, 2, 6)).equal(hidden)


def test_the_joined_adapters_equal_four_gated_bottlenecks():
    adapters, hidden, tone = GatedToneAdapters(6, 2), torch.randn(1, 3, 6), torch.randn(1, 5)
    for tensor in adapters.parameters():
        torch.nn.init.normal_(tensor)
    expected = hidden.clone()
    for n, gate in enumerate(adapters.gates(tone)[0]):
        own = slice(2 * n, 2 * n + 2)
        inner = (hidden @ adapters.down.weight[own].T + adapters.down.bias[own]).relu()
        expected += gate * (inner @ adapters.up.weight[:, own].T + adapters.up_biases[n])
    torch.testing.assert_close(adapters(hidden, tone), expected)


def test_the_recipes_carry_the_papers_settings():
    names = [name for name in recipe_names() if name.startswith("tonal-")]
    recipes = {name: check_recipe(TonalRecipe, read_recipe(name)) for name in names}
    paper = [recipes[f"tonal-{family}"] for family in ("w2v-bert", "whisper", "mms")]
    assert [(r.encoder.name, r.training.learning_rate, r.training.steps) for r in paper] == [
        ("facebook/w2v-bert-2.0", 5e-5, 2000),
        ("openai/whisper-large-v3-turbo", 1e-5, 2000),
        ("facebook/mms-1b-all", 5e-5, 2000),
    ]
    assert recipes["tonal-cpu"].frozen


@pytest.mark.parametrize("family", ["w2v-bert", "mms", "whisper"])
@pytest.mark.parametrize("tuning", ["full", "lora", "frozen"])
def test_every_trainable_tensor_changes_and_no_other(train, tmp_path, family, tuning):
    changes = [PLAIN, "tone.frame_pitch=true", "training={steps=3, weight_decay=0}"]
    changes += ["encoder.unfrozen_layers=0"] * (tuning != "full")
    trained = train(family, tmp_path, *changes, *["lora.rank=2"] * (tuning == "lora"))
    torch.manual_seed(0)
    fresh = run.build_network(trained.feeder.recipe, len(trained.data.vocabulary)).state_dict()
    weights = dict(trained.feeder.network.named_parameters())
    # Softmax cancels a key's bias, so its gradient is only rounding error.
    names = [name for name in weights if not name.endswith(("k_proj.bias", "linear_k.bias"))]
    changed = [name for name in names if not weights[name].equal(fresh[name])]
    assert changed == [name for name in names if weights[name].requires_grad]
    in_encoder = [name for name in changed if name.startswith("encoder.")]
    assert {"lora" in name for name in in_encoder} == {"full": {0}, "lora": {1}}.get(tuning, set())


def test_a_frozen_encoder_runs_once_and_its_cache_equals_it(train, tmp_path, monkeypatch):
    changes = [PLAIN, "encoder.unfrozen_layers=0", f"cache='{tmp_path / 'cache'}'"]
    trained = train("w2v-bert", tmp_path / "a", *changes)
    [clip] = trained.data.splits["dev"][0].clips
    network = trained.feeder.network
    live = network.encoder(torch.tensor(network.features(trained.feeder.store.samples(clip)))[None])
    torch.testing.assert_close(trained.feeder.inputs([clip])["features"], live, atol=5e-3, rtol=0)
    for kind in ("speech", "pitch"):  # What is damaged is computed again.
        paths = list((tmp_path / "cache" / kind).rglob("*.safetensors"))
        assert paths
        for path in paths:
            path.write_bytes(b"")
    monkeypatch.setattr(Encoder, "forward", lambda *_: pytest.fail("The encoder ran again."))
    again = train("w2v-bert", tmp_path / "b", *changes)
    torch.testing.assert_close(again.feeder.network.state_dict(), network.state_dict())


@pytest.mark.parametrize("family", ["w2v-bert", "mms"])
def test_an_int8_cache_is_near_the_exact_one_and_kept_apart(train, tmp_path, family):
    changes = [PLAIN, "encoder.unfrozen_layers=0", f"cache='{tmp_path / 'cache'}'"]
    outputs = []
    for int8 in ("false", "true"):
        trained = train(family, tmp_path / int8, *changes, f"export.int8={int8}")
        outputs.append(trained.feeder.inputs(clips_of(trained.data.splits["dev"]))["features"])
    exact, rounded = outputs
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()
    with pytest.raises(KeenearError, match="other settings"):
        train(family, tmp_path / "false", *changes, "export.int8=true")


def test_an_int8_model_transcribes_as_it_was_trained(train, fluent, tmp_path):
    trained = train("w2v-bert", tmp_path, *fluent, "export.int8=true", write=True)
    assert "using it" in (tmp_path / "train.log").read_text("utf-8")
    clips = clips_of(trained.data.splits["dev"])
    transcriber = Transcriber(CtcRecogniser(tmp_path))
    assert [transcriber.transcribe(clip.row.file).text for clip in clips] == [
        hearing.text for hearing in trained.feeder.hear(clips)
    ]


def test_each_stage_draws_only_its_quintiles(train, tmp_path, monkeypatch):
    drawn, clips_at = {}, TonalJob.clips_at

    def watch(job, step, number):
        drawn[step] = clips_at(job, step, number)
        return drawn[step]

    monkeypatch.setattr(TonalJob, "clips_at", watch)
    train("w2v-bert", tmp_path, "encoder.unfrozen_layers=0", "training={steps=40, batch_s=9}")
    table = read_table((tmp_path / "difficulty.tsv").read_bytes(), "", lambda _: True, "")
    ranks = {row.cells["line"]: int(row.cells["quintile"]) for row in table}
    for start, end, reach in ((0, 13, 2), (13, 26, 4), (26, 40, 5)):
        seen = {clip.row.where for step in range(start, end) for clip in drawn[step]}
        assert seen == {where for where, rank in ranks.items() if rank <= reach}
    log = (tmp_path / "train.log").read_text("utf-8")
    assert "Training the scoring model on 30 clips for 20 steps" in log
    assert "to step 13: the easiest 40% by hybrid order, 12 clips, 0.00 hours (ven 4, zul 8)" in log


def test_tone_reaches_generation_and_survives_reloading(whisper):
    folder, trained = whisper
    clips = clips_of(trained.data.splits["dev"][:1])
    recogniser = WhisperRecogniser(folder)
    [hearing] = trained.feeder.hear(clips)
    assert Transcriber(recogniser).transcribe(clips[0].row.file).text == hearing.text != ""
    network, inputs = recogniser.network, trained.feeder.inputs(clips)
    network.adapters.up_biases.data.normal_(0, 30, generator=torch.Generator().manual_seed(0))
    texts = {
        network.generate([1.0], **inputs | {"tone": torch.full((1, 5), value)})[0].text
        for value in (-50.0, 50.0)
    }
    assert len(texts) == 2


def test_ngram_text_has_no_held_out_sentence(whisper, toy, tmp_path):
    trained, rows = whisper[1], read_manifest(toy)
    held_out = rows[-1].text
    lines = [f"{held_out.upper()}!", f"Ema ema ema ema. {held_out}? Mme mme mme mme", rows[1].text]
    (tmp_path / "text.txt").write_text("\r\n".join(lines), "utf-16")
    found = ngram_sentences(trained.data, trained.feeder.recipe, "zul", tmp_path / "text.txt")
    own = [row.text for row in rows if (row.split, row.language) == ("train", "zul")]
    assert list(found) == [*own, "ema ema ema ema", "mme mme mme mme"]


def test_dev_is_taken_by_speaker_where_there_are_many_and_else_by_sentence():
    def rows(language, speakers):
        return [
            Row(Path("m"), n, f"{language}{n}", f"t{n % 33}", f"s{n % speakers}", language=language)
            for n in range(200)
        ]

    assigned, _ = assign_splits(rows("zul", 20) + rows("ven", 2), 0.1)
    for language, trait in (("zul", "speaker"), ("ven", "text")):
        train, dev = (
            [getattr(row, trait) for row in assigned if (row.language, row.split) == (language, s)]
            for s in ("train", "dev")
        )
        assert 20 <= len(dev) < 30
        assert not set(train) & set(dev)
    first = replace(assigned[0], split="train")
    assert "already listed" in assign_splits([first, replace(first)], 0.1)[1][0]
    with pytest.raises(KeenearError, match="one split"):
        assign_splits([first, replace(first, split="test")], 0.1)


def test_a_dry_run_writes_nothing(cli, settings, toy, tmp_path):
    changes = flags(settings("whisper", f"cache='{tmp_path}'"))
    _, printed, _ = cli(
        "train", "tonal-whisper", "--manifest", toy, "--dry-run", "--json", *changes
    )
    sizes = {split: own["recordings"] for split, own in json.loads(printed)["splits"].items()}
    assert sizes == {"train": 30, "dev": 8, "transfer": 4}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("output=decoder", "has no decoder"),
        ("zero_shot=true", "needs a Whisper recipe"),
        ("data.piece_s=[2, 45]", "from 2 to 30 s"),
        ("ngram.text=nowhere.txt", "nowhere.txt: No such file"),
        ("ngram.text=western.txt", "western.txt is not in Unicode"),
        ("ngram.text={xho='a.txt'}", "no training row is in it"),
    ],
)
def test_a_wrong_setting_is_refused_before_training(
    cli, settings, toy, tmp_path, monkeypatch, change, message
):
    monkeypatch.chdir(tmp_path)
    Path("western.txt").write_text("kêlê", "cp1252")
    changes = flags(settings("w2v-bert", change))
    status, _, errors = cli(
        "train", "tonal-w2v-bert", "--manifest", toy, "--out", tmp_path, *changes
    )
    assert (status, message in errors, "Step" in errors) == (1, True, False)


def test_another_runs_model_is_not_written_over(cli, settings, toy, whisper):
    changes = flags(settings("whisper", "zero_shot=true"))
    errors = cli("train", "tonal-whisper", "--manifest", toy, "--out", whisper[0], *changes)[2]
    assert "already holds a model" in errors


def test_the_papers_grid_is_twelve_runs(families, tmp_path):
    recipes = []
    for family, folder in families.items():
        recipes.append(path := tmp_path / f"{family}.toml")
        path.write_text(f"extends = 'tonal-{family}'\nencoder.name = '{folder}'")
    cells = grid.plan_grid(list(map(str, recipes)), parse_conditions("paper"), 1, [])
    assert (
        len({(c.recipe.name, c.recipe.tone.adapters, c.recipe.curriculum.order) for c in cells})
        == 12
    )
    cells = grid.plan_grid(list(map(str, recipes)), ["zero-shot"], 3, [])
    assert [cell.folder for cell in cells] == ["whisper/zero-shot/seed-0"]


def test_compare_resumes_recommends_and_transcribe_follows(
    cli, settings, fluent, toy, tmp_path, monkeypatch
):
    changes = flags(settings("w2v-bert", *fluent, "training.steps=40", "ngram={order=6, beam=4}"))
    command = [
        "compare",
        "tonal-w2v-bert",
        "--manifest",
        toy,
        "--out",
        tmp_path,
        *changes,
        "--json",
    ]
    assert cli(*command, "--conditions", "baseline", "--seeds", "2")[0] == 0
    trained, train_network = [], grid.train_network

    def watch(recipe, *rest, **named):
        trained.append(recipe.tone.adapters)
        return train_network(recipe, *rest, **named)

    monkeypatch.setattr(grid, "train_network", watch)
    command += ["--conditions", "baseline,tone,shuffled-tone", "--seeds", "1"]
    result = json.loads(cli(*command)[1])
    assert trained[:2] == ["on", "shuffled"]
    trained.clear()
    assert (json.loads(cli(*command)[1]), trained) == (result, [])
    assert "other settings or data" in cli(*command, "--set", "training.steps=5")[2]
    assert (tmp_path / "comparison.html").read_text("utf-8").count("<img") == 4

    chosen = tmp_path / result["recommended"]["zul"]
    scored = json.loads(cli("evaluate", "--model", chosen, "--manifest", toy, "--json")[1])
    [ours] = [r for r in result["final"] if (r["language"], r["split"]) == ("zul", "dev")]
    [theirs] = [r for r in scored["sets"] if (r["language"], r["split"]) == ("zul", "dev")]
    assert ours["cer"] == pytest.approx(theirs["cer"]["value"], abs=0.03)
    clip = read_manifest(toy)[31].file
    followed = cli("transcribe", "--model", tmp_path, clip, "--language", "zu")
    assert followed == cli("transcribe", "--model", chosen, clip, "--language", "zul")
    assert "one of: ven, zul" in cli("transcribe", "--model", tmp_path, clip)[2]


def test_two_processes_equal_one(train, settings, toy, tmp_path):
    changes = ["encoder.unfrozen_layers=0", "training.batches_per_step=2"]
    one = train("w2v-bert", tmp_path / "one", *changes).feeder.network.state_dict()
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = ["--local-addr=127.0.0.1", "-m", "keenear", "train", "tonal-w2v-bert"]
    changes = flags(settings("w2v-bert", *changes, f"cache='{tmp_path / 'cache'}'"))
    done = subprocess.run(
        [*launch, *command, "--manifest", toy, "--out", tmp_path / "two", *changes],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        timeout=300,
    )
    assert "2 processes" in done.stderr, done.stderr
    two = load_file(tmp_path / "two" / "weights.safetensors")
    torch.testing.assert_close(two, dict(one), atol=2e-3, rtol=0)
