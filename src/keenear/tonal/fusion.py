"""Decide on the dev data whether an n-gram model helps, and with what weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap

from keenear.core.audio import Floats
from keenear.core.ctc import greedy_decode
from keenear.tonal.beam import BeamSearch, Fusion
from keenear.tonal.error_rates import character_errors, pooled, word_errors
from keenear.tonal.ngram import NgramModel

# By WER alone, a heavy model wins a few words and turns near misses into wholly other words.
_CER_WORTH = 3
_WEIGHTS = (0.1, 0.25, 0.45, 0.7, 0.9, 1.1, 1.4, 1.9, 2.5)
_BONUSES = (0.0, 0.4, 0.8, 1.3, 1.9, 2.6, 3.4, 4.4)


@dataclass(frozen=True)
class Tuning:
    fusion: Fusion
    greedy_wer: float
    wer: float

    @property
    def helps(self) -> bool:
        return self.wer < self.greedy_wer


def tune_fusion(
    model: NgramModel,
    vocabulary: Sequence[str],
    dev: Sequence[tuple[str, Sequence[Floats]]],
    beam: int,
) -> Tuning:
    """Walk downhill on a grid of weights. `dev` pairs each text with its pieces' CTC output."""

    def rates(search: BeamSearch | None) -> tuple[float, float]:
        def spell(scores: Floats) -> str:
            tokens = search(scores) if search else [e.token for e in greedy_decode(scores)]
            return "".join(vocabulary[token] for token in tokens)

        pairs = [(text, " ".join(map(spell, pieces))) for text, pieces in dev]
        return pooled(starmap(word_errors, pairs)), pooled(starmap(character_errors, pairs))

    def fusion(place: tuple[int, int]) -> Fusion:
        weight, bonus = _WEIGHTS[place[0]], _BONUSES[place[1]]
        return Fusion(order=model.order, weight=weight, bonus=bonus, beam=beam)

    @cache
    def rates_at(place: tuple[int, int]) -> tuple[float, float]:
        return rates(BeamSearch(model, fusion(place)))

    def cost(place: tuple[int, int]) -> float:
        wer, cer = rates_at(place)
        return wer + _CER_WORTH * cer

    here, before = (3, 3), None
    while here != before:
        # A heavier model needs a larger bonus, so the valley runs along the diagonal.
        moves = ((0, 0), (-1, -1), (1, 1), (-1, 0), (1, 0), (0, -1), (0, 1))
        near = [(here[0] + down, here[1] + across) for down, across in moves]
        inside = [(a, b) for a, b in near if 0 <= a < len(_WEIGHTS) and 0 <= b < len(_BONUSES)]
        here, before = min(inside, key=cost), here
    return Tuning(fusion(here), rates(None)[0], rates_at(here)[0])
