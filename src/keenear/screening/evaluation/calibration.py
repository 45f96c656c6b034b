"""Choose thresholds on dev speakers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from keenear.screening.evaluation.outcomes import cases_of, judge_trials, true_kind
from keenear.screening.evaluation.trials import Trial
from keenear.screening.phones import ErrorType
from keenear.screening.thresholds import Thresholds
from keenear.screening.verdicts import rival_leads

KINDS: tuple[ErrorType, ...] = get_args(ErrorType)
# Under the 1% that we aim for, since margins do worse on speakers who did not choose them.
FALSE_ALARM_BUDGET = 0.008
_WORTH = {"place": 1.0, "other": 0.02}  # Of each kind's recall; the rest have `_USUAL_WORTH`.
_USUAL_WORTH = 0.15
# So many may pass at no cost, to leave room for children who fit worse than the dev speakers.
_OTHER_WORDS_ALLOWED = 0.035
_MARGINS = np.arange(0.5, 20.01, 0.25)
_SOFTNESS = 0.5  # Counting near misses in part keeps a margin from settling between two cases.
_PULL = 0.1  # Towards the starting margins, in cases for each squared unit; it steadies small sets.


@dataclass(frozen=True)
class Leads:
    """`(cases, KINDS)`: the lead of the best rival of each kind, and each case's true kind."""

    leads: np.ndarray
    kinds: np.ndarray  # An index into `KINDS`, or -1 for a sibilant said rightly.

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Leads":
        leads, kinds = [], []
        for trial in trials:
            for found in trial.evidence.targets:
                if found.index in trial.truth:
                    best = dict.fromkeys(KINDS, -50.0)
                    for kind, lead in rival_leads(trial.evidence.prompt, found).values():
                        best[kind] = max(best[kind], lead)
                    leads.append(list(best.values()))
                    truth = true_kind(trial, found.index)
                    kinds.append(KINDS.index(truth) if truth else -1)
        return cls(np.array(leads).reshape(-1, len(KINDS)), np.array(kinds))


def calibrate(trials: Sequence[Trial], start: Thresholds) -> Thresholds:
    """The most errors caught within the false-alarm budget, moving from `start` as data allows."""
    polish = [trial for trial in trials if trial.voice != "english"]
    misfit = _misfit(polish, start.misfit)
    judged = [t for t in trials if not t.hearing.fault and t.evidence.misfit <= misfit]
    # A false alarm at a seam is none that a family would meet, so it is left out of the budget.
    judged = [t for t in judged if not (t.voice == "spliced" and _is_right(t))]
    margins = choose_margins(Leads.of(judged), np.array([start.margin(kind) for kind in KINDS]))
    chosen = dict(zip(KINDS, margins.tolist(), strict=True)) | {"misfit": misfit}
    chosen_rivals = start.model_copy(update=chosen)
    return chosen_rivals.model_copy(update={"confidence": _confidence(polish, chosen_rivals)})


def choose_margins(found: Leads, start: np.ndarray) -> np.ndarray:
    """Raise the price of a false alarm until the margins that pay best keep within the budget."""
    right = found.leads[found.kinds < 0]
    if not len(right):
        return start
    # passed[kind][margin, case]
    passed = [
        (1 + np.tanh((found.leads[:, k] - _MARGINS[:, None]) / (2 * _SOFTNESS))) / 2
        for k in range(len(KINDS))
    ]
    alarms = np.array([p[:, found.kinds < 0].mean(axis=1) for p in passed])
    gains = -_PULL * (_MARGINS - start[:, None]) ** 2 / len(right)
    for k, kind in enumerate(KINDS):
        if (found.kinds == k).any():
            gains[k] += _WORTH.get(kind, _USUAL_WORTH) * passed[k][:, found.kinds == k].mean(axis=1)
    margins = start
    for price in np.geomspace(1, 1e3, 200):
        margins = _MARGINS[(gains - price * alarms).argmax(axis=1)]
        if (right > margins).any(axis=1).mean() <= FALSE_ALARM_BUDGET:
            break
    return margins


def _is_right(trial: Trial) -> bool:
    return not any(true_kind(trial, index) for index in trial.truth)


def _misfit(trials: Sequence[Trial], start: float) -> float:
    """Sending back the right word costs a child's patience and a miss, so it weighs double."""
    sound = [trial for trial in trials if not trial.hearing.fault]
    wrong = np.array([t.evidence.misfit for t in sound if t.test == "other_word"])
    right = np.array([t.evidence.misfit for t in sound if t.test != "other_word"])
    if not len(wrong) or not len(right):
        return start
    limits = np.arange(1, 10, 0.1)[:, None]
    let_through = np.maximum((wrong <= limits).mean(axis=1), _OTHER_WORDS_ALLOWED)
    cost = 2 * (right > limits).mean(axis=1) + let_through
    return round(float(limits[(cost + (limits[:, 0] - start) ** 2 / len(wrong)).argmin(), 0]), 1)


def _confidence(trials: Sequence[Trial], thresholds: Thresholds) -> float:
    """The lowest confidence at which the paper's rule keeps within the same budget."""
    own = [trial for trial in trials if trial.test == "own"]
    for confidence in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        outcomes = judge_trials(
            own, thresholds.model_copy(update={"confidence": confidence}), "paper"
        )
        flags = [case.flagged for case in cases_of(outcomes) if not case.kind]
        if sum(flags) <= FALSE_ALARM_BUDGET * len(flags):
            return confidence
    return 0.95
