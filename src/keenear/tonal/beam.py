"""CTC prefix beam search under an n-gram model."""

import math
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, ConfigDict

from keenear.core.audio import Floats
from keenear.core.ctc import BLANK
from keenear.tonal.ngram import CONTEXTS_HELD, SPACE, START, NgramModel

_UNLIKELY_TOKEN = 1e-4  # Tokens under this posterior are not tried.
_UNLIKELY_PREFIX = 1e-6  # Prefixes this far behind the best are dropped.
_SPACE = chr(SPACE)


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
        self._factors = lru_cache(CONTEXTS_HELD)(self._weigh)

    def __call__(self, log_probs: Floats) -> list[int]:
        """The likeliest tokens for `(frames, tokens)`, with no space doubled or at either end."""
        reach = 1 - self._model.order
        # Each prefix has its mass that ends in a blank, and that which ends in its last token.
        beams = [(START, 1.0, 0.0)]
        for blank, candidates in _frames(log_probs):
            if not candidates:
                beams = [(prefix, closed + open_, 0.0) for prefix, closed, open_ in beams]
                continue
            grown = {prefix: [(closed + open_) * blank, 0.0] for prefix, closed, open_ in beams}
            for prefix, closed, open_ in beams:
                factors, last = self._factors(prefix[reach:]), prefix[-1]
                for token, letter, posterior in candidates:
                    mass = closed + open_
                    if letter == last:
                        if letter == _SPACE:
                            grown[prefix][1] += mass * posterior
                            continue
                        grown[prefix][1] += open_ * posterior
                        mass = closed
                    longer = grown.setdefault(prefix + letter, [0.0, 0.0])
                    longer[1] += mass * posterior * factors[token]
            ranked = sorted(((a + b, prefix, a, b) for prefix, (a, b) in grown.items()))[::-1]
            best = ranked[0][0]
            beams = [
                (prefix, closed / best, open_ / best)
                for total, prefix, closed, open_ in ranked[: self._fusion.beam]
                if total > best * _UNLIKELY_PREFIX
            ]
        ended: dict[str, float] = {}
        for prefix, closed, open_ in beams:
            ending = 1.0 if prefix[-1] == _SPACE else self._factors(prefix[reach:])[SPACE]
            text = prefix[len(START) :].rstrip(_SPACE)
            ended[text] = ended.get(text, 0.0) + (closed + open_) * ending
        return [ord(letter) for letter in max(ended, key=ended.__getitem__)]

    def _weigh(self, context: str) -> list[float]:
        scaled = self._model.after(context) ** self._fusion.weight * math.exp(self._fusion.bonus)
        factors: list[float] = scaled.tolist()
        return factors


def _frames(log_probs: Floats) -> list[tuple[float, list[tuple[int, str, float]]]]:
    """Each frame's blank, and the other tokens worth trying."""
    posteriors = np.exp(log_probs.astype(np.float64))
    # The floor keeps a prefix alive through a frame that rules out all its continuations.
    frames: list[tuple[float, list[tuple[int, str, float]]]] = [
        (blank, []) for blank in np.maximum(posteriors[:, BLANK], 1e-30).tolist()
    ]
    posteriors[:, BLANK] = 0
    places, tokens = np.nonzero(posteriors > _UNLIKELY_TOKEN)
    values = posteriors[places, tokens].tolist()
    for place, token, value in zip(places.tolist(), tokens.tolist(), values, strict=True):
        frames[place][1].append((token, chr(token), value))
    return frames
