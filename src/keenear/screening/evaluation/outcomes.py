"""Trials with a rule applied, and the sibilants in them whose truth is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from keenear.core.intervals import Rate, rate
from keenear.screening.evaluation.trials import Trial
from keenear.screening.phones import NOTHING, ErrorType
from keenear.screening.results import Result
from keenear.screening.screener import judge
from keenear.screening.thresholds import Rule, Thresholds
from keenear.screening.verdicts import changes


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    result: Result


@dataclass(frozen=True)
class Case:
    """One sibilant. `kind` is None if it was said rightly. Under a retry nothing is flagged."""

    trial: Trial
    target: str
    said: str
    kind: ErrorType | None
    flagged: bool
    heard: str | None  # None under a retry.


def judge_trials(trials: Iterable[Trial], thresholds: Thresholds, rule: Rule) -> list[Outcome]:
    return [Outcome(t, judge(t.hearing, t.evidence, thresholds, rule)) for t in trials]


def cases_of(outcomes: Iterable[Outcome]) -> Iterator[Case]:
    for outcome in outcomes:
        trial, prompt = outcome.trial, outcome.trial.evidence.prompt
        for index, target in zip(prompt.targets, outcome.result.targets, strict=True):
            if (said := trial.truth.get(index)) is not None:
                yield Case(
                    trial=trial,
                    target=target.target,
                    said=said,
                    kind=true_kind(trial, index),
                    flagged=target.verdict == "mismatch",
                    heard=None if outcome.result.status == "retry" else target.heard or NOTHING,
                )


def true_kind(trial: Trial, index: int) -> ErrorType | None:
    slot, said = trial.evidence.prompt.slots[index], trial.truth[index]
    return None if said in slot.accepted else changes(slot, said)[0]


def flag_rate(cases: Iterable[Case]) -> Rate:
    """An error that was sent back is a miss. A right sound that was sent back is not counted."""
    return rate((c.trial.speaker, c.flagged, 1) for c in cases if c.kind or c.heard is not None)


def naming_rate(cases: Iterable[Case]) -> Rate:
    """Of the errors that were caught, those whose sound was named rightly."""
    return rate((c.trial.speaker, c.heard == c.said, 1) for c in cases if c.kind and c.flagged)
