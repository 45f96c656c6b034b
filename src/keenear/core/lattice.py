"""CTC scoring of every pronunciation in a row of slots at once.

Each slot holds one token or none, with a prior weight for each choice. One forward and one
backward pass then give each choice's posterior with all other slots summed out, so a slip in one
sound does not drag down its neighbours.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from keenear.core.audio import Floats
from keenear.core.ctc import BLANK

Doubles = NDArray[np.float64]
_TINY = 1e-300


@dataclass(frozen=True)
class LatticeScore:
    log_likelihood: float  # Summed over all pronunciations, each times its weight.
    posteriors: Doubles  # (slots, tokens); the blank's column is "nothing was said here".
    onsets: Doubles  # (frames, slots): how likely it is that the slot's token starts here.


def score_lattice(log_probs: Floats, weights: Doubles, insertion: float = 0.0) -> LatticeScore:
    """Score `(frames, tokens)` against `(slots, tokens)` weights.

    The blank's column of `weights` is the weight of leaving a slot empty. `insertion` is the
    weight of each frame of a token that belongs to no slot.
    """
    frames, tokens = log_probs.shape
    slots = len(weights)
    emit = np.exp(log_probs.astype(np.float64))
    emit[:, BLANK] += insertion * (emit.sum(axis=1) - emit[:, BLANK])

    # A state is (slot, token), or (slot, blank) for the pause after it. Row 0 is the start.
    # reach[i, j] is the weight of going from row j to row i over the empty slots between.
    reach = np.zeros((slots + 2, slots + 1))
    for row in range(1, slots + 2):
        if row > 1:
            reach[row] = reach[row - 1] * weights[row - 2, BLANK]
        reach[row, row - 1] = 1
    reach, finish = reach[:-1], reach[-1]
    enter = np.vstack([np.zeros(tokens), weights])
    enter[:, BLANK] = 0
    change = 1 - np.eye(tokens)  # The same token twice needs a blank between.

    state = np.zeros((slots + 1, tokens))
    state[0, BLANK] = 1
    entered = np.empty((frames, slots + 1, tokens))
    scales = np.empty(frames)
    for frame in range(frames):
        leaving = state @ change
        np.multiply(reach @ leaving, enter, out=entered[frame])
        state += entered[frame]
        state[:, BLANK] += leaving[:, BLANK]
        state *= emit[frame]
        scales[frame] = scale = state.sum() + _TINY
        state /= scale
    total = finish @ state.sum(axis=1) + _TINY

    future = np.repeat(finish[:, None] / total, tokens, axis=1)
    emit /= scales[:, None]
    for frame in reversed(range(frames)):
        future *= emit[frame]
        entered[frame] *= future
        arriving = reach.T @ (future * enter)
        arriving[:, BLANK] = future[:, BLANK]
        future += arriving @ change

    posteriors = entered[:, 1:].sum(axis=0)
    # Found by subtraction, so it is exact only down to rounding error.
    posteriors[:, BLANK] = np.maximum(1 - posteriors.sum(axis=1), 1e-13) * (weights[:, BLANK] > 0)
    log_likelihood = float(np.log(scales).sum() + np.log(total))
    return LatticeScore(log_likelihood, posteriors, entered[:, 1:].sum(axis=2))
