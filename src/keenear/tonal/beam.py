"""CTC prefix beam search under an n-gram model."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict

from keenear.core.audio import Floats
from keenear.core.ctc import BLANK
from keenear.tonal.ngram import SPACE, START, NgramModel

_UNLIKELY_TOKEN = 1e-3  # Tokens under this posterior are not tried.
_UNLIKELY_PREFIX = 3e-4  # Prefixes this far behind the best are dropped.
_SPACE = chr(SPACE)

# A prefix, the end of it that the n-gram model can use, its mass that ends in a blank, and its mass
# that ends in its last token.
_Beam = tuple[str, str, float, float]
_Candidates = list[tuple[float, str]]


class Fusion(BaseModel):
    """How an n-gram model joins the search."""

    model_config = ConfigDict(frozen=True)

    order: int
    weight: float  # The power of its probabilities.
    bonus: float  # Added to the log-score for each character, or it would favour leaving some out.
    beam: int


class BeamSearch:
    """Scores are probabilities, rescaled at each frame: a sum is far cheaper than a log-sum."""

    def __init__(self, model: NgramModel, fusion: Fusion) -> None:
        self._model, self._fusion = model, fusion
        self._bonus = math.exp(fusion.bonus)

    def __call__(self, log_probs: Floats) -> list[int]:
        """The likeliest tokens for `(frames, tokens)`, with no space doubled or at either end."""
        beams: list[_Beam] = [(START, START[1 - self._model.order :], 1.0, 0.0)]
        for blank, candidates in _frames(log_probs):
            if candidates:
                beams = self._prune(self._grow(beams, blank, candidates))
            else:
                beams = [(text, end, closed + open_, 0.0) for text, end, closed, open_ in beams]
        ended: dict[str, float] = {}
        for text, end, closed, open_ in beams:
            mass = closed + open_
            if text[-1] != _SPACE:
                mass *= self._model.follow(end + _SPACE)[0] ** self._fusion.weight * self._bonus
            words = text[len(START) :].rstrip(_SPACE)
            ended[words] = ended.get(words, 0.0) + mass
        return [ord(letter) for letter in max(ended, key=ended.__getitem__)]

    def _grow(self, beams: list[_Beam], blank: float, candidates: _Candidates) -> list[_Beam]:
        """The prefixes one frame on. Those that pruning would drop are mostly never made."""
        follow, weight, bonus = self._model.follow, self._fusion.weight, self._bonus
        closeds = {text: (end, (closed + open_) * blank) for text, end, closed, open_ in beams}
        opens = dict.fromkeys(closeds, 0.0)
        floor = blank * _UNLIKELY_PREFIX
        for text, end, closed, open_ in beams:
            last = text[-1]
            for posterior, letter in candidates:
                mass = (closed + open_) * posterior
                if mass < floor:
                    break
                if letter == last:
                    held = mass if letter == _SPACE else open_ * posterior
                    opens[text] += held
                    floor = max(floor, held * _UNLIKELY_PREFIX)
                    mass -= held
                    if mass < floor:
                        continue
                share, new_end = follow(end + letter)
                mass *= share**weight * bonus
                longer = text + letter
                if longer in opens:
                    opens[longer] += mass
                elif mass > floor:
                    closeds[longer], opens[longer] = (new_end, 0.0), mass
                    floor = max(floor, mass * _UNLIKELY_PREFIX)
        return [(text, end, closed, opens[text]) for text, (end, closed) in closeds.items()]

    def _prune(self, beams: list[_Beam]) -> list[_Beam]:
        """Prefixes with the same end have the same future, so only the best of them stays."""
        beams.sort(key=lambda beam: -beam[2] - beam[3])
        best = beams[0][2] + beams[0][3]
        kept: dict[str, _Beam] = {}
        for text, end, closed, open_ in beams:
            if closed + open_ < best * _UNLIKELY_PREFIX or len(kept) == self._fusion.beam:
                break
            if end not in kept:
                kept[end] = text, end, closed / best, open_ / best
        return list(kept.values())


def _frames(log_probs: Floats) -> list[tuple[float, _Candidates]]:
    """Each frame's blank, and the other tokens worth trying, from the likeliest down."""
    posteriors = np.exp(log_probs.astype(np.float64))
    # The floor keeps a prefix alive through a frame that rules out all its continuations.
    frames: list[tuple[float, _Candidates]] = [
        (blank, []) for blank in np.maximum(posteriors[:, BLANK], 1e-30).tolist()
    ]
    posteriors[:, BLANK] = 0
    places, tokens = np.nonzero(posteriors > _UNLIKELY_TOKEN)
    found = zip(posteriors[places, tokens].tolist(), places.tolist(), tokens.tolist(), strict=True)
    for posterior, place, token in sorted(found, reverse=True):
        frames[place][1].append((posterior, chr(token)))
    return frames
