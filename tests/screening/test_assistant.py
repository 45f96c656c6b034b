import itertools
import re
import string
from dataclasses import replace
from pathlib import Path

import pytest
from planted_results import ALL_WORDS, HABITS, WORDS, child, said, sent_back

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.screening.advice import age_in_words, limits
from keenear.screening.ages import age_table
from keenear.screening.answers import QUESTIONS, Answers
from keenear.screening.assistant import screen_child, screen_rows
from keenear.screening.phrases import LANGUAGES, Phrases, load_phrases

SZ, AS_S = WORDS["sz"], HABITS["sz>s"]
AGES = [None, 30, 35, 36, 47, 48, 53, 54, 59, 60, 65, 66, 71, 72, 96]
UNSETTLED = {
    "nothing": [],
    "bad takes": [sent_back(word) for word in ALL_WORDS],
    "unsure": [said(word, unsure=True) for word in ALL_WORDS],
    "inconsistent": child(AS_S, SZ[:3]) + child((), SZ[3:]),
}
CHILDREN = {kind: child(habit) for kind, habit in HABITS.items()} | UNSETTLED | {"clear": child()}
FORBIDDEN = re.compile(
    r"seplen|sygmaty|dyslali|zaburz|\bwad[aąęy]\b|w porządku|w normie|prawidłow|wszystko (jest )?"
    r"dobrze|\blisp|disorder|defect|all is well|\bnormal\b|\bfine\b|[{}ʂʐɕʑ]|None",
    re.IGNORECASE,
)


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("finding", CHILDREN)
def test_every_finding_at_every_age_gives_a_careful_note(finding, lang):
    say = load_phrases(lang)
    for age in AGES:
        report = screen_child(CHILDREN[finding], age, lang=lang)
        assert not FORBIDDEN.search(report.note), (age, report.note)
        for limit in ("screening", "validation", "scope", "unreviewed"):
            assert say(f"limit.{limit}") in report.note
        assert re.search("logoped|therapist", report.note.split(say("heading.limits"))[0])
        for series, part in report.advice.series.items():
            found = part.verdict in ("usual_for_age", "watch", "see_therapist")
            assert bool(part.meaning) == found
            assert found or not part.games
            if say(f"speaking.{series}") in report.note:
                assert age >= age_table().expected_by[series]
        if finding in UNSETTLED or ((age or 99) < 36 and finding != "distortion"):
            assert say("heading.home") not in report.note


@pytest.mark.parametrize("finding", ["clear", "sz>s", "nothing"])
@pytest.mark.parametrize("age", [None, 30, 62])
def test_every_set_of_answers_is_heeded(finding, age):
    say = load_phrases("pl")
    for yes in itertools.product([False, True], repeat=len(QUESTIONS)):
        answers = Answers(*yes)
        report = screen_child(CHILDREN[finding], age, answers)
        assert (say("step.see_therapist") in report.note) == answers.distortion
        assert (say("step.hearing") in report.note) == answers.hearing_worry
        assert (say("remark.missing_teeth") in report.note) == answers.missing_teeth
        assert (say("step.worried") in report.note) == (
            answers.adult_worried and not answers.distortion
        )
        if answers.distortion or answers.hearing_worry:
            assert say("speaking.sz") not in report.note


def test_the_note_says_what_was_heard_in_ordinary_spelling():
    words = ["szalik", "mysz", "kosz", "szop", "szyba", "gruszka"]
    results = [*child(AS_S, words), said("kapelusz")]
    assert "sz brzmiało jak s w 6 z 7 słów (szalik, mysz," in screen_child(results, 62).note
    note = screen_child(child(AS_S), 62, lang="en").note
    assert "sz sounded like s, ż like z, cz like c, dż like dz in 8 of 8 words" in note
    assert "If it has not passed by 5 years and 6 months" in note


@pytest.mark.parametrize(
    ("habit", "age", "listening", "speaking"),
    [
        ("sz>s", 54, True, False),
        ("sz>s", 60, True, True),
        ("sz>s", None, True, False),
        ("devoicing", 70, True, False),
        ("distortion", 70, False, False),
    ],
)
def test_games_fit_the_age_and_the_pattern(habit, age, listening, speaking):
    note, say = screen_child(child(HABITS[habit]), age).note, load_phrases("pl")
    assert (say("listening.sz") in note, say("speaking.sz") in note) == (listening, speaking)


