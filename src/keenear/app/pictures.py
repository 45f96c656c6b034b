"""The words that a child is asked for, each with its picture."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache

from keenear.app.names import tidy
from keenear.app.refusal import DATA, RefusalError
from keenear.core.errors import KeenearError
from keenear.screening.phones import SERIES, Series
from keenear.screening.prompts import Prompt

MAX_OWN_WORDS = 30
MAX_ALTERNATIVES = 8


@dataclass(frozen=True)
class Picture:
    """`also` lists other accepted answers, such as diminutives."""

    word: str
    also: tuple[str, ...]
    url: str


@cache
def standard_pictures() -> dict[Series, list[Picture]]:
    table = tomllib.loads((DATA / "pictures.toml").read_text(encoding="utf-8"))
    return {
        series: [
            Picture(entry["word"], tuple(entry["also"]), f"/static/pictures/{entry['picture']}.svg")
            for entry in table[series]
        ]
        for series in SERIES
    }


def series_of(word: str) -> Series:
    """The series for which a standard word is asked."""
    return next(s for s, own in standard_pictures().items() if word in (p.word for p in own))


def all_pictures(own: list[Picture]) -> dict[str, Picture]:
    """By word. A therapist's own picture of a standard word keeps its accepted answers."""
    by_word = {p.word: p for pictures in standard_pictures().values() for p in pictures}
    for picture in own:
        also = (*by_word.get(picture.word, picture).also, *picture.also)
        by_word[picture.word] = replace(picture, also=tuple(dict.fromkeys(also)))
    return by_word


def checked_word(text: str) -> str:
    """A word that a therapist typed, if the screener can judge it."""
    word = tidy(text).lower()
    try:
        prompt = Prompt.parse(word)
    except KeenearError as error:
        raise RefusalError("word_not_polish", word=word) from error
    if not prompt.targets:
        raise RefusalError("word_without_sibilant", word=word)
    return word
