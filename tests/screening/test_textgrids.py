import numpy as np
import pytest
from media import tone, write_media
from praatio import textgrid

from keenear.core.manifest import read_manifest

WORDS = [(0.5, 1.0, "szafa"), (1.5, 2.0, "kosz"), (2.4, 2.8, "miś")]
PHONES = [(0.5, 0.7, "[s]"), (0.7, 1.0, "a f a"), (1.5, 2.0, "k o ʃ"), (2.4, 2.8, "m i [ś]")]


def session(folder, phone_tier="Phones", encoding="utf-8"):
    (folder / "child1").mkdir()
    write_media(folder / "child1" / "a.wav", [tone(200, 3), tone(900, 3, level=0.1)], 16_000)
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", WORDS, 0, 3))
    grid.addTier(textgrid.IntervalTier(phone_tier, PHONES, 0, 3))
    path = folder / "child1" / "a.TextGrid"
    grid.save(str(path), "long_textgrid", True)
    path.write_text(path.read_text("utf-8"), encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_words_become_clips_of_the_chosen_channel(cli, tmp_path, encoding):
    session(tmp_path, encoding=encoding)
    status, _, error = cli("textgrids", tmp_path, "--out", tmp_path / "m.tsv", "--channel", 2)
    rows = read_manifest(tmp_path / "m.tsv")
    assert status == 0
    assert [(row.text, row.speaker, row.spoken) for row in rows] == [
        ("szafa", "child1", "[s] a f a"),
        ("kosz", "child1", "k ɔ ʂ"),
    ]
    assert "'miś' at 2.40 s" in error
    clip = rows[0].audio(5)
    assert clip.duration_s == pytest.approx(0.9)
    assert np.abs(np.fft.rfft(clip.samples, 16_000)).argmax() == 900


def test_an_unknown_tier_is_not_taken_for_correct_speech(cli, tmp_path):
    session(tmp_path, phone_tier="realizacja")
    arguments = ["textgrids", tmp_path, "--out", tmp_path / "m.tsv"]
    status, _, error = cli(*arguments)
    assert status == 1
    assert "words, realizacja; name the right one with --phones" in error
    assert cli(*arguments, "--phones", "realizacja")[0] == 0
    assert "exists already" in cli(*arguments)[2]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_cut_at_any_line_gives_no_labels(cli, tmp_path, form):
    session(tmp_path)
    path = tmp_path / "child1" / "a.TextGrid"
    textgrid.openTextgrid(str(path), True).save(str(path), form, True)
    assert cli("textgrids", tmp_path, "--out", tmp_path / "whole.tsv")[0] == 0
    lines = path.read_text("utf-8").splitlines(keepends=True)
    for count in range(len(lines) - 1):
        path.write_text("".join(lines[:count]), "utf-8")
        assert cli("textgrids", tmp_path, "--out", tmp_path / "m.tsv")[0] == 1, count
