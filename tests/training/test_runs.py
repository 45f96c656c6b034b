import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import torch
import transformers
from safetensors.torch import load_file

import keenear
from keenear.core.errors import KeenearError
from keenear.core.manifest import read_manifest
from keenear.core.model_folder import WEIGHTS_FILE, read_model_info
from keenear.screening.limits import BUNDLED_MODEL
from keenear.training import checkpoint
from keenear.training.recipe import read_recipe
from keenear.training.screening import run
from keenear.training.screening.job import ScreeningJob


def options(changes):
    return [part for change in changes for part in ("--set", change)]


@pytest.fixture
def train(corpus, encoders, small):
    def start(folder, *changes):
        named = f"encoder.name={encoders['whisper']}"
        tables = read_recipe("sibilants-paper", [named, *small, "training.steps=6", *changes])
        run.train(tables, read_manifest(corpus), folder)
        return load_file(folder / WEIGHTS_FILE)

    return start


def at_step(monkeypatch, when, action):
    batch = ScreeningJob.batch

    def watched(job, step, number, rng):
        if step == when:
            monkeypatch.undo()
            action()
        return batch(job, step, number, rng)

    monkeypatch.setattr(ScreeningJob, "batch", watched)


def test_train_then_evaluate_then_check(cli, corpus, encoders, small, say, tmp_path):
    model = tmp_path / "model"
    arguments = ["--manifest", corpus, "--encoder", encoders["xlsr"], *options(small)]
    assert cli("train", "sibilants-paper", *arguments, "--out", model)[0] == 0
    assert "[ʂ]" in read_model_info(model).vocabulary
    assert "sibilants-paper" in (model / "README.md").read_text()

    _, out, _ = cli("evaluate", "--model", model, "--manifest", corpus, "--json", "--out", tmp_path)
    evaluation = json.loads(out)
    assert (evaluation["speakers"], evaluation["left_out"]) == (1, 10)
    assert evaluation["rules"]["paper"]["recordings"]["recall"]["total"] == 1
    assert len(evaluation["rules"]["rivals"]["by_age"]) == 1
    assert "<svg" in (tmp_path / "evaluation.html").read_text()
    assert keenear.check(say("sowa"), "sowa", model=model).targets[0].target == "s"


def test_the_papers_parameter_counts_come_from_a_configuration_alone(cli, corpus, tmp_path):
    transformers.Wav2Vec2Config(
        hidden_size=1024,
        num_hidden_layers=24,
        num_attention_heads=16,
        intermediate_size=4096,
        conv_bias=True,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    ).save_pretrained(tmp_path)
    bad = tmp_path / "bad.tsv"
    bad.write_text("path\ttext\tspeaker\tspoken\na.wav\tsowa\tm3\t[sz] ɔ v a\nb.wav\tsowa\tm3\t\n")
    arguments = ["--manifest", corpus, bad, "--encoder", tmp_path, "--dry-run", "--json"]
    plan = json.loads(cli("train", "sibilants-paper", *arguments)[1])
    assert (round(plan["parameters"], -5), round(plan["trainable"], -5)) == (359.6e6, 119.7e6)
    assert [size["speakers"] for size in plan["splits"].values()] == [1, 1, 1]
    assert "line 2: '[sz]' is not a phone" in plan["rejected"][0]
    assert "line 3" in plan["rejected"][1]


def crash():
    raise SystemError


@pytest.mark.parametrize(
    ("stop", "error", "every_s"),
    [(crash, SystemError, 0), (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt, 999)],
)
def test_a_stopped_run_resumes_and_equals_an_unbroken_one(
    train, tmp_path, monkeypatch, stop, error, every_s
):
    changes = ["examples.splice=0.5", "augment.noise=1", f"training.checkpoint_every_s={every_s}"]
    unbroken = train(tmp_path / "a", *changes)
    at_step(monkeypatch, 3, stop)
    with pytest.raises(error):
        train(tmp_path / "b", *changes)
    torch.testing.assert_close(train(tmp_path / "b", *changes), unbroken, atol=0, rtol=0)
    assert "Resuming after step" in (tmp_path / "b" / "train.log").read_text()
    with pytest.raises(KeenearError, match="other settings or data"):
        train(tmp_path / "b", "training.seed=1")


def test_a_full_disk_leaves_the_last_checkpoint(train, tmp_path, monkeypatch):
    def fill(tensors, path, notes):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    at_step(monkeypatch, 3, lambda: monkeypatch.setattr(checkpoint, "save_file", fill))
    with pytest.raises(KeenearError, match="No space left"):
        train(tmp_path, "training.checkpoint_every_s=0")
    monkeypatch.undo()
    (tmp_path / ".draft-1-checkpoint.safetensors").write_bytes(b"left by a kill")
    train(tmp_path)
    assert not list(tmp_path.glob(".draft*"))
    assert "Resuming after step 3" in (tmp_path / "train.log").read_text()


