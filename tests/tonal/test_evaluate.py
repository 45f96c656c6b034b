import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from keenear.core.manifest import Row
from keenear.tonal.comparison import Run, compare_runs, paired_difference, recommend
from keenear.tonal.evaluation import summarise
from keenear.tonal.evaluation_report import html_report
from keenear.tonal.provenance import Outcome, Provenance


def row(name, text, speaker, language="zul", split="test", corpus="home"):
    fields = {"language": language, "split": split, "extra": {"corpus": corpus}}
    return Row(Path("m.tsv"), 2, f"{name}.wav", text, speaker, **fields)


def test_scores_are_grouped_and_labelled_by_what_training_saw():
    train = [row("t", "A b, c d.", "ann", split="train"), row("u", "e", "ann", "xho", "train")]
    seen = Provenance.of(train, [])
    heard = [
        (row(1, "a b c d", "Ann"), "a b c d"),
        (row(2, "a b c e", "bo"), "a b c"),
        (row(3, "a b", "cy", "xho"), "a x"),
        (row(4, "a b c f", "di", corpus="<away>"), "a x"),
        (row(5, "a", None, "ven"), "x y"),
        (row("t", "a b c d", "ann"), "a b c d"),
    ]
    evaluation = summarise([seen.outcome(*pair, 0, False) for pair in heard], False, (), [])
    assert {key: (own.wer.value, own.labels) for key, own in evaluation.sets.items()} == {
        ("zul", "home", "test"): (1 / 8, ("seen speakers",)),
        ("zul", "home", "train"): (0, ("trained on", "seen speakers")),
        ("zul", "<away>", "test"): (3 / 4, ("transfer",)),
        ("xho", "home", "test"): (1 / 2, ()),
        ("ven", "home", "test"): (2, ("speakers unknown", "zero-shot")),
    }
    home = evaluation.sets["zul", "home", "test"]
    assert (home.seen_text_wer.value, home.unseen_text_wer.value) == (0, 1 / 4)
    assert evaluation.families["Nguni", "test"].wer.value == 5 / 14
    assert evaluation.languages["zul", "test"].wer.value == 4 / 12
    assert evaluation.corpora["home", "test"].wer.value == 4 / 11
    assert [(gap.away, gap.points) for gap in evaluation.gaps] == [("<away> test", 62.5)]
    assert "<away>" not in html_report(evaluation)
    assert "&lt;away&gt;" in html_report(evaluation)


def test_the_command_scores_what_is_held_out_and_lists_what_it_cannot(cli, model, toy, tmp_path):
    manifest = tmp_path / "more.tsv"
    manifest.write_text(toy.read_text("utf-8") + "gone.wav\tmme\ta\tzul\tdev\ttoy\n", "utf-8")
    command = ["evaluate", "--model", model, "--manifest", manifest]
    result = json.loads(cli(*command, "--json", "--out", tmp_path)[1])
    dev, transfer = result["corpora"]
    assert (dev["split"], dev["recordings"], dev["labels"]) == ("dev", 8, ["seen speakers"])
    assert (transfer["recordings"], transfer["labels"]) == (4, ["transfer"])
    assert dev["cer"]["value"] < 0.1
    assert "line 44" in result["skipped"][0]
    assert "Transfer gap" in (tmp_path / "evaluation.html").read_text("utf-8")
    assert "from: all, dev, train, transfer" in cli(*command, "--split", "test")[2]


def test_a_recording_listed_twice_is_scored_once(cli, model, toy):
    printed = cli("evaluate", "--model", model, "--manifest", toy, toy, "--json")[1]
    result = json.loads(printed)
    assert [corpus["recordings"] for corpus in result["corpora"]] == [8, 4]
    assert ["already listed" in line for line in result["skipped"]] == [True] * 12


def outcomes(errors, language="zul", split="dev"):
    """Recordings of ten words, with so many left out of each."""
    return [
        Outcome(str(n), "c", split, language, "s", "a " * 10, "a " * (10 - count))
        for n, count in enumerate(errors)
    ]


def test_pairing_finds_a_small_steady_gain_but_not_one_lucky_seed():
    errors = np.random.default_rng(0).integers(2, 10, 60)
    baseline = [outcomes(errors)] * 3
    steady = paired_difference([outcomes(errors - (np.arange(60) < 15))] * 3, baseline, "baseline")
    assert (steady.value, steady.verdict) == (pytest.approx(-0.025), "better")
    assert -0.04 < steady.low < -0.025 < steady.high < -0.01
    lucky = paired_difference([outcomes(errors - 2), *baseline[1:]], baseline, "baseline")
    assert (lucky.value, lucky.verdict) == (pytest.approx(-0.2 / 3), "no clear difference")


def test_cer_breaks_a_tie():
    [outcome] = outcomes([10])
    runs = [Run("r", heard, 0, [replace(outcome, heard=heard)]) for heard in ("", "aaaa")]
    assert recommend(runs)["zul"].condition == "aaaa"


def test_each_language_gets_the_best_mean_on_dev_whatever_test_says():
    def run(condition, seed, zul, tsn, test):
        own = outcomes([zul]) + outcomes([tsn], "tsn") + outcomes([test], split="test")
        return Run("r", condition, seed, own)

    runs = [run("baseline", 0, 1, 3, 0), run("baseline", 1, 9, 2, 0)]
    runs += [run("tone", 0, 4, 5, 9), run("tone", 1, 3, 5, 9), run("shuffled-tone", 0, 6, 6, 6)]
    chosen = {language: own.folder for language, own in recommend(runs).items()}
    assert chosen == {"zul": "r/tone/seed-1", "tsn": "r/baseline/seed-1"}
    _, tone, _ = compare_runs(runs, [], "").sets["zul", "c", "dev"]
    found = {own.against: round(own.value, 2) for own in tone.differences}
    assert found == {"baseline": -0.15, "shuffled-tone": -0.25}
