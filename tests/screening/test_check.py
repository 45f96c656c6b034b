"""The bundled model through the command line and the Python API."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from media import tone, write_media

import keenear
from keenear.core.audio import Audio, read_audio
from keenear.screening.limits import BUNDLED_MODEL

RATE = 48_000
WORD, SWAPPED = "kasa", "kasza"


@pytest.fixture(scope="module")
def word(say):
    samples = read_audio(say(WORD), max_s=5).at_rate(RATE)
    return np.pad(samples, RATE // 4) * 0.5


def verdicts(path):
    results = [keenear.check(path, prompt) for prompt in (WORD, SWAPPED)]
    return [(result.status, result.targets[0].heard) for result in results]


def reason_for(samples, prompt=WORD):
    return keenear.check(Audio(samples.astype("f"), RATE).to_wav(), prompt).reason


def room(samples, level=1e-4):
    return samples + np.random.default_rng(0).normal(0, level, len(samples))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s24le"),
        ("a.wav", "pcm_f32le"),
        ("a.flac", "flac"),
        ("a.mp3", "libmp3lame"),
        ("a.m4a", "aac"),
        ("a.ogg", "libopus"),
        ("a.webm", "libopus"),
        ("video.mp4", "aac"),
    ],
)
def test_every_format_gives_the_same_verdict(tmp_path, word, name, codec):
    path = write_media(tmp_path / name, word, RATE, codec, video=name.startswith("video"))
    assert verdicts(path) == [("clear", "s"), ("flagged", "s")]


@pytest.mark.parametrize(
    "change",
    [
        lambda word: [word * 0, word],
        lambda word: word / 50,
        lambda word: word + 0.2,
        lambda word: np.pad(word, 4 * RATE),
        lambda word: room(np.pad(word, 4 * RATE)),
    ],
)
def test_every_way_of_recording_gives_the_same_verdict(tmp_path, word, change):
    path = write_media(tmp_path / "a.wav", change(word), RATE)
    assert verdicts(path) == [("clear", "s"), ("flagged", "s")]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda word: word * 0, "silence"),
        (lambda word: room(word * 0), "silence"),
        (lambda word: room(word * 0, 0.1), "noise"),
        (lambda word: room(np.zeros(40 * RATE), 0.1), "noise"),
        (lambda word: tone(440, 1, RATE), "noise"),
        (lambda word: word[RATE // 3 :][: RATE // 10], "too_short"),
        (lambda word: word[RATE // 3 :][:3], "too_short"),
        (lambda word: np.clip(word * 40, -1, 1) * 0.3, "clipping"),
        (lambda word: Audio(Audio(word, RATE).at_rate(8000), 8000).at_rate(RATE), "telephone_band"),
        (lambda word: np.concatenate([word, word]), "two_utterances"),
        (lambda word: word[np.abs(word).argmax() :], "cut_off"),
    ],
)
def test_a_bad_recording_is_asked_for_again(word, change, reason):
    assert reason_for(change(word)) == reason


def test_telephone_band_is_found_under_an_uneven_hiss():
    times = np.arange(int(0.8 * RATE)) / RATE
    voice = sum(np.cos(2 * np.pi * 150 * k * times) for k in range(1, 7)) * np.hanning(len(times))
    consonant = 0.1 * np.sin(2 * np.pi * 3200 * times) * np.exp(-(((times - 0.4) / 0.02) ** 2))
    word = np.pad(voice / 10 + consonant, RATE // 3)
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(word)) * np.linspace(1, 4, len(word))
    assert reason_for(word + hiss) == "telephone_band"


def test_another_word_is_sent_back_and_an_alternative_is_accepted(say):
    assert keenear.check(say(WORD), "żółwik").reason == "different_word"
    result = keenear.Screener().check(say(WORD), "kasetka", alternatives=["kosz", WORD])
    assert (result.prompt, result.status) == (WORD, "clear")


def test_several_processes_give_what_one_does(cli, say, tmp_path, monkeypatch):
    rows = [f"{say(WORD)}\t{prompt}" for prompt in (WORD, SWAPPED, "7") * 7]
    (tmp_path / "m.tsv").write_text("\n".join(["path\ttext", *rows]), "utf-8")
    command = ["check", "--manifest", tmp_path / "m.tsv", "--json"]
    alone = cli(*command)
    monkeypatch.setattr("keenear.cli.checking.ROWS_A_PROCESS", 1)
    monkeypatch.setattr("keenear.cli.checking.count_workers", lambda: 2)
    monkeypatch.delattr("keenear.Screener.check_rows")
    assert cli(*command) == alone
    assert "is not a model folder" in cli(*command, "--model", tmp_path)[2]


def test_a_manifest_keeps_its_order_and_goes_on_after_a_bad_file(cli, say, tmp_path):
    shutil.copy(say(WORD), tmp_path / "dźwięk.wav")
    (tmp_path / "text.wav").write_text("not sound")
    table = "path;text;phones\r\ndźwięk.wav;kasza;\r\ntext.wav;kasa;\r\n"
    table += "dźwięk.wav;obrazek 7;k a s a\r\ndźwięk.wav;7;\r\n"
    (tmp_path / "m.csv").write_bytes(table.encode("cp1250"))
    status, out, _ = cli("check", "--manifest", tmp_path / "m.csv", "--json")
    results = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [result["status"] for result in results] == ["flagged", "error", "clear", "error"]
    assert list(results[0]) == ["path", "prompt", "status", "reason", "heard", "targets"]
    assert (results[0]["path"], results[2]["prompt"]) == ("dźwięk.wav", "obrazek 7")
    assert "[s]" in results[0]["heard"]
    assert "text.wav" in results[1]["reason"]
    assert [r.status for r in keenear.check_manifest(tmp_path / "m.csv")][:2] == [
        "flagged",
        "error",
    ]
    assert keenear.screen(tmp_path / "m.csv")[0].series["sz"] == "not_enough_evidence"


def test_a_person_reads_letters_and_their_own_text_stays_text(cli, say):
    status, out, _ = cli("check", say(WORD), "--prompt", "[bold]kasza", "--phones", "k a ʃ a")
    assert status == 0
    assert "sz in the middle sounded like s" in out
    assert "[bold]kasza" in out


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", None, "not a model folder"),
        ("model.json", b"{", "damaged"),
        ("model.json", b'{"format_version": 99}', "newer keenear"),
        ("model.onnx", b"half a file", "damaged"),
    ],
)
def test_a_bad_model_folder_gets_one_sentence(cli, say, tmp_path, file, content, message):
    shutil.copy(BUNDLED_MODEL / "model.json", tmp_path)
    (tmp_path / file).write_bytes(content) if content else (tmp_path / file).unlink()
    status, _, error = cli("check", say(WORD), "--prompt", WORD, "--model", tmp_path)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error


def test_screening_needs_no_torch_no_network_and_sends_no_telemetry(say):
    program = f"""
import os, sys
def watch(event, details):
    assert not event.startswith("socket."), event
    if event == "import" and details[0] == "onnxruntime":
        print("telemetry off:", os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
sys.modules["torch"] = None
import keenear
print(keenear.check({str(say(WORD))!r}, {SWAPPED!r}).status)
"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    out = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert out == "telemetry off: 1\nflagged\n"


def test_the_bundled_model_is_within_its_size_and_has_a_card():
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.iterdir()) <= 50_000_000
    assert "non-commercial" in (BUNDLED_MODEL / "README.md").read_text("utf-8")