def test_a_folder_of_the_users_is_not_overwritten(train, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(KeenearError, match="another --out"):
        train(tmp_path)


def test_early_stopping_keeps_the_best_weights(train, tmp_path, monkeypatch):
    scores, seen = iter([3, 1, 2, 2, 0]), []

    def validate(job, device):
        seen.append(job.network.head.tokens.weight.detach().clone())
        return next(scores), "planted"

    monkeypatch.setattr(ScreeningJob, "validate", validate)
    weights = train(tmp_path, "training.patience=2", "training.validate_every=1")
    assert len(seen) == 4
    assert torch.equal(weights["head.tokens.weight"], seen[1])


def test_averaging_ends_on_the_mean_of_the_last_steps(train, tmp_path, monkeypatch):
    seen = []

    def validate(job, device):
        seen.append(job.network.head.tokens.weight.detach().clone())

    monkeypatch.setattr(ScreeningJob, "validate", validate)
    changes = ["training.patience=0", "training.average=0.5", "training.validate_every=1"]
    weights = train(tmp_path, *changes)
    torch.testing.assert_close(weights["head.tokens.weight"], sum(seen[3:]) / 3, atol=1e-7, rtol=0)


def test_a_diverging_run_stops_with_advice(train, tmp_path):
    with pytest.raises(KeenearError, match="not finite"):
        train(tmp_path, "training.learning_rate=1e30")


def test_mixed_precision_trains_near_full_precision(train, tmp_path):
    full, mixed = train(tmp_path / "a"), train(tmp_path / "b", "training.precision=bf16")
    assert not torch.equal(full["head.tokens.weight"], mixed["head.tokens.weight"])
    torch.testing.assert_close(mixed, full, atol=5e-3, rtol=0)


# A thread of the process group that is still there as Python exits can abort the process.
RANK = """
from pathlib import Path
from keenear.cli.main import main
try:
    main()
finally:
    threads = [name.read_text() for name in Path("/proc/self/task").glob("*/comm")]
    assert "gloo" not in str(threads), threads
"""


def test_two_processes_give_the_weights_of_one(train, corpus, encoders, small, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    command = [sys.executable, "-c", RANK, "train", "sibilants-paper", "--manifest", corpus]
    command += ["--encoder", encoders["whisper"], "--out", tmp_path / "two"]
    command += options([*small, "training.steps=6"])
    shared = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    shared |= {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    ranks = [
        subprocess.Popen(command, env=shared | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"
    ]
    assert [rank.wait(timeout=300) for rank in ranks] == [0, 0]
    assert "2 processes" in (tmp_path / "two" / "train.log").read_text()
    two = load_file(tmp_path / "two" / WEIGHTS_FILE)
    torch.testing.assert_close(two, train(tmp_path / "one"), atol=2e-5, rtol=0)


def test_adapting_starts_from_the_bundled_weights_and_compares(cli, corpus, tmp_path):
    changes = ["training.steps=2", "training.batch_s=2", "examples.per_epoch=20"]
    status, _, log = cli(
        "train", "sibilants-adapt", "--manifest", corpus, "--out", tmp_path, *options(changes)
    )
    assert status == 0
    assert "too few speakers to say whether it beats the bundled model" in log
    adapted, bundled = (load_file(folder / WEIGHTS_FILE) for folder in (tmp_path, BUNDLED_MODEL))
    assert not torch.equal(adapted["head.tokens.weight"], bundled["head.tokens.weight"])
    torch.testing.assert_close(adapted, bundled, atol=1e-3, rtol=1e-2)


def test_the_compact_recipe_starts_from_nothing(cli, corpus, encoders, tmp_path):
    changes = ["training.steps=2", "training.batch_s=2", "examples.per_epoch=20"]
    changes += ["encoder.layers=1", "data.segmenter=flat-start"]
    arguments = ["--manifest", corpus, "--encoder", encoders["whisper"], *options(changes)]
    assert cli("train", "sibilants-compact", *arguments, "--out", tmp_path)[0] == 0
    assert read_model_info(tmp_path).network["encoder"]["encoder_layers"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-recipe"], "sibilants-paper"),
        (["sibilants-paper", "--set", "training.stepz=1"], "no setting training.stepz"),
        (["sibilants-paper", "--set", "training.steps=many"], "training.steps is wrong"),
        (["sibilants-paper", "--set", "steps"], "key=value"),
        (["sibilants-adapt", "--encoder", "other"], "start_from fixes the encoder"),
        (["sibilants-paper", "--encoder", "nobody/nothing"], "could not be loaded"),
    ],
)
def test_mistakes_get_one_sentence(cli, corpus, arguments, message):
    status, _, error = cli("train", *arguments, "--manifest", corpus, "--dry-run")
    assert status == 1
    assert message in error
    assert error.count("\n") == 1