@pytest.mark.parametrize(
    ("habit", "age", "see_age", "soon"),
    [
        ("s>sz", 42, "6 years", False),
        ("sz>s", 62, "5 years and 6 months", False),
        ("sz>s", None, "5 years and 6 months", False),
        ("sz>s", 65, "5 years and 6 months", True),
        ("devoicing", 47, "4 years", True),
    ],
)
def test_the_next_step_and_the_series_name_one_age_for_a_visit(habit, age, see_age, soon):
    advice = screen_child(child(HABITS[habit]), age, lang="en").advice
    assert see_age in advice.steps[-1]
    assert any(see_age in line for part in advice.series.values() for line in part.meaning)
    assert ("three months" in advice.steps[-1]) != soon


def test_a_usual_pattern_does_not_cover_for_series_that_were_not_judged():
    step = load_phrases("pl")("step.partial")
    assert step in screen_child(child(AS_S, SZ), 50).note
    assert step not in screen_child(child(AS_S), 50).note


def test_the_note_asks_for_a_missing_age_and_turns_away_a_toddler():
    assert "Podaj wiek dziecka" in screen_child(child(AS_S)).note
    assert "gdy dziecko skończy 3 lata" in screen_child(child(AS_S), 30).note


@pytest.mark.parametrize(
    ("months", "words"),
    [(1, "1 miesiąc"), (12, "1 rok"), (50, "4 lata i 2 miesiące"), (149, "12 lat i 5 miesięcy")],
)
def test_polish_plurals(months, words):
    assert age_in_words(months, load_phrases("pl")) == words


def test_both_languages_have_the_same_templates_and_no_reviewer_yet():
    def shape(lang):
        return {
            key: {field for _, field, _, _ in string.Formatter().parse(text) if field}
            for key, text in load_phrases(lang).texts.items()
            if not key.endswith(".few")
        }

    assert shape("pl") == shape("en")
    assert {load_phrases(lang)("reviewed_by") for lang in LANGUAGES} == {age_table().reviewed_by}
    assert age_table().reviewed_by == ""


def test_templates_reviewed_without_the_age_table_still_count_as_unreviewed():
    say = Phrases(load_phrases("en").texts | {"reviewed_by": "a therapist"})
    assert say("limit.unreviewed") in limits(say)


def rows_of(words, **cells):
    return [Row(Path("m.tsv"), line, "a.wav", word, **cells) for line, word in enumerate(words, 2)]


def test_rows_give_one_report_a_speaker_in_the_manifests_order():
    rows = rows_of(SZ[:4], speaker="z", age_months=70) + rows_of(SZ, speaker="a")
    rows += rows_of(SZ[4:], speaker="z")
    results = child(AS_S, SZ[:4]) + child((), SZ) + child(AS_S, SZ[4:])
    first, second = (report.to_dict() for report in screen_rows(rows, results))
    assert (first["speaker"], first["series"]["sz"]) == ("z", "see_therapist")
    assert (second["speaker"], second["series"]["sz"]) == ("a", "no_concern")
    assert "w 8 z 8 słów" in first["note"]


def test_a_yes_on_one_row_counts():
    rows = rows_of(SZ[:1], extra={"air_at_side": "TAK"}) + rows_of(SZ[1:], extra={})
    assert screen_rows(rows, child((), SZ))[0].series["sz"] == "see_therapist"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (rows_of(SZ, age_months=60) + rows_of(SZ, age_months=61), "age_months is 61, but line 2"),
        (rows_of(SZ, extra={"hearing_worry": "może"}), "line 2: hearing_worry is 'może'"),
    ],
)
def test_a_mistake_in_the_manifest_is_named_before_any_recording_is_read(rows, message):
    with pytest.raises(KeenearError, match=message):
        screen_rows(rows, (pytest.fail("read") for _ in rows))


def test_phones_and_not_labels_tell_words_apart():
    flagged = said("szalik", AS_S)
    same_label = [
        replace(row, phones=f"ʂ {v}") for row, v in zip(rows_of("xxx"), "aiu", strict=True)
    ]
    assert screen_rows(same_label, [flagged] * 3)[0].series["sz"] == "watch"
    same_phones = rows_of("abc", phones="ʂ a")
    assert screen_rows(same_phones, [flagged] * 3)[0].series["sz"] == "not_enough_evidence"
