"""Greedy decoding and forced alignment of CTC output. Token 0 is the blank."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from keenear.core.audio import Floats
from keenear.core.errors import KeenearError

BLANK = 0
BLANK_TOKEN = "<blank>"


@dataclass(frozen=True)
class Emission:
    """A token over the frames `start` to `end` (exclusive), with its mean posterior there."""

    token: int
    start: int
    end: int
    confidence: float


def frames_needed(labels: Sequence[object]) -> int:
    """A doubled label needs a blank between its halves."""
    return len(labels) + sum(first == second for first, second in pairwise(labels))


def greedy_decode(log_probs: Floats) -> list[Emission]:
    """The best token of each of `(frames, tokens)`, with repeats joined and blanks dropped."""
    best = log_probs.argmax(axis=1)
    return _emissions(log_probs, best, best)


def force_align(log_probs: Floats, labels: Sequence[int]) -> list[Emission]:
    """The likeliest path that spells `labels`: one emission for each."""
    if frames_needed(labels) > len(log_probs):
        raise KeenearError("The recording is too short for its transcript.")
    tokens = np.full(2 * len(labels) + 1, BLANK)
    tokens[1::2] = labels
    skip = np.where(tokens[2:] != tokens[:-2], 0.0, -np.inf)
    moves = np.zeros((len(log_probs), len(tokens)), dtype=np.int8)
    options = np.full((3, len(tokens)), -np.inf)
    score = np.where(np.arange(len(tokens)) < 2, log_probs[0, tokens], -np.inf)
    for frame in range(1, len(log_probs)):
        options[0], options[1, 1:], options[2, 2:] = score, score[:-1], score[:-2] + skip
        moves[frame] = options.argmax(axis=0)
        score = options.max(axis=0) + log_probs[frame, tokens]
    states = np.empty(len(log_probs), dtype=np.int64)
    state = len(tokens) - 1 - int(score[::-1][:2].argmax())
    for frame in reversed(range(len(log_probs))):
        states[frame] = state
        state -= int(moves[frame, state])
    return _emissions(log_probs, tokens[states], states)


def _emissions(log_probs: Floats, tokens: np.ndarray, runs: np.ndarray) -> list[Emission]:
    posterior = np.exp(log_probs[np.arange(len(tokens)), tokens])
    edges = [0, *(np.flatnonzero(np.diff(runs)) + 1).tolist(), len(tokens)]
    return [
        Emission(int(tokens[start]), start, end, float(posterior[start:end].mean()))
        for start, end in pairwise(edges)
        if tokens[start] != BLANK
    ]
