import io
import json
import tempfile
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date

import av
import numpy as np
import openpyxl
import pytest
from app.harness import WAV, born, id_of
from planted_results import HABITS, said
from praatio import textgrid

from keenear.app.exports.research import research_set
from keenear.app.exports.textgrids import recordings_with_textgrids
from keenear.app.exports.workbook import group_workbook
from keenear.app.records import Child
from keenear.app.spectrogram import TOP_HZ, spectrogram_png
from keenear.app.store import Store
from keenear.core.audio import Audio
from keenear.core.manifest import read_manifest
from keenear.screening.ages import AgeRule, age_table
from keenear.screening.phones import parse_tokens

PNG = spectrogram_png(Audio(np.zeros(100, np.float32), 16_000))


def names(store, **filters):
    return [standing.child.name for standing in store.caseload(**filters)]


def takes_by_word(store, test):
    return {take.word: take for take in store.case(id_of(test)).takes}


def test_the_group_is_sorted_by_need_and_then_in_polish_order(user, screener, store):
    user.tested("clear")
    user.tested("hearing", hearing_worry="yes")
    screener.habit = HABITS["sz>s"]
    for name, age_months in (("usual", 50), ("watch", 62), ("therapist", 70)):
        user.tested(name, age_months)
    for name in ("Żaneta", "Maja", "Łucja", "lena", "Zofia"):
        store.add_child(Child(name))
    untested = ["lena", "Łucja", "Maja", "Zofia", "Żaneta"]
    assert names(store) == ["therapist", "hearing", "watch", *untested, "usual", "clear"]
    found = user.client.post("/group", data={"name": "ŁUC"}).text
    assert ("Łucja" in found, "Maja" in found) == (True, False)


def test_a_long_caseload_comes_in_pages(user, store):
    store.add_roster([Child(f"child {number:03}") for number in range(101)])
    assert "child 100" not in user.read("/group")
    assert "child 100" in user.read("/group?page=1")


def test_a_test_only_begun_never_hides_the_last_result(user, screener, store):
    screener.habit = HABITS["sz>s"]
    user.tested()
    screener.habit = {}
    later = user.client.post("/children/1/start").url.path
    user.answer(later, most=12)
    assert store.caseload()[0].verdicts["sz"] == "see_therapist"
    assert f'href="{later}"' in user.client.get("/").text
    assert "czeka na dokończenie" in user.read("/children/1/start")
    user.answer(later)
    assert "Dokończ" not in user.read("/")
    assert store.caseload()[0].verdicts["sz"] == "no_concern"


def test_a_test_that_judged_nothing_never_hides_the_last_result(user, screener, store):
    screener.habit = HABITS["sz>s"]
    first = user.tested()
    user.answer(user.client.post("/children/1/start").url.path, action="skip")
    assert store.caseload()[0].verdicts["sz"] == "see_therapist"
    assert "Krótkie ćwiczenie" in user.read(first)
    third = user.client.post("/children/1/start").url.path
    user.answer(third, most=6)
    assert "wtedy 8 z 8, teraz 2 z 2" in user.read(f"{third}/result")


def test_the_next_child_is_not_an_absent_one_over_and_over(user, store):
    for name in ("Ala", "Zosia"):
        store.add_child(Child(name, group_name="A", consent=date.today()))
    for name, following in (("Ola", "Zosia"), ("Żaneta", "Ala")):
        toddler = user.begin(name, age_months=30, group="A")
        assert f"Następne dziecko: {following}" in user.read(toddler)


def test_the_result_follows_a_corrected_birth_month_and_an_edited_age_table(
    user, screener, store, monkeypatch
):
    screener.habit = HABITS["sz>s"]
    user.tested(age_months=70)
    user.client.post("/children/1", data={"name": "Ola", "consent": "on", **born(58)})
    assert store.caseload()[0].verdicts["sz"] == "usual_for_age"
    monkeypatch.setitem(age_table().patterns, "sz>s", AgeRule(50, 66))
    with closing(Store(store.folder)) as reopened:
        assert reopened.caseload()[0].verdicts["sz"] == "watch"


def test_an_overruled_verdict_changes_the_result_and_both_are_kept(user, screener, store):
    screener.habit = HABITS["sz>s"]
    test = user.tested()
    flagged = [
        take for take in takes_by_word(store, test).values() if take.result.status != "clear"
    ]
    for take in flagged:
        reply = user.judge(take, take.result.targets[0].target).json()
    assert reply["sz"]["verdict"] == store.caseload()[0].verdicts["sz"] == "no_concern"
    assert "uwzględnia oceny logopedy" in user.read(test)
    frog = takes_by_word(store, test)["żaba"]
    assert (frog.result.targets[0].heard, frog.review) == ("z", {0: "ʐ"})
    for take in flagged:
        reply = user.judge(take, "").json()
    assert reply["sz"]["verdict"] == "see_therapist"
    assert "uwzględnia oceny logopedy" not in user.read(test)


