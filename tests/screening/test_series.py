import random

import pytest
from planted_results import ALL_WORDS, HABITS, WORDS, child, said, sent_back

from keenear.screening.ages import age_table
from keenear.screening.assistant import screen_child
from keenear.screening.phones import SERIES, SIBILANTS
from keenear.screening.series import Answers, judge_series

SZ, AS_S = WORDS["sz"], HABITS["sz>s"]
NOT_DEVELOPMENTAL = ["devoicing", "voicing", "affrication", "deaffrication", "stopping", "omission"]


def verdicts(results, age_months=72, **answers):
    findings = judge_series(results, age_months, Answers(**answers))
    return {series: finding.verdict for series, finding in findings.items()}


def test_every_pattern_of_the_age_table_is_planted():
    assert HABITS.keys() == age_table().patterns.keys()


@pytest.mark.parametrize(
    ("kind", "watch_from", "see_from"),
    [
        ("sz>s", 60, 66),
        ("sz>ś", 48, 60),
        ("s>ś", 48, 54),
        ("ś>s", 36, 48),
        ("s>sz", 36, 72),
        ("ś>sz", 36, 72),
        *((kind, 36, 48) for kind in [*NOT_DEVELOPMENTAL, "other"]),
    ],
)
def test_a_pattern_at_every_age(kind, watch_from, see_from):
    results = child(HABITS[kind])
    touched = [kind.partition(">")[0]] if ">" in kind else SERIES
    expected = {None: "watch", 0: "not_enough_evidence", 35: "not_enough_evidence"} | {
        age: "see_therapist"
        if age >= see_from
        else "watch"
        if age >= watch_from
        else "usual_for_age"
        for age in range(36, 100)
    }
    for age, verdict in expected.items():
        others = verdict if verdict == "not_enough_evidence" else "no_concern"
        assert verdicts(results, age) == {s: verdict if s in touched else others for s in SERIES}


@pytest.mark.parametrize(
    ("results", "verdict", "evidence"),
    [
        ([], "not_enough_evidence", "too_few"),
        (child(AS_S, SZ[:2]), "not_enough_evidence", "too_few"),
        (child(AS_S, ["szalik", "Szalik", "SZALIK!"] * 4), "not_enough_evidence", "too_few"),
        (child((), ["szalik"] * 9), "not_enough_evidence", "too_few"),
        (child(AS_S, ["szalik"] * 9) + child((), SZ[1:]), "no_concern", "no_pattern"),
        (child(AS_S, SZ[:2]) + child((), SZ[2:]), "no_concern", "no_pattern"),
        (child(AS_S, SZ[:3]) + child((), SZ[3:]), "not_enough_evidence", "inconsistent"),
        (child(AS_S, SZ[:4]) + child((), SZ[4:]), "see_therapist", "pattern"),
        ([*child(AS_S, SZ[:2]), said(SZ[2])], "see_therapist", "pattern"),
        ([*child(AS_S, SZ[:2]), sent_back(SZ[2])], "see_therapist", "pattern"),
        (child((), SZ[:2]) + [sent_back(w) for w in SZ[2:]], "not_enough_evidence", "too_few"),
        (child((), SZ[:3]) + [sent_back(w) for w in SZ[3:]], "no_concern", "no_pattern"),
        (
            child((), SZ[:3]) + [said(word, unsure=True) for word in SZ[3:]],
            "not_enough_evidence",
            "uncertain",
        ),
        (
            [said(w, HABITS[k]) for w, k in zip(SZ, ["sz>s", "sz>ś", "stopping"], strict=False)],
            "not_enough_evidence",
            "inconsistent",
        ),
    ],
)
def test_a_concern_needs_one_pattern_in_several_different_words(results, verdict, evidence):
    finding = judge_series(results, 72)["sz"]
    assert (finding.verdict, finding.evidence) == (verdict, evidence)


def test_the_takes_of_a_word_vote():
    results = child(AS_S, SZ[:4] * 2) + child((), SZ[:1] * 3) + child((), SZ[1:2] * 2)
    (pattern,) = judge_series(results, 72)["sz"].patterns
    assert (pattern.words, pattern.of_words) == (("czapka", "dżem"), 3)


def test_devoicing_across_series_counts_where_a_series_has_one_voiced_word():
    words = [word for series in WORDS.values() for word in series[:3]]
    assert set(verdicts(child(HABITS["devoicing"], words)).values()) == {"see_therapist"}
    assert set(verdicts(child({"ʐ": "ʂ"}, words)).values()) == {"no_concern"}


