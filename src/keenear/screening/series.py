"""From single words to a verdict for each series.

A flag on one word is often the recogniser's mistake, so a concern needs the same change in at least
half of the different words that could show it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from keenear.screening.ages import BY_NEED, SeriesVerdict, age_table
from keenear.screening.answers import NO_ANSWERS, Answers
from keenear.screening.patterns import (
    ANY_CHANGE,
    DISTORTION,
    PARTIAL,
    Pattern,
    Scope,
    Word,
    count_pattern,
    group_words,
    kinds_of,
    scopes_of,
)
from keenear.screening.phones import SERIES, Series
from keenear.screening.results import Result

__all__ = ["Answers", "SeriesFinding", "judge_series"]

MIN_WORDS = 3
MIN_PATTERN_WORDS = 2
# Below this share of the words, flags that make no pattern are taken for false alarms.
STRAY_SHARE = 0.25

Habits = set[tuple[str, Scope]]
Evidence = Literal["pattern", "no_pattern", "too_few", "uncertain", "inconsistent", "too_young"]


@dataclass(frozen=True)
class SeriesFinding:
    """`evidence` says what the recordings showed; the adult's answers may raise the verdict."""

    verdict: SeriesVerdict
    evidence: Evidence
    judged_words: int
    flagged_words: tuple[str, ...]
    patterns: tuple[Pattern, ...] = ()


def judge_series(
    results: Sequence[Result], age_months: int | None, answers: Answers = NO_ANSWERS
) -> dict[Series, SeriesFinding]:
    """Judge one child's recordings. Repeats of a word count once."""
    all_words = group_words(results)
    # Voicing, manner and omission cut across the series, each of which may show them only once.
    general = {
        (pattern.kind, pattern.scope)
        for kind in _kinds_heard(all_words)
        if ">" not in kind
        and (pattern := _habit(all_words, kind, set()))
        and len(pattern.words) >= MIN_WORDS
    }
    findings = {
        series: _judge(group_words(results, series), general, age_months) for series in SERIES
    }
    if answers.distortion:
        # The adult cannot say which series it touches.
        return {series: replace(f, verdict="see_therapist") for series, f in findings.items()}
    return findings


def _judge(words: list[Word], general: Habits, age_months: int | None) -> SeriesFinding:
    table = age_table()
    flagged = count_pattern(words, ANY_CHANGE)
    doubt = _doubt(words, flagged.of_words, age_months)
    kinds = sorted(_kinds_heard(words) & {DISTORTION} if doubt else _kinds_heard(words))
    patterns = [pattern for kind in kinds if (pattern := _habit(words, kind, general))]
    if patterns:
        patterns.sort(key=lambda pattern: -len(pattern.words))
        verdicts = (table.patterns[pattern.kind].verdict(age_months) for pattern in patterns)
        verdict = min(verdicts, key=BY_NEED.index)
        return SeriesFinding(verdict, "pattern", flagged.of_words, flagged.words, tuple(patterns))
    if not doubt and len(flagged.words) > max(1, STRAY_SHARE * flagged.of_words):
        doubt = "inconsistent"
    if doubt:
        return SeriesFinding("not_enough_evidence", doubt, flagged.of_words, flagged.words)
    return SeriesFinding("no_concern", "no_pattern", flagged.of_words, flagged.words)


def _doubt(words: list[Word], judged: int, age_months: int | None) -> Evidence | None:
    """Why the words can settle nothing, if so."""
    if age_months is not None and age_months < age_table().youngest:
        return "too_young"
    if len(words) < MIN_WORDS:
        return "too_few"
    if 2 * judged >= len(words):
        return None
    # Bad takes say nothing about the child, but good ones left undecided may hide a distortion.
    heard = sum(
        any(t.heard or t.verdict != "unsure" for take in word.takes for t in take) for word in words
    )
    return "uncertain" if 2 * judged < heard else "too_few" if judged < MIN_WORDS else None


def _habit(words: list[Word], kind: str, general: Habits) -> Pattern | None:
    """The change in its widest steady scope. `general` holds those seen across the series."""
    counted = (count_pattern(words, kind, scope) for scope in scopes_of(kind, words))
    return next((pattern for pattern in counted if _is_steady(pattern, general)), None)


def _is_steady(pattern: Pattern, general: Habits) -> bool:
    shown = len(pattern.words)
    others = pattern.of_words - shown
    if pattern.kind == DISTORTION:
        return True
    if (pattern.kind, pattern.scope) in general:
        return shown >= max(1, others)
    # Each narrower look is another chance of a false alarm, so it needs three words in four.
    if pattern.scope != "all":
        return shown >= max(MIN_WORDS, 3 * others)
    # The recogniser errs most on voicing and manner, so there a tie is not enough.
    return shown >= max(MIN_PATTERN_WORDS, others + (pattern.kind in PARTIAL))


def _kinds_heard(words: list[Word]) -> set[str]:
    return {kind for word in words for take in word.takes for t in take for kind in kinds_of(t)}
