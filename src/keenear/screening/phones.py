"""The Polish phones, the twelve sibilants among them, and how two phones differ."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Literal

from keenear.core.errors import KeenearError

Series = Literal["s", "sz", "ś"]
ErrorType = Literal["place", "voicing", "manner", "stopping", "omission", "other"]

SERIES: dict[Series, tuple[str, ...]] = {
    "s": ("s", "z", "ts", "dz"),
    "sz": ("ʂ", "ʐ", "tʂ", "dʐ"),
    "ś": ("ɕ", "ʑ", "tɕ", "dʑ"),
}


@dataclass(frozen=True)
class Sibilant:
    series: Series
    voiced: bool
    affricate: bool


SIBILANTS = {
    phone: Sibilant(series, voiced=index % 2 == 1, affricate=index >= 2)
    for series, phones in SERIES.items()
    for index, phone in enumerate(phones)
}
VOWELS = ("a", "ɛ", "i", "ɨ", "ɔ", "u")
# ŋ stands for both the velar nasal of "ręka" and the nasal glide of "wąs".
SONORANTS = ("m", "n", "ɲ", "ŋ", "l", "r", "j", "w")
PHONES = (*VOWELS, "p", "b", "t", "d", "k", "ɡ", "f", "v", "x", *SONORANTS, *SIBILANTS)
NOTHING = ""

VOICED = {"p": "b", "t": "d", "k": "ɡ", "f": "v"} | {
    phones[index]: phones[index + 1] for phones in SERIES.values() for index in (0, 2)
}
VOICELESS = {voiced: voiceless for voiceless, voiced in VOICED.items()}
AFFRICATE = {phones[index]: phones[index + 2] for phones in SERIES.values() for index in (0, 1)}

LETTERS = {phone: phone for phone in PHONES} | {
    "ɛ": "e", "ɨ": "y", "ɔ": "o", "ɡ": "g", "v": "w", "x": "ch", "ɲ": "ń", "ŋ": "n", "w": "ł",
    "ts": "c", "ʂ": "sz", "ʐ": "ż", "tʂ": "cz", "dʐ": "dż",
    "ɕ": "ś", "ʑ": "ź", "tɕ": "ć", "dʑ": "dź",
}  # fmt: skip

_OTHER_SYMBOLS = str.maketrans(
    {"g": "ɡ", "ʃ": "ʂ", "ʒ": "ʐ", "e": "ɛ", "o": "ɔ", "ɣ": "x", "h": "x"}
    | {"ʦ": "ts", "ʣ": "dz", "ʧ": "tʂ", "ʤ": "dʐ", "ʨ": "tɕ", "ʥ": "dʑ"}
    | dict.fromkeys("\u0361\u035cˈˌʲ/")  # Tie bars, stress, palatalisation and slashes.
)
_NASAL_SYMBOLS = {"w̃": "ŋ", "j̃": "ɲ", "ɔ̃": "ɔ ŋ", "ɛ̃": "ɛ ŋ"}


def parse_tokens(text: str) -> tuple[str, ...]:
    """Read space-separated phones and bracketed sibilants in any accepted notation."""
    plain = unicodedata.normalize("NFD", text).translate(_OTHER_SYMBOLS)
    plain = re.sub("(?<=[ɔɛ])\u0303(?= [wj]\u0303)", "", plain)
    tokens = tuple(" ".join(_NASAL_SYMBOLS.get(t, t) for t in plain.split()).split())
    for token in tokens:
        if token not in PHONES and not (token == bracket(bare(token)) and bare(token) in SIBILANTS):
            raise KeenearError(
                f"{token!r} is not a phone. Separate phones with spaces and use: "
                f"{' '.join(PHONES)}; only sibilants take brackets."
            )
    return tokens


def bracket(phone: str) -> str:
    """The token for a sibilant heard where the word has another sound."""
    return f"[{phone}]"


def bare(token: str) -> str:
    return token.strip("[]")


@cache
def differences(target: str, heard: str | None) -> tuple[ErrorType, ...]:
    """Each way in which a sibilant was changed, the most telling first."""
    if not heard:
        return ("omission",)
    if heard not in SIBILANTS:
        return ("stopping",) if heard in ("t", "d") else ("other",)
    meant, said = SIBILANTS[target], SIBILANTS[heard]
    changed: dict[ErrorType, bool] = {
        "place": meant.series != said.series,
        "manner": meant.affricate != said.affricate,
        "voicing": meant.voiced != said.voiced,
    }
    return tuple(kind for kind, differs in changed.items() if differs)


@cache
def distance(first: str, second: str) -> float:
    """From 0 for the same phone to 1 for a vowel against a consonant."""
    first, second = bare(first), bare(second)
    if first == second:
        return 0.0
    if first in SIBILANTS and second in SIBILANTS:
        return 0.2 * len(differences(first, second))
    if (first in VOWELS) != (second in VOWELS):
        return 1.0
    if VOICED.get(first, first) == VOICED.get(second, second):
        return 0.2
    if first in VOWELS or (first in SONORANTS and second in SONORANTS):
        return 0.5
    return 0.9 if first in SONORANTS or second in SONORANTS else 0.7
