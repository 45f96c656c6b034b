import pytest
from planted import hearing_of

from keenear.screening.prompts import Prompt
from keenear.screening.rivals import weigh
from keenear.screening.screener import judge
from keenear.screening.thresholds import Thresholds


def result_of(text, said, rule="rivals", always_judge=False, **how):
    hearing = hearing_of(said, **how)
    return judge(hearing, weigh(hearing, Prompt.parse(text)), Thresholds(), rule, always_judge)


@pytest.mark.parametrize(
    ("text", "said", "heard", "kind", "transcript"),
    [
        ("szalik", "s a l i k", "s", "place", "[s] a l i k"),
        ("żaba", "ʂ a b a", "ʂ", "voicing", "[ʂ] a b a"),
        ("czapka", "ʂ a p k a", "ʂ", "manner", "[ʂ] a p k a"),
        ("kos", "k ɔ t", "t", "stopping", "k ɔ t"),
        ("lis", "l i", None, "omission", "l i"),
        ("sowa", "f ɔ v a", "f", "other", "f ɔ v a"),
        ("żyrafa", "z ɨ l a f a", "z", "place", "[z] ɨ l a f a"),
        ("trzy", "s ɨ", "s", "place", "[s] ɨ"),
        ("trzy", "ts ɨ", "s", "place", "[s] ɨ"),
        ("gruszka", "d u s t a", "s", "place", "d u [s] t a"),
    ],
)
def test_each_kind_of_error_is_named(text, said, heard, kind, transcript):
    result = result_of(text, said)
    (target,) = result.targets
    assert (result.status, result.heard) == ("flagged", transcript)
    assert (target.verdict, target.heard, target.type) == ("mismatch", heard, kind)
    assert target.confidence > 0.8


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("jeż", "j ɛ ʂ"),
        ("trzy", "tʂ ɨ"),
        ("ser", "s ɛ l"),
        ("koza", "t ɔ z a"),
        ("kot", "k ɔ t"),
        ("trzy", "tʂ ʂ ɨ"),
        ("ssak", "s a k"),
    ],
)
def test_variants_and_other_childlike_errors_are_clear(text, said):
    result = result_of(text, said)
    assert result.status == "clear"
    assert all(target.verdict == "match" for target in result.targets)


def test_one_wrong_sibilant_leaves_its_neighbours_alone():
    result = result_of("sześć", "s ɛ ɕ tɕ")
    assert [(t.verdict, t.position) for t in result.targets] == [
        ("mismatch", "initial"),
        ("match", "medial"),
        ("match", "final"),
    ]
    assert result.targets[0].start_s < 1.14 < result.targets[0].end_s < result.targets[1].start_s


def test_a_narrow_lead_is_unsure_and_no_flag():
    result = result_of("szalik", "s|ʂ a l i k")
    assert (result.status, result.targets[0].verdict) == ("clear", "unsure")
    assert "[" not in result.heard


@pytest.mark.parametrize(
    ("said", "how", "reason"),
    [
        ("k ɔ t ɛ k", {}, "different_word"),
        ("ʂ a l i k / ʂ a l i k", {}, "two_utterances"),
        ("ʂ a l i k ʂ a l i k", {}, "two_utterances"),
        ("t ɔ / ʂ a l i k", {}, "two_utterances"),
        ("a l i k", {"edges_db": (-10, -40)}, "cut_off"),
        ("tʂ a l i k", {"edges_db": (-10, -40)}, "cut_off"),
        ("", {}, "noise"),
    ],
)
def test_retries_have_a_reason_and_no_verdict(said, how, reason):
    result = result_of("szalik", said, **how)
    assert (result.status, result.reason) == ("retry", reason)
    assert [target.verdict for target in result.targets] == ["unsure"]
    assert result_of("szalik", said, always_judge=True, **how).status != "retry"


@pytest.mark.parametrize(
    ("said", "brackets", "verdict"),
    [
        ("[s] a l i k", True, "mismatch"),
        ("s a l i k", True, "unsure"),
        ("[s]|ɕ|z|ts a l i k", True, "unsure"),
        ("s a l i k", False, "mismatch"),
        ("ʂ a l i k", True, "match"),
    ],
)
def test_the_papers_rule_needs_a_confident_bracket(said, brackets, verdict):
    hearing = hearing_of(said, brackets)
    evidence = weigh(hearing, Prompt.parse("szalik"))
    assert (
        judge(hearing, evidence, Thresholds(confidence=0.8), "paper").targets[0].verdict == verdict
    )