def test_a_therapist_can_judge_a_take_that_was_sent_back(user, screener, store):
    screener.send_back("samolot")
    test = user.tested()
    take = takes_by_word(store, test)["samolot"]
    assert user.judge(take, "distorted").json()["s"]["verdict"] == "see_therapist"
    assert "s: zniekształcenie zaznaczone przez logopedę w 1 z" in user.read(test)
    assert user.judge(take, "x").status_code == user.judge(take, "s", target=1).status_code == 404


def test_the_spectrogram_shows_a_tone_at_its_time_and_height():
    time_s = np.arange(48_000) / 48_000
    tone = np.sin(2 * np.pi * 9_000 * time_s) * (time_s > 0.5)
    with av.open(io.BytesIO(spectrogram_png(Audio(tone.astype(np.float32), 48_000)))) as png:
        grey = next(png.decode()).to_ndarray()
    assert grey[:, :340].min() == 255
    assert grey[:, 500].argmin() / len(grey) == pytest.approx(1 - 9_000 / TOP_HZ, abs=0.01)


def test_own_words_are_asked_last_and_can_be_deleted(user, screener, store):
    user.client.post("/words", params={"word": " Szyszka", "also": "szyszeczka;"}, content=PNG)
    assert user.client.get("/words/1").content == PNG
    assert user.answer(user.begin())[-1] == "szyszka"
    assert screener.calls[-1][1:] == ("szyszka", ("szyszeczka",))
    waiting = user.begin()
    user.answer(waiting, most=24)
    user.client.post("/words/1/delete")
    assert "nie został dokończony" not in user.read(waiting)
    assert "szyszka" in user.read("/sessions/1/result")


def test_a_new_picture_for_a_standard_word_keeps_its_diminutives(user, screener):
    user.client.post("/words", params={"word": "samolot", "also": "odrzutowiec"}, content=PNG)
    test = user.begin()
    assert user.step(test)["picture"] == "/words/1"
    user.answer(test, most=1)
    assert screener.calls[0][1:] == ("samolot", ("samolocik", "odrzutowiec"))


@pytest.mark.parametrize(
    ("word", "picture", "message"),
    [
        ("kot", PNG, "nie ma głoski"),
        ("sz4", PNG, "polskimi literami"),
        ("kos", b"<svg/>", "obrazka"),
    ],
    ids=["no sibilant", "digit", "svg"],
)
def test_an_unusable_word_is_refused(client, store, word, picture, message):
    assert message in client.post("/words", params={"word": word}, content=picture).json()["error"]
    assert store.own_pictures() == []


@pytest.mark.parametrize("name", ["=1+1", "+1", "@SUM(A1)", "#N/A", "<b>x</b>", "\"'><i>", "007"])
def test_a_name_stays_text_in_pages_and_spreadsheets(user, name):
    test = user.begin(name, group=name, guardian=name)
    user.answer(test, most=1)
    pages = ["/group", "/children/1", "/children/1/start", "/children/1/delete"]
    for page in pages + [f"{test}/{part}" for part in ("result", "review", "card", "answers")]:
        assert name in user.read(page)
        assert "<" not in name or name not in user.client.get(page).text
    book = openpyxl.load_workbook(io.BytesIO(user.client.get("/group/workbook").content))
    cells = [book["Dzieci"][at] for at in ("A2", "B2", "D2")] + [book["Słowa"]["A2"]]
    assert {(cell.value, cell.data_type) for cell in cells} == {(name, "s")}


def test_the_workbook_has_one_groups_results_and_both_judgements(user, screener, store):
    screener.habit = HABITS["sz>s"]
    user.tested("Ola", group="B")
    user.judge(takes_by_word(store, user.tested("Ala", group="A"))["żaba"], "distorted")
    book = openpyxl.load_workbook(io.BytesIO(user.client.get("/group/workbook?group=A").content))
    _, row = book["Dzieci"].values
    assert (row[0], *row[7:11]) == (
        "Ala",
        70,
        "bez stałych zamian",
        "do logopedy",
        "bez stałych zamian",
    )
    assert ("Ala", "A", "żaba", "ż", "nagłos", "z", "zniekształcenie", None) in book["Słowa"].values


