import json

import numpy as np
import pytest
from planted_results import HABITS, WORDS, said

from keenear.core.audio import Audio
from keenear.screening.screener import Screener


@pytest.fixture
def planted_manifest(tmp_path, monkeypatch):
    """Two children, as Polish Excel saves them; the first says s for sz."""

    def check_rows(self, rows):
        return (said(row.text, HABITS["sz>s"] if row.age_months == 70 else ()) for row in rows)

    monkeypatch.setattr(Screener, "check_rows", check_rows)
    lines = ["Path;Text;Speaker;Age_months;Hearing_worry"] + [
        f"a.wav;{word};{cells}"
        for cells in ("[red]Łucja;70;nie", "b;50;tak")
        for word in WORDS["sz"]
    ]
    (tmp_path / "m.csv").write_bytes("\r\n".join(lines).encode("cp1250"))
    return str(tmp_path / "m.csv")


def test_json_has_one_object_a_speaker(cli, planted_manifest):
    _, printed, _ = cli("screen", "--manifest", planted_manifest, "--json")
    first, second = map(json.loads, printed.splitlines())
    few = "not_enough_evidence"
    assert first["speaker"] == "[red]Łucja"
    assert first["series"] == {"s": few, "sz": "see_therapist", "ś": few}
    assert second["series"]["sz"] == "no_concern"
    assert "Zbadaj dziecku słuch" in second["note"]


def test_the_note_is_printed_in_the_chosen_language(cli, planted_manifest):
    _, printed, _ = cli("screen", "--manifest", planted_manifest, "--lang", "en")
    assert "[red]Łucja" in printed
    assert "sz sounded like s" in printed


def test_a_second_manifest_is_refused_and_not_dropped(cli, planted_manifest):
    status, printed, _ = cli("screen", "--manifest", planted_manifest, planted_manifest)
    assert (status, printed) == (2, "")


def test_silent_and_missing_files_are_no_evidence(cli, tmp_path):
    (tmp_path / "a.wav").write_bytes(Audio(np.zeros(16_000, np.float32), 16_000).to_wav())
    rows = [f"a.wav\t{word}" for word in WORDS["sz"]]
    (tmp_path / "m.tsv").write_text("\n".join(["path\ttext", "gone.wav\tsowa", *rows]), "utf-8")
    status, printed, errors = cli("screen", "--manifest", tmp_path / "m.tsv", "--json")
    assert status == 0
    report = json.loads(printed)
    assert set(report["series"].values()) == {"not_enough_evidence"}
    assert "Nie udało się ocenić 9 nagrań." in report["note"]
    assert "line 2 is left out" in errors


@pytest.mark.parametrize(
    ("second", "message"),
    [("", "line 3: the speaker is empty"), ("ola", "line 2 has 'Ola'"), ("Ola", "None of the")],
)
def test_a_split_child_or_no_recording_gives_no_note(cli, tmp_path, second, message):
    (tmp_path / "m.csv").write_text(f"path,text,speaker\na.wav,sowa,Ola\nb.wav,sok,{second}")
    status, printed, errors = cli("screen", "--manifest", tmp_path / "m.csv")
    assert (status, printed, message in errors) == (1, "", True)


@pytest.mark.parametrize("while_loading", [False, True])
def test_ctrl_c_gives_one_sentence(cli, planted_manifest, monkeypatch, while_loading):
    def interrupted(*_):
        if while_loading:  # As onnxruntime does.
            raise ImportError("initialization failed") from KeyboardInterrupt()
        raise KeyboardInterrupt

    monkeypatch.setattr(Screener, "check_rows", interrupted)
    status, _, errors = cli("screen", "--manifest", planted_manifest)
    assert (status, errors.count("\n"), "Ctrl-C" in errors) == (130, 1, True)
