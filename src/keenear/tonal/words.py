"""From a network's tokens to timed words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Prefix

from keenear.core.audio import Floats
from keenear.core.ctc import Emission, force_align, greedy_decode
from keenear.core.features import FRAME_S
from keenear.core.tables import composed
from keenear.tonal.beam import BeamSearch


@dataclass(frozen=True, slots=True)
class Word:
    """Times are approximate: a network marks a moment within a sound, not its edges."""

    text: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Hearing:
    """What a model made of one piece, timed from the piece's start."""

    words: tuple[Word, ...]
    looped: bool = False  # A decoder reached its cap on tokens without ending.

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def timed_words(text: str, letters: Sequence[Emission]) -> tuple[Word, ...]:
    """`letters` has an emission for each character of `text`."""
    return tuple(
        Word(
            composed(word[0]),
            letters[word.start()].start * FRAME_S,
            letters[word.end() - 1].end * FRAME_S,
        )
        for word in re.finditer(r"\S+", text)
    )


def before_loop(text: str) -> str:
    """A text that a decoder never ended, up to the end of its loop's first round."""
    backwards = text[-2::-1]  # The last character may be half of one.
    repeated, period = max(
        ((Prefix.similarity(backwards, backwards[n:]), n) for n in range(1, len(text))),
        default=(0, 1),
    )
    if repeated < period:
        return text
    end = len(backwards) - repeated
    return text[: text.index(" ", end - 1) if " " in backwards[:period] else end]


def read_ctc(
    log_probs: Floats, vocabulary: Sequence[str], search: BeamSearch | None = None
) -> Hearing:
    letters = force_align(log_probs, search(log_probs)) if search else greedy_decode(log_probs)
    return Hearing(timed_words("".join(vocabulary[letter.token] for letter in letters), letters))
