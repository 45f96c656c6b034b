"""The one spelling in which text is trained on, written and scored."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from keenear.core.ctc import BLANK_TOKEN
from keenear.core.tables import composed, decoded

_APOSTROPHES = "'’‘ʼ`´"
# Only the acute and the grave: the marks of š, ê, ô, ṅ and ṱ tell letters apart.
_TONE_MARKS = dict.fromkeys([0x300, 0x301])
_OUTER_APOSTROPHES = re.compile(r"(?<![^ ])'+|'+(?![^ ])")


def normalise(text: str, strip_tone_marks: bool = False) -> str:
    """Apply `scoring_rule`. Doubled letters stay doubled."""
    text = unicodedata.normalize("NFD", "".join(map(_kept, text.lower())))
    if strip_tone_marks:
        text = text.translate(_TONE_MARKS)
    return " ".join(_OUTER_APOSTROPHES.sub("", composed(text)).split())


def scoring_rule(strip_tone_marks: bool) -> str:
    return (
        "Text is lower-cased and composed (NFC); letters, diacritics, digits and apostrophes "
        "inside a word are kept, and other punctuation separates words. Acute and grave tone "
        f"marks are {'stripped' if strip_tone_marks else 'kept'}. CER counts spaces."
    )


def build_vocabulary(texts: Iterable[str]) -> tuple[str, ...]:
    """The blank, the space, and each character of normalised texts."""
    return (BLANK_TOKEN, " ", *sorted({letter for text in texts for letter in text} - {" "}))


def read_text(path: Path) -> str:
    return decoded(path.read_bytes(), str(path), polish=False)


@cache
def _kept(character: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    category = unicodedata.category(character)
    if category == "Cf":  # Soft hyphens and joiners are invisible, and stand inside words.
        return ""
    return character if category[0] in "LMN" else " "