def unpacked(response, folder):
    zipfile.ZipFile(io.BytesIO(response.content)).extractall(folder)
    return folder


def test_recordings_export_with_textgrids(user, screener, store, tmp_path):
    screener.special = {"żaba": said("żaba", {"ʐ": "z"}), "miś": said("książeczka")}
    test = user.begin("../Ola")
    user.answer(test, most=3)
    user.judge(takes_by_word(store, test)["żaba"], "ʑ")
    folder = unpacked(user.client.get("/group/recordings"), tmp_path / "out")
    (path,) = folder.glob("Ola-1/*/02-żaba.TextGrid")
    grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    assert [tier.entries[0].label for tier in grid.tiers] == ["żaba", "ʐ>z", "ʐ>ʑ", "ʐ"]
    assert tuple(grid.getTier("targets_approximate").entries[0]) == (0.3, 0.4, "ʐ")
    assert path.with_suffix(".wav").read_bytes() == WAV
    assert len(list(folder.rglob("*.TextGrid"))) == 3


def test_the_research_set_holds_only_agreed_and_reviewed_recordings(
    user, screener, store, tmp_path
):
    assert user.client.get("/group/research").status_code == 409
    screener.send_back("pies")
    judgements = {"szalik": "s", "żaba": "ʐ", "lis": "omitted", "zebra": "d", "miś": "distorted"}
    judgements |= {"mysz": "unclear", "liść": "s", "pies": "s"}
    for name, consents in (("Halina", {"research": "on"}), ("Bogdan", {})):
        test = user.begin(name, group="Motylki", **consents)
        user.answer(test, most=20)
        assert ("jeszcze nie ma" in user.client.get("/group/research").text) == bool(consents)
        takes = takes_by_word(store, test)
        for word, judgement in judgements.items():
            user.judge(takes[word], judgement)
    folder = unpacked(user.client.get("/group/research"), tmp_path / "out")
    rows = read_manifest(folder / "manifest.tsv")
    assert {row.text: row.spoken for row in rows} == {
        "szalik": "[s] a l i k",
        "żaba": "ʐ a b a",
        "lis": "l i",
        "zebra": "d ɛ b r a",
    }
    assert all(parse_tokens(row.spoken) and row.file.read_bytes() == WAV for row in rows)
    assert [(row.speaker, row.age_months) for row in rows] == [(rows[0].speaker, 70)] * 4
    everything = b"".join(bytes(f) + f.read_bytes() for f in folder.rglob("*") if f.is_file())
    assert not any(secret in everything for secret in (b"Halina", b"Motylki"))
    store.update_child(replace(store.child(1), research=None))
    assert user.client.get("/group/research").status_code == 409


def test_training_accepts_the_research_set(cli, user, store, tmp_path):
    for name in ("Ala", "Ola", "Ela"):
        test = user.begin(name, research="on")
        user.answer(test, most=4)
        for take, judgement in zip(
            store.case(id_of(test)).takes, ("s", "z", "omitted", "d"), strict=True
        ):
            user.judge(take, judgement)
    manifest = unpacked(user.client.get("/group/research"), tmp_path / "out") / "manifest.tsv"
    _, printed, _ = cli("train", "sibilants-adapt", "--manifest", manifest, "--dry-run", "--json")
    plan = json.loads(printed)
    assert plan["rejected"] == []
    assert [split["recordings"] for split in plan["splits"].values()] == [4, 4, 4]


@pytest.mark.parametrize("export", [recordings_with_textgrids, research_set])
def test_a_zip_goes_on_when_a_child_is_deleted_under_it(user, store, export):
    for name in ("Ala", "Ola"):
        test = user.begin(name, research="on")
        user.answer(test, most=2)
        for take in store.case(id_of(test)).takes:
            user.judge(take, "s")
    children = sorted((s.child for s in store.caseload()), key=lambda child: child.pseudonym)
    entries = export(store, children)
    next(entries)
    store.delete_child(children[0].id)
    assert sum(name.endswith(".wav") for name, _ in entries) == 2


def test_the_workbook_leaves_out_a_child_just_deleted_and_writes_no_file(user, store, monkeypatch):
    for name in ("Ala", "Ola"):
        user.answer(user.begin(name), most=1)
    standings = store.caseload()
    store.delete_child(1)
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    _, row = openpyxl.load_workbook(
        io.BytesIO(group_workbook(store, standings, "pl"))
    ).active.values
    assert (row[0], row[4].date()) == ("Ola", date.today())
