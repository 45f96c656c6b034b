"""Phone boundaries, for cutting and splicing words.

CTC spikes mark that a sound occurred, not where it begins and ends, so they cannot be cut on.
A clip is aligned instead to a chain of pause, phone, pause, ..., in which a phone has three
states of at least 10 ms and every pause is optional.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keenear.core.audio import Floats
from keenear.core.ctc import BLANK
from keenear.core.errors import KeenearError
from keenear.core.features import HOP
from keenear.core.model_folder import read_model_info
from keenear.core.runtime import OnnxRecogniser
from keenear.core.workers import map_in_threads
from keenear.screening.spelling import Slot

Ints = NDArray[np.int64]
STATES_PER_PHONE = 3
PHONE_FRAMES_OUTPUT = "phone_frames"

_STRIDE = 1 + STATES_PER_PHONE
# Log-likelihood that a pause must gain, so that the closure of a stop is not taken for one.
_PAUSE_COST_BETWEEN_WORDS = 12.0
_PAUSE_COST_WITHIN_WORD = 30.0
_BATCH = 48


def segment(model: Path, clips: Sequence[Floats], said: Sequence[Sequence[Slot]]) -> list[Ints]:
    """The bounds of each clip's phones, from a model that names the phone of every 10 ms."""
    info = read_model_info(model, "screening")
    recogniser = OnnxRecogniser(model, info, threads=1)
    if PHONE_FRAMES_OUTPUT not in recogniser.outputs:
        raise KeenearError(f"{model} cannot find phone boundaries: it had no loss.frames.")

    def score(index: int) -> Floats:
        posteriors = np.exp(recogniser.run(clips[index])[PHONE_FRAMES_OUTPUT])
        members = np.array(
            [[token in s.accepted for token in info.vocabulary] for s in said[index]]
        )
        # A slot that accepts many phones must not swallow its neighbours.
        shares = members / members.sum(axis=1, keepdims=True) ** 0.5
        phones = np.repeat(shares[:, None], STATES_PER_PHONE, axis=1)
        pause = np.arange(len(info.vocabulary)) == BLANK
        scores: Floats = np.log(posteriors @ chain(phones, pause).T + 1e-7).astype(np.float32)
        return scores

    paths = best_paths(score, said, [len(clip) for clip in clips])
    return [bounds_of(path, len(slots)) for path, slots in zip(paths, said, strict=True)]


def chain(phones: np.ndarray, pause: np.ndarray | int) -> np.ndarray:
    """Lay `(phones, STATES_PER_PHONE, ...)` out along the chain, with `pause` around each."""
    laid = np.empty((len(phones) + 1, _STRIDE, *phones.shape[2:]), dtype=phones.dtype)
    laid[:, 0], laid[:-1, 1:] = pause, phones
    return laid.reshape(-1, *phones.shape[2:])[:-STATES_PER_PHONE]


def best_paths(
    score: Callable[[int], Floats], said: Sequence[Sequence[Slot]], lengths: Sequence[int]
) -> list[Ints]:
    """For each clip, its state at every hop. `score` gives a clip's `(hops, states)`."""
    order = sorted(range(len(said)), key=lengths.__getitem__)
    paths: dict[int, Ints] = {}
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        costs = [_pause_costs(said[index]) for index in batch]
        paths.update(zip(batch, _viterbi(list(map_in_threads(score, batch)), costs), strict=True))
    return [paths[index] for index in range(len(said))]


def bounds_of(path: Ints, phones: int) -> Ints:
    """`(phones, 2)`: the first sample of each phone and the one after its last."""
    firsts = 1 + _STRIDE * np.arange(phones)
    hops = np.searchsorted(path, firsts[:, None] + np.array([0, STATES_PER_PHONE]))
    bounds: Ints = np.maximum(hops * HOP - HOP // 2, 0)
    return bounds


def _pause_costs(slots: Sequence[Slot]) -> Floats:
    """The cost of entering each state of the chain from the one before."""
    costs = np.zeros(len(slots) * _STRIDE + 1, dtype=np.float32)
    same_word = np.diff([slot.word for slot in slots]) == 0
    costs[_STRIDE:-1:_STRIDE] = np.where(
        same_word, _PAUSE_COST_WITHIN_WORD, _PAUSE_COST_BETWEEN_WORDS
    )
    return costs


def _viterbi(scores: Sequence[Floats], costs: Sequence[Floats]) -> list[Ints]:
    """Best paths from the first pause to the last, for `(frames, states)` scores side by side."""
    lengths = np.array([len(score) for score in scores])
    sizes = np.array([len(cost) for cost in costs])
    padded = np.zeros((lengths.max(), len(scores), sizes.max()), dtype=np.float32)
    entry = np.zeros(padded.shape[1:], dtype=np.float32)
    for index, (score, cost) in enumerate(zip(scores, costs, strict=True)):
        padded[: len(score), index, : len(cost)] = score
        entry[index, : len(cost)] = cost
    best = np.full_like(entry, -np.inf)
    best[:, 0] = 0
    moves = np.zeros(padded.shape, dtype=np.int8)
    after_pause = np.s_[:, _STRIDE + 1 :: _STRIDE]
    for frame in range(1, len(padded)):
        advanced, skipped = best[:, :-1] - entry[:, 1:], best[:, _STRIDE - 1 : -2 : _STRIDE].copy()
        moves[frame, :, 1:] = advanced > best[:, 1:]
        np.maximum(best[:, 1:], advanced, out=best[:, 1:])
        moves[frame][after_pause][skipped > best[after_pause]] = 2
        np.maximum(best[after_pause], skipped, out=best[after_pause])
        best += padded[frame]
    paths = np.empty((len(scores), len(padded)), dtype=np.int64)
    state, clips = sizes - 1, np.arange(len(scores))
    for frame in reversed(range(len(padded))):
        paths[:, frame] = state
        state = state - moves[frame, clips, state] * (frame < lengths)
    return [path[:length] for path, length in zip(paths, lengths, strict=True)]
