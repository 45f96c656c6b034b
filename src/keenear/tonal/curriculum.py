"""How hard each utterance is, and which of them each stage of training may see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from keenear.tonal.tone import ToneFeatures

Order = Literal["hybrid", "wer", "duration", "none"]
Doubles = NDArray[np.float64]

QUINTILES = 5
WER_WEIGHT = 0.7
# The paper's stages: the quintiles in use, and where each ends among its 2,000 steps.
_STAGES = ((2, 650 / 2000), (4, 1300 / 2000), (QUINTILES, 1.0))


@dataclass(frozen=True)
class Evidence:
    """What is known of an utterance. An order reads only the parts that it needs."""

    language: str
    duration_s: float
    wer: float = 0.0  # Of the scoring model.
    tone: ToneFeatures = ToneFeatures()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True)
class Stage:
    end_step: int  # Exclusive, counting from 0.
    quintiles: int
    members: tuple[int, ...]  # Indices of the utterances.


def difficulties(utterances: Sequence[Evidence], order: Order) -> Doubles:
    """From 0 to 1 within each language, or the first stage would drop the hardest language."""
    scores = np.zeros(len(utterances))
    for members in _by_language(utterances):
        own = [utterances[index] for index in members]
        # Beyond 100%, WER tells of a loop in the scoring model rather than of the utterance.
        wer = _unit([min(1.0, u.wer) for u in own])
        if order == "hybrid":
            density = _unit([u.tone.transitions_per_s for u in own])
            variety = _unit([u.tone.patterns for u in own])
            scores[members] = WER_WEIGHT * wer + (1 - WER_WEIGHT) * (density + variety) / 2
        elif order != "none":
            scores[members] = wer if order == "wer" else _unit([u.duration_s for u in own])
    return scores


def quintiles(utterances: Sequence[Evidence], order: Order) -> NDArray[np.int64]:
    """1 for the easiest fifth of each language, up to 5."""
    scores = difficulties(utterances, order)
    found = np.zeros(len(utterances), np.int64)
    for members in _by_language(utterances):
        # Short utterances tie often, and the manifest's order would favour its first speakers.
        mixed = np.random.default_rng(0).permutation(members)
        ranked = mixed[np.argsort(scores[mixed], kind="stable")]
        found[ranked] = np.arange(len(ranked)) * QUINTILES // len(ranked) + 1
    return found


def plan_stages(utterances: Sequence[Evidence], order: Order, steps: int) -> list[Stage]:
    ranks = quintiles(utterances, order)
    return [
        Stage(round(end * steps), reach, tuple(np.flatnonzero(ranks <= reach).tolist()))
        for reach, end in (_STAGES[-1:] if order == "none" else _STAGES)
    ]


def stage_at(stages: Sequence[Stage], step: int) -> int:
    return sum(step >= stage.end_step for stage in stages[:-1])


def _by_language(utterances: Sequence[Evidence]) -> list[NDArray[np.intp]]:
    languages = np.array([utterance.language for utterance in utterances])
    return [np.flatnonzero(languages == language) for language in np.unique(languages)]


def _unit(values: Sequence[float]) -> Doubles:
    shifted: Doubles = np.array(values, np.float64) - min(values)
    return shifted / (float(shifted.max()) or 1)
