import json
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soxr
from media import write_media

from keenear.core.manifest import read_manifest
from keenear.tonal.pieces import cut_pieces
from keenear.tonal.subtitles import to_srt, to_vtt
from keenear.tonal.words import Word

SENTENCES = ["mme nna ṱa", "ame naṱe", "ema ṱa mme", "nna ame"]


@pytest.fixture(scope="module")
def speech(chirp):
    """Sentences with pauses, one of them long, and the time at which each word starts."""
    parts, starts = [], []
    for number, text in enumerate(SENTENCES * 2):
        samples, own = chirp(text)
        starts += [sum(map(len, parts)) / 16_000 + start for start in own]
        parts.append(np.pad(samples, (0, 160_000 if number == 3 else 8000)))
    return np.concatenate(parts), starts


def test_a_long_file_is_transcribed_with_word_times(cli, model, speech, save, tmp_path):
    samples, starts = speech
    _, printed, _ = cli("transcribe", "--model", model, save(tmp_path / "a.wav", samples), "--json")
    result = json.loads(printed)
    assert result["text"] == " ".join(SENTENCES * 2)
    assert result["duration_s"] == pytest.approx(len(samples) / 16_000, abs=0.01)
    np.testing.assert_allclose([word["start_s"] for word in result["words"]], starts, atol=0.3)


def test_rate_level_and_a_dead_channel_do_not_matter(cli, model, chirp, tmp_path):
    samples = soxr.resample(chirp("ame naṱe")[0], 16_000, 44_100) / 10
    path = write_media(tmp_path / "a.flac", np.stack([0 * samples, samples]), 44_100, "flac")
    assert cli("transcribe", "--model", model, path)[:2] == (0, "ame naṱe\n")


def test_a_bad_file_keeps_its_line_and_stops_nothing(cli, model, toy, save, tmp_path):
    rows = read_manifest(toy)[:2]
    (tmp_path / "bad.wav").write_text("not audio")
    save(tmp_path / "silent.wav", np.zeros(16_000))
    save(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.01, 32_000))
    paths = ["bad.wav", rows[0].file, "silent.wav", "hiss.wav", rows[1].file, "gone.wav"]
    (tmp_path / "list.csv").write_text("\n".join(["Path", *map(str, paths)]))
    status, printed, errors = cli(
        "transcribe", "--model", model, "--manifest", tmp_path / "list.csv", "--json"
    )
    results = [json.loads(line) for line in printed.splitlines()]
    assert [result["text"] for result in results] == ["", rows[0].text, "", "", rows[1].text, ""]
    assert [bool(result["error"]) for result in results] == [1, 0, 0, 0, 0, 1]
    assert (status, errors.count("keenear: ")) == (1, 2)


def test_files_are_written_but_never_over_others(cli, model, toy, tmp_path):
    rows = read_manifest(toy)[:2]
    command = ["transcribe", "--model", model, rows[0].file, rows[1].file, "--format", "vtt"]
    assert "need --out" in cli(*command)[2]
    assert cli(*command, "--out", tmp_path)[0] == 0
    assert (tmp_path / "1.vtt").read_text("utf-8").splitlines()[3] == rows[1].text
    assert cli(*command[:4], "--out", tmp_path / "one.SRT")[0] == 0
    assert (tmp_path / "one.SRT").read_text("utf-8").splitlines()[::2] == ["1", rows[0].text]
    assert "0.vtt exists" in cli(*command, "--out", tmp_path)[2]
    assert "trained on ven, zul, not on xho" in cli(*command[:4], "--language", "isiXhosa")[2]


def test_subtitles_break_at_pauses_and_at_the_end_of_a_line():
    words = [Word("a<b", 0.1, 0.5), Word("ṱa", 0.6, 1), Word("n" * 40, 1.2, 2)]
    words.append(Word("e", 3599.9996, 3601))
    assert to_srt(words).split("\n\n") == [
        "1\n00:00:00,100 --> 00:00:01,200\na<b ṱa",
        f"2\n00:00:01,200 --> 00:00:02,500\n{'n' * 40}",
        "3\n01:00:00,000 --> 01:00:01,000\ne",
        "",
    ]
    assert to_vtt(words).startswith("WEBVTT\n\n00:00:00.100 --> 00:00:01.200\na&lt;b ṱa\n\n")
    assert (to_srt([]), to_vtt([])) == ("", "WEBVTT\n\n")


def test_cutting_holds_no_more_for_a_longer_file_and_loses_nothing(speech, save, tmp_path):
    peaks = []
    for repeats in (1, 1, 8):  # The first fills caches.
        path = save(tmp_path / "long.wav", np.tile(speech[0], repeats))
        tracemalloc.start()
        edges = [(piece.start_s, piece.end_s) for piece in cut_pieces(path, (2, 6))]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
    assert [start for start, _ in edges[1:]] == [end for _, end in edges[:-1]]


def test_a_long_file_is_cut_at_every_pause_to_its_end(chirp, save, tmp_path):
    sentence = np.pad(chirp("mme nna ame")[0], (0, 8000))
    pieces = list(cut_pieces(save(tmp_path / "a.wav", np.tile(sentence, 9)), (1, 15)))
    assert [int(piece.end_s * 16_000 / len(sentence) + 0.5) for piece in pieces] == [*range(1, 10)]
    assert len(list(cut_pieces(save(tmp_path / "b.wav", np.tile(sentence, 3)), (1, 15)))) == 1


def test_speech_without_pauses_is_cut_between_sounds(chirp, save, tmp_path):
    samples = chirp(" ".join(["naṱe"] * 15))[0]
    pieces = list(cut_pieces(save(tmp_path / "a.wav", samples), (0.5, 3)))
    assert len(pieces) >= 3
    assert max(len(piece.samples) for piece in pieces) <= 3 * 16_000
    assert max(abs(samples[round(piece.end_s * 16_000)]) for piece in pieces[:-1]) < 0.06


@pytest.mark.parametrize("name", ["model.onnx", "model.json", "seen.safetensors"])
def test_a_damaged_folder_is_named(cli, model, toy, tmp_path, name):
    shutil.copytree(model, tmp_path / "copy")
    (tmp_path / "copy" / name).write_text("{}")
    status, _, errors = cli("evaluate", "--model", tmp_path / "copy", "--manifest", toy)
    assert (status, f"{name} is missing or damaged" in errors) == (1, True)


def test_ctc_transcription_import_and_the_plot_need_no_torch(model, toy, tmp_path):
    row = read_manifest(toy)[0]
    shutil.copy(row.file, tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text("mme")
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "accelerate", "tokenizers"]))
from keenear.cli.main import build_app
for command in (
    ["transcribe", "--model", {str(model)!r}, "a.wav"],
    ["import", "folder", ".", "--out", "m.tsv"],
    ["tone", "a.wav"],
):
    build_app(command[0])(command, standalone_mode=False)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().startswith(row.text), done.stderr
    assert {"m.tsv", "a.tone.png"} < {path.name for path in tmp_path.iterdir()}
