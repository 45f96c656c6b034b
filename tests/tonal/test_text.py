import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keenear.tonal.error_rates import character_errors, pooled, word_errors
from keenear.tonal.languages import family_of, language_code
from keenear.tonal.text import normalise

sentences = st.lists(st.text("amṱ", min_size=1, max_size=3), min_size=1, max_size=6).map(" ".join)


@pytest.mark.parametrize(
    ("text", "kept", "stripped"),
    [
        ("Mósωngώsώ, ngá έ!", "mósωngώsώ ngá έ", "mosωngωsω nga ε"),
        ("Lešokê\u00a0la  2024", "lešokê la 2024", "lešokê la 2024"),
        ("i-ANC H_I_V", "i anc h i v", "i anc h i v"),
        ("'n´wana' ku\u00adti", "n'wana kuti", "n'wana kuti"),
        ("ɛ\u0301 ọ\u0300", "ɛ\u0301 ọ\u0300", "ɛ ọ"),
    ],
)
def test_normalise(text, kept, stripped):
    assert (normalise(text), normalise(text, True)) == (kept, stripped)


@given(st.text(), st.booleans())
def test_normalising_twice_changes_nothing(text, strip):
    assert normalise(normalise(text, strip), strip) == normalise(text, strip)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_error_rates_equal_jiwers(pairs):
    references, heard = map(list, zip(*pairs, strict=True))
    assert pooled(word_errors(*pair) for pair in pairs) == jiwer.wer(references, heard)
    assert pooled(character_errors(*pair) for pair in pairs) == jiwer.cer(references, heard)


def test_a_language_has_one_code_however_it_is_written():
    assert {language_code(name) for name in ("zu", "ZUL", "isiZulu", "zu_za", " zu-ZA")} == {"zul"}
    assert [language_code(name) for name in (None, "", "Yor")] == ["und", "und", "yor"]
    assert [family_of(code) for code in ("xho", "tsn", "yor")] == ["Nguni", "Sotho-Tswana", "yor"]
