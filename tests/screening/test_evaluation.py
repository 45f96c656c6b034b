import json
from pathlib import Path

import jiwer
import numpy as np
import pytest
from planted import hearing_of

from keenear.core.manifest import Row
from keenear.screening.evaluation.calibration import (
    FALSE_ALARM_BUDGET,
    KINDS,
    Leads,
    choose_margins,
)
from keenear.screening.evaluation.measures import measure
from keenear.screening.evaluation.outcomes import judge_trials
from keenear.screening.evaluation.swaps import childlike, swaps, whole_series
from keenear.screening.evaluation.trials import Trial
from keenear.screening.prompts import Prompt
from keenear.screening.rivals import weigh
from keenear.screening.thresholds import Thresholds

# What the child said for "szalik", and what the network heard.
SAID_AND_HEARD = [
    ("ʂ a l i k", "ʂ a l i k"),
    ("ʂ a l i k", "[s] a l i k"),
    ("[s] a l i k", "[s] a l i k"),
    ("[s] a l i k", "[ɕ] a l i k"),
    ("[s] a l i k", "s a l i k"),
    ("[s] a l i k", "m ɔ t ɨ"),
]


@pytest.fixture(scope="module")
def trials():
    found = []
    for number, (said, heard) in enumerate(SAID_AND_HEARD):
        hearing = hearing_of(heard, brackets=True)
        row = Row(
            Path(), number, "", "szalik", f"child{number % 2}", age_months=50 + 12 * (number % 2)
        )
        evidence, tokens = weigh(hearing, Prompt.parse("szalik")), tuple(said.split())
        found.append(
            Trial(row, "natural", "own", hearing, evidence, {0: tokens[0].strip("[]")}, tokens)
        )
    return found


def counts(rates, *names):
    return [(rates[name].count, rates[name].total) for name in names]


def test_the_papers_metrics_on_a_planted_set(trials):
    rates = measure(judge_trials(trials, Thresholds(), "paper")).recordings
    assert counts(rates, "exact_match", "precision", "recall", "f1", "false_alarms", "naming") == [
        (2, 6), (2, 3), (2, 4), (4, 7), (1, 2), (1, 2),
    ]  # fmt: skip
    assert counts(rates, "one_substitution", "bracket_only") == [(3, 4), (1, 3)]
    said, heard = map(list, zip(*SAID_AND_HEARD, strict=True))
    assert rates["wer"].value == pytest.approx(jiwer.wer(said, heard))
    assert rates["cer"].value == pytest.approx(jiwer.cer(said, heard))


def test_a_retry_counts_as_a_miss(trials):
    measures = measure(judge_trials(trials, Thresholds(), "rivals"))
    assert counts(measures.screening, "place", "good_sent_back") == [(3, 4), (1, 6)]
    assert measures.confusion == {"s": {"s": 2, "ɕ": 1, "retry": 1}, "ʂ": {"ʂ": 1, "s": 1}}
    assert list(measures.by_age) == ["4", "5"]


def test_swapped_prompts():
    def swapped(text):
        return {(s.kind, "".join(s.prompt.phones)) for s in swaps(Prompt.parse(text), turn=0)}

    assert swapped("sok") == {
        ("place", "ʂɔk"), ("place", "ɕɔk"), ("voicing", "zɔk"), ("manner", "tsɔk"),
    }  # fmt: skip
    assert swapped("kot") == {("stopping", "kɔs"), ("omission", "skɔt")}
    assert {kind for kind, _ in swapped("trzy")} == {"place", "omission"}
    assert "voicing" not in {kind for kind, _ in swapped("wąs")}
    assert "".join(childlike(Prompt.parse("lato")).phones) == "rakɔ"
    assert "".join(whole_series(Prompt.parse("zasada"), "sz", "s").phones) == "ʐaʂada"
    assert whole_series(Prompt.parse("szosa"), "sz", "s") is None


def test_margins_keep_to_the_budget_and_rise_only_for_the_noisy_kind():
    rng = np.random.default_rng(0)
    kinds = np.repeat([-1, 0, 1], [4000, 1000, 1000])
    leads = rng.normal(-8, 2, (len(kinds), len(KINDS)))
    leads[:, 1] = rng.normal(-3, 4, len(kinds))
    leads[kinds == 0, 0] += 13
    leads[kinds == 1, 1] += 13
    margins = choose_margins(Leads(leads, kinds), np.full(len(KINDS), 3.0))
    assert 0 < (leads[kinds < 0] > margins).any(axis=1).mean() <= FALSE_ALARM_BUDGET
    assert margins[0] < 2 < 6 < margins[1]


def test_a_recording_listed_twice_counts_once_for_each_prompt(cli, say, tmp_path):
    rows = [f"{say('kaszanka')}\t{prompt}" for prompt in ("kaszanka", "kasanka", "kaszanka")]
    (tmp_path / "m.tsv").write_text("\n".join(["path\ttext", *rows]), "utf-8")
    result = json.loads(cli("evaluate", "--manifest", tmp_path / "m.tsv", "--json")[1])
    assert (result["recordings"], len(result["rejected"])) == (2, 1)
    assert "line 4" in result["rejected"][0]
