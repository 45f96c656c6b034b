import pytest
from hypothesis import given
from hypothesis import strategies as st

from keenear.core.errors import KeenearError
from keenear.screening.phones import PHONES, VOICELESS, differences, parse_tokens
from keenear.screening.prompts import Prompt
from keenear.screening.spelling import pronounce
from keenear.screening.transcripts import align_phones, phone_errors


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("szalik", "ʂ a l i k"),
        ("Jeż!", "j ɛ ʂ"),
        ("łyżka", "w ɨ ʂ k a"),
        ("prośba", "p r ɔ ʑ b a"),
        ("liczba", "l i dʐ b a"),
        ("krzak", "k ʂ a k"),
        ("także", "t a ɡ ʐ ɛ"),
        ("świnia", "ɕ f i ɲ a"),
        ("ząb", "z ɔ m p"),
        ("gęś", "ɡ ɛ ŋ ɕ"),
        ("pięć", "p j ɛ ɲ tɕ"),
        ("wziął", "v ʑ ɔ w"),
        ("dżdżownica", "dʐ dʐ ɔ v ɲ i ts a"),
        ("niedźwiedź", "ɲ ɛ dʑ v j ɛ tɕ"),
        ("marznąć", "m a r z n ɔ ɲ tɕ"),
        ("sinus", "s i n u s"),
        ("nadzieja", "n a dʑ ɛ j a"),
        ("podziemny", "p ɔ d ʑ ɛ m n ɨ"),
        ("autobus", "a w t ɔ b u s"),
        ("nauka", "n a u k a"),
        ("asza", "a ʂ a"),
        ("z kotem", "s k ɔ t ɛ m"),
        ("z okna", "z ɔ k n a"),
    ],
)
def test_standard_pronunciation(text, phones):
    assert " ".join(Prompt.parse(text).phones) == phones


@pytest.mark.parametrize(
    ("text", "said", "errors"),
    [
        ("trzy", "tʂ ɨ", 0),
        ("trzy", "tʂ ʂ ɨ", 0),
        ("drzewo", "dʐ ɛ v ɔ", 0),
        ("strzała", "ʂ tʂ a w a", 0),
        ("się", "ɕ ɛ", 0),
        ("sześćdziesiąt", "ʂ ɛ ʑ dʑ ɛ ɕ ɔ n t", 0),
        ("wąs", "v ɔ n s", 0),
        ("kosz malin", "k ɔ ʐ m a l i n", 0),
        ("kosz piasku", "k ɔ ʐ p j a s k u", 1),
        ("zszyć", "ʂ ɨ tɕ", 0),
        ("rozciąć", "r ɔ ɕ tɕ ɔ ɲ tɕ", 0),
        ("kosć", "k ɔ ɕ tɕ", 1),
        ("czy", "ʂ ɨ", 1),
        ("żaba", "ʂ a b a", 1),
    ],
)
def test_variants_are_accepted_and_errors_are_not(text, said, errors):
    assert phone_errors(pronounce(text), said.split()) == errors


def test_ties_go_to_the_closer_sound():
    assert align_phones(pronounce("krzak"), ["[s]", "a", "k"])[:2] == [(0, None), (1, 0)]


def test_other_notations_of_phones():
    assert parse_tokens("t͡ʃ g ʒ [ʃ] ɔ̃ dʒ") == ("tʂ", "ɡ", "ʐ", "[ʂ]", "ɔ", "ŋ", "dʐ")
    assert Prompt.parse("picture 7", "ʃ a").phones == ("ʂ", "a")


@pytest.mark.parametrize(
    ("text", "phones", "message"),
    [
        ("3 koty", None, "'3'"),
        ("?!", None, "empty"),
        ("a" * 401, None, "limit"),
        ("x", "sz a", "'sz' is not a phone"),
        ("x", "[a]", "only sibilants"),
    ],
)
def test_bad_prompts_are_refused(text, phones, message):
    with pytest.raises(KeenearError, match=message):
        Prompt.parse(text, phones)


def test_positions_are_within_each_word():
    prompt = Prompt.parse("nasz szary kosz, kasza")
    assert [prompt.position(i) for i in prompt.targets] == ["final", "initial", "final", "medial"]


def test_kinds_of_change():
    assert differences("ʂ", "s") == ("place",)
    assert differences("dʐ", "s") == ("place", "manner", "voicing")
    assert differences("s", "t") + differences("s", None) == ("stopping", "omission")


@given(st.text("aąbcćdeęfghijklłmnńoóprsśtuwyzźż", min_size=1, max_size=12))
def test_any_letters_give_known_phones_and_no_voiced_obstruent_at_the_end(word):
    slots = pronounce(word)
    assert slots == pronounce(word.upper())
    assert all(slot.accepted <= {*PHONES, ""} for slot in slots)
    assert slots[-1].phone not in VOICELESS