@pytest.mark.parametrize(
    "habit", [{"tʂ": "ts", "dʐ": "dz"}, {"tʂ": "t", "dʐ": "d"}, {"tʂ": "ʂ", "dʐ": "ʐ"}]
)
def test_a_change_to_the_affricates_alone_is_found_among_many_fricatives(habit):
    words = [*SZ, "szop", "kosz", "żyrafa", "gruszka", "kapelusz", "żółw"]
    finding = judge_series(child(habit, words), 72)["sz"]
    assert finding.verdict == "see_therapist"
    assert [(len(pattern.words), pattern.of_words) for pattern in finding.patterns] == [(4, 4)]


@pytest.mark.parametrize("heard", ["t", "tɕ", "s", None])
def test_a_change_to_one_sound_is_found_in_three_words(heard):
    words = [*WORDS["s"], "ser", "nos", "zebra", "dzbanek"]
    assert verdicts(child({"ts": heard}, words))["s"] == "no_concern"
    assert verdicts(child({"ts": heard}, [*words, "cytryna"]))["s"] == "see_therapist"


def test_a_missing_final_sound_is_found():
    finals = ["lis", "mysz", "klucz", "miś"]
    results = [said(word, HABITS["omission"] if word in finals else ()) for word in ALL_WORDS]
    assert set(verdicts(results).values()) == {"see_therapist"}
    assert "nie było słychać końcowego sz, cz w 2 z 2 słów" in screen_child(results, 72).note


def test_devoicing_is_found_behind_a_change_that_is_usual():
    assert verdicts(child(AS_S), 54)["sz"] == "usual_for_age"
    assert verdicts(child(AS_S | {"ʐ": "s", "dʐ": "ts"}), 54)["sz"] == "see_therapist"


@pytest.mark.parametrize("age", [None, 24, 40, 90])
@pytest.mark.parametrize("answer", ["tongue_between_teeth", "air_at_side"])
@pytest.mark.parametrize("results", [[], child()])
def test_a_distortion_that_the_adult_sees_refers_whatever_else(results, answer, age):
    assert set(verdicts(results, age, **{answer: True}).values()) == {"see_therapist"}


@pytest.mark.parametrize("age", [None, 24, 40])
def test_one_distortion_that_a_therapist_marked_refers(age):
    assert verdicts([*child(), said("sowa", {"s": "s"})], age)["s"] == "see_therapist"


def heard_by_a_fallible_recogniser(rng, words, habit):
    """On average 1% false alarms, 93% recall, 5% misnamed and 3% retries, varying by speaker."""
    false_alarm, miss = rng.betavariate(0.5, 49.5), rng.betavariate(2, 26.6)
    for word in words:
        target = said(word).targets[0].target
        flags = rng.random() < (1 - miss if target in habit else false_alarm)
        if rng.random() < 0.03:
            yield sent_back(word)
        elif flags and (target not in habit or rng.random() < 0.05):
            wrong = [h[target] for kind, h in HABITS.items() if h.get(target, target) != target]
            yield said(word, {target: rng.choice(wrong)})
        else:
            yield said(word, habit if flags else ())


def share(words, habit, test, speakers=400):
    rng = random.Random(0)
    children = (list(heard_by_a_fallible_recogniser(rng, words, habit)) for _ in range(speakers))
    return sum(test(verdicts(results)) for results in children) / speakers


@pytest.mark.parametrize("count", [3, 4, 8])
def test_typical_speakers_are_left_alone_despite_false_alarms(count):
    words = [word for series in WORDS.values() for word in series[:count]]
    assert share(words, {}, lambda found: set(found.values()) == {"no_concern"}) >= 0.98


# Three words cannot reach 98%: two of them must be caught, each about six times in seven.
@pytest.mark.parametrize(("count", "least"), [(3, 0.92), (4, 0.97), (8, 0.98)])
def test_a_whole_series_substitution_is_referred_despite_misses(count, least):
    assert share(SZ[:count], AS_S, lambda found: found["sz"] == "see_therapist") >= least


@pytest.mark.parametrize("kind", ["devoicing", "deaffrication"])
def test_a_change_to_a_part_of_each_series_is_referred_despite_misses(kind):
    habit = {phone: heard for phone, heard in HABITS[kind].items() if phone in SIBILANTS}
    assert share(ALL_WORDS, habit, lambda found: "see_therapist" in found.values()) >= 0.98
