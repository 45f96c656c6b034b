"""Which picture comes next: more words where the evidence is thin, fewer where it is clear."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from keenear.app.case import Case
from keenear.app.pictures import Picture, all_pictures, standard_pictures
from keenear.screening.phones import SIBILANTS, Series
from keenear.screening.prompts import Prompt

MAX_TAKES_A_WORD = 3
# Words for each series.
FEWEST, USUAL, MOST = 8, 10, 13
PRACTICE_WORDS = 6
# Devoicing shows only in voiced sounds, and a lost stop only in affricates.
_COVERAGE = Counter(initial=1, medial=1, final=1, voiced=3, affricate=3)


@dataclass(frozen=True)
class Step:
    """`again` is why the same picture is asked for again. `progress` runs from 0 to 1."""

    picture: Picture
    progress: float
    again: str | None = None


def next_step(case: Case, own: list[Picture]) -> Step | None:
    """None once the session is over. `own` are the therapist's pictures, asked last."""
    if not case.session.is_open or any(f.evidence == "too_young" for f in case.findings.values()):
        return None
    pictures = all_pictures(own)
    asked = Counter(take.word for take in case.takes)
    waiting = case.session.practice_words or (*_standard_queue(case), *(p.word for p in own))
    left = [word for word in dict.fromkeys(waiting) if word not in asked and word in pictures]
    if case.takes and (last := case.takes[-1]).result and last.result.status == "retry":  # noqa: SIM102
        if asked[last.word] < MAX_TAKES_A_WORD and last.word in pictures:
            progress = (len(asked) - 1) / (len(asked) + len(left))
            return Step(pictures[last.word], progress, last.result.reason)
    return Step(pictures[left[0]], len(asked) / (len(asked) + len(left))) if left else None


def practice_words(case: Case) -> tuple[str, ...]:
    """Words with the flagged sounds, the test's last first, so that a retest is not rehearsed."""
    queues = []
    for series in case.practice_series:
        flagged = {target for p in case.findings[series].patterns for target, _ in p.changes}
        words = [picture.word for picture in reversed(standard_pictures()[series])]
        queues.append([word for word in words if flagged & set(Prompt.parse(word).phones)])
    return tuple(_in_turns(queues, [0] * len(queues))[:PRACTICE_WORDS])


def _standard_queue(case: Case) -> list[str]:
    """The words that are still to come if nothing surprising is heard."""
    asked = {take.word for take in case.takes}
    queues, counts = [], []
    for series, pictures in standard_pictures().items():
        unasked = [picture.word for picture in pictures if picture.word not in asked]
        count = len(pictures) - len(unasked)
        lacking = set(_COVERAGE - _covered(case, series))
        if count >= FEWEST:
            unasked.sort(key=lambda word: not lacking & _features_of_word(word, series))
        done = count >= MOST or (not lacking and _is_settled(case, series, count))
        queues.append([] if done else unasked[: max(1, USUAL - count)])
        counts.append(count)
    return _in_turns(queues, counts)


def _is_settled(case: Case, series: Series, asked: int) -> bool:
    """Unanimous words end a series early; at the usual length, nearly unanimous ones do."""
    finding = case.findings[series]
    if min(asked, finding.judged_words) < FEWEST:
        return False
    if finding.patterns:
        strongest = finding.patterns[0]
        dissent = strongest.of_words - len(strongest.words)
        # A pattern in a part of the series rests on few words, so it gets the usual length.
        unanimous = len(strongest.words) == finding.judged_words
    else:
        dissent = len(finding.flagged_words)
        unanimous = not dissent
    return unanimous or (asked >= USUAL and dissent <= 1)


def _covered(case: Case, series: Series) -> Counter[str]:
    covered: Counter[str] = Counter()
    for heard in case.usable:
        judged = [t for t in heard.targets_in(series) if t.verdict != "unsure"]
        covered.update({f for t in judged for f in _features(t.target, t.position)})
    return covered


@cache
def _features_of_word(word: str, series: Series) -> set[str]:
    prompt = Prompt.parse(word)
    return {
        feature
        for index in prompt.targets
        if SIBILANTS[prompt.phones[index]].series == series
        for feature in _features(prompt.phones[index], prompt.position(index))
    }


def _features(phone: str, position: str) -> list[str]:
    sibilant = SIBILANTS[phone]
    return [position] + ["voiced"] * sibilant.voiced + ["affricate"] * sibilant.affricate


def _in_turns(queues: list[list[str]], counts: list[int]) -> list[str]:
    """Merge the queues so that no child meets a run of words with their hard sound."""
    turns = [
        (turn, order, word)
        for order, (queue, count) in enumerate(zip(queues, counts, strict=True))
        for turn, word in enumerate(queue, count)
    ]
    return [word for _, _, word in sorted(turns)]
