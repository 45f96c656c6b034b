"""Count in how many different words each kind of change was heard."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from keenear.core.tables import composed
from keenear.screening.phones import SIBILANTS, Series, differences
from keenear.screening.results import Result, Target

Scope = str  # "all", "affricates", "fricatives", "final", or one sibilant.

ANY_CHANGE = "any"
DISTORTION = "distortion"
# These can show on half of the sibilants only: a voiceless sound cannot lose its voice.
PARTIAL = {
    "devoicing": {phone for phone, sibilant in SIBILANTS.items() if sibilant.voiced},
    "voicing": {phone for phone, sibilant in SIBILANTS.items() if not sibilant.voiced},
    "deaffrication": {phone for phone, sibilant in SIBILANTS.items() if sibilant.affricate},
    "affrication": {phone for phone, sibilant in SIBILANTS.items() if not sibilant.affricate},
}


@dataclass(frozen=True)
class Word:
    """Every take of one word, each as its sibilants."""

    text: str
    takes: tuple[tuple[Target, ...], ...]


@dataclass(frozen=True)
class Pattern:
    """One kind of change, named as in the age table.

    It showed in `words`, out of the `of_words` judged words in `scope` that could have shown it.
    `changes` has the target and what was heard, for each time that it showed.
    """

    kind: str
    scope: Scope
    words: tuple[str, ...]
    of_words: int
    changes: tuple[tuple[str, str | None], ...]


def group_words(results: Iterable[Result], series: Series | None = None) -> list[Word]:
    """The different words that hold a sibilant of `series`, keeping only those sibilants."""
    takes: dict[str, list[tuple[Target, ...]]] = defaultdict(list)
    for result in results:
        targets = tuple(t for t in result.targets if series in (None, SIBILANTS[t.target].series))
        if targets:
            takes[word_key(result.prompt)].append(targets)
    return [Word(text, tuple(said)) for text, said in takes.items()]


@lru_cache(maxsize=1024)
def word_key(prompt: str) -> str:
    """A prompt without its capitals and punctuation, so that repeats are known as such."""
    return " ".join(re.findall(r"\w+", composed(prompt).lower()))


def kinds_of(target: Target) -> tuple[str, ...]:
    """The kinds of change in one sibilant. A mismatch that is still the target is a distortion."""
    return _kinds(target.target, target.heard) if target.verdict == "mismatch" else ()


@cache
def _kinds(target: str, heard: str | None) -> tuple[str, ...]:
    if heard == target:
        return (DISTORTION,)
    if heard not in SIBILANTS:
        return differences(target, heard)
    meant, said = SIBILANTS[target], SIBILANTS[heard]
    names = {
        "place": f"{meant.series}>{said.series}",
        "manner": "affrication" if said.affricate else "deaffrication",
        "voicing": "voicing" if said.voiced else "devoicing",
    }
    return tuple(names[difference] for difference in differences(target, heard))


def scopes_of(kind: str, words: Sequence[Word]) -> Iterator[Scope]:
    """Where to look for a change, widest first: a child may have it in affricates alone, say."""
    yield "all"
    if kind not in PARTIAL:
        yield from ("affricates", "fricatives")
    if kind == "omission":
        yield "final"
    yield from dict.fromkeys(target for target, _ in count_pattern(words, kind).changes)


def count_pattern(words: Sequence[Word], kind: str, scope: Scope = "all") -> Pattern:
    """The takes of a word vote, and a word whose takes tie is left out."""
    shown, of_words, changes = [], 0, []
    for word in words:
        judged = [[t for t in take if _could_show(t, kind, scope)] for take in word.takes]
        hits = [[t for t in take if _shows(t, kind)] for take in judged if take]
        lead = sum(1 if hit else -1 for hit in hits)
        # A distortion is a therapist's judgement, which other takes do not outvote.
        if lead > 0 or (kind == DISTORTION and any(hits)):
            shown.append(word.text)
            changes += [(t.target, t.heard) for hit in hits for t in hit]
            of_words += 1
        elif lead < 0:
            of_words += 1
    return Pattern(kind, scope, tuple(shown), of_words, tuple(changes))


def _could_show(target: Target, kind: str, scope: Scope) -> bool:
    if target.verdict == "unsure" or target.target not in PARTIAL.get(kind, SIBILANTS):
        return False
    if scope in SIBILANTS:
        return target.target == scope
    if scope == "final":
        return target.position == "final"
    return scope == "all" or SIBILANTS[target.target].affricate == (scope == "affricates")


def _shows(target: Target, kind: str) -> bool:
    return target.verdict == "mismatch" if kind == ANY_CHANGE else kind in kinds_of(target)
