"""Rough phone boundaries with no trained model, from a Gaussian HMM fitted to the clips."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from keenear.core.audio import Floats
from keenear.core.features import whisper_log_mel
from keenear.core.speech import HOP_S, MARGIN_S
from keenear.screening.phones import PHONES
from keenear.screening.segmenter import STATES_PER_PHONE, Ints, best_paths, bounds_of, chain
from keenear.screening.spelling import Slot

_DCT = np.cos(np.pi * np.outer(np.arange(80) + 0.5, np.arange(13)) / 80).astype(np.float32)
_PAUSE = 0
_MARGIN_HOPS = round(MARGIN_S / HOP_S)
_PRIOR_FRAMES = 40
_FREEDOM = 10
_FIT_CLIPS = 1200
# Diagonal covariances come first: full ones would lock in the even start.
_DIAGONAL_ROUNDS, _FULL_ROUNDS = 6, 4


def segment_from_scratch(
    clips: Sequence[Floats], said: Sequence[Sequence[Slot]], speakers: Sequence[str]
) -> list[Ints]:
    """Start from evenly spaced phones, then estimate and align in turn."""
    cepstra = _describe(clips, speakers)
    states = [_states(slots) for slots in said]
    chosen = range(0, len(clips), -(-len(clips) // _FIT_CLIPS))
    frames = np.concatenate([cepstra[index] for index in chosen])
    paths = [_even_path(states[index], len(cepstra[index])) for index in chosen]

    def align(indices: range, diagonal: bool) -> list[Ints]:
        owners = np.concatenate([states[i][path] for i, path in zip(chosen, paths, strict=True)])
        means, whiteners = _estimate(frames, owners, diagonal)
        return best_paths(
            lambda n: _log_likelihoods(cepstra[indices[n]], states[indices[n]], means, whiteners),
            [said[index] for index in indices],
            [len(cepstra[index]) for index in indices],
        )

    for diagonal in [True] * _DIAGONAL_ROUNDS + [False] * _FULL_ROUNDS:
        paths = align(chosen, diagonal)
    paths = align(range(len(clips)), diagonal=False)
    return [bounds_of(path, len(slots)) for path, slots in zip(paths, said, strict=True)]


def _describe(clips: Sequence[Floats], speakers: Sequence[str]) -> list[Floats]:
    """Cepstra less the speaker's mean, with their first and second slopes."""
    cepstra = [_without_background(whisper_log_mel(samples)) @ _DCT for samples in clips]
    inner = defaultdict(list)
    for static, speaker in zip(cepstra, speakers, strict=True):
        inner[speaker].append(static[_MARGIN_HOPS:-_MARGIN_HOPS])
    means = {speaker: np.concatenate(parts).mean(axis=0) for speaker, parts in inner.items()}
    described = []
    for static, speaker in zip(cepstra, speakers, strict=True):
        slope = np.gradient(static, axis=0)
        described.append(np.hstack([static - means[speaker], slope, np.gradient(slope, axis=0)]))
    return described


def _without_background(log_mel: Floats) -> Floats:
    """Subtract steady noise and floor at 55 dB down, so that pauses look alike in every room."""
    power = 1e4 ** (log_mel - log_mel.max())
    sounding = power[power.max(axis=1) > 2e-8]
    noise = sounding[np.argsort(sounding.sum(axis=1))[: len(sounding) // 8 + 1]].mean(axis=0)
    cleaned: Floats = np.log10(np.maximum(power - 2 * noise, 0) + 3e-6) / 4
    return cleaned


def _states(slots: Sequence[Slot]) -> Ints:
    first = 1 + STATES_PER_PHONE * np.array([PHONES.index(slot.phone) for slot in slots])
    return chain(first[:, None] + np.arange(STATES_PER_PHONE), _PAUSE)


def _even_path(states: Ints, hops: int) -> Ints:
    spoken = np.flatnonzero(states != _PAUSE)
    inner = np.linspace(0, len(spoken), hops - 2 * _MARGIN_HOPS, endpoint=False)
    return np.pad(spoken[inner.astype(int)], _MARGIN_HOPS)


def _estimate(frames: Floats, owners: Ints, diagonal: bool) -> tuple[Floats, Floats]:
    """Each state's mean, and the matrix that whitens its frames."""
    overall, prior = frames.mean(axis=0), np.diag(frames.var(axis=0) + 1e-4) * _PRIOR_FRAMES
    means, whiteners = [], []
    for state in range(1 + STATES_PER_PHONE * len(PHONES)):
        own = frames[owners == state].astype(np.float64)
        means.append((own.sum(axis=0) + overall) / (len(own) + 1))
        own -= means[-1]
        covariance = (own.T @ own + prior) / (len(own) + _PRIOR_FRAMES)
        covariance = np.diag(np.diag(covariance)) if diagonal else covariance
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)).T)
    return np.array(means, dtype=np.float32), np.array(whiteners, dtype=np.float32)


def _log_likelihoods(cepstra: Floats, states: Ints, means: Floats, whiteners: Floats) -> Floats:
    used, places = np.unique(states, return_inverse=True)
    whiteners = whiteners[used]
    white = cepstra @ whiteners - means[used, None] @ whiteners
    volume = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    # Student's t, not Gaussian: a click or an unusual voice must not decide the path.
    spread = np.log1p(np.einsum("stf,stf->ts", white, white) / _FREEDOM)
    scores: Floats = (volume - (_FREEDOM + white.shape[-1]) / 2 * spread)[:, places]
    return scores
