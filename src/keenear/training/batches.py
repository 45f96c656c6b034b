"""Batches by duration, derived from the seed and the batch's number alone."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from keenear.core.audio import Floats


class Timed(Protocol):
    @property
    def duration_s(self) -> float: ...


Item = TypeVar("Item", bound=Timed)

# Lengths are blurred this much before sorting, so that a clip's batch-mates change.
_BLUR = 0.03


class Schedule(Generic[Item]):
    """An endless run of batches. `draw` gives an epoch's items from that epoch's generator."""

    def __init__(
        self, draw: Callable[[np.random.Generator], Sequence[Item]], batch_s: float, seed: int
    ) -> None:
        self._draw, self._batch_s, self._seed = draw, batch_s, seed
        self._epoch, self._batches = 0, self._plan(0)
        self._ends = [len(self._batches)]

    @property
    def batches_per_epoch(self) -> int:
        return self._ends[0]

    def __getitem__(self, number: int) -> list[Item]:
        while number >= self._ends[-1]:
            self._epoch, self._batches = len(self._ends), self._plan(len(self._ends))
            self._ends.append(self._ends[-1] + len(self._batches))
        if (epoch := bisect_right(self._ends, number)) != self._epoch:
            self._epoch, self._batches = epoch, self._plan(epoch)
        return self._batches[number - self._ends[epoch]]

    def _plan(self, epoch: int) -> list[list[Item]]:
        rng = np.random.default_rng([self._seed, epoch])
        items = self._draw(rng)
        blurred = np.array([item.duration_s for item in items]) * rng.normal(1, _BLUR, len(items))
        batches = by_duration([items[index] for index in np.argsort(blurred)], self._batch_s)
        return [batches[index] for index in rng.permutation(len(batches))]


def by_duration(items: Sequence[Item], batch_s: float) -> list[list[Item]]:
    """Split items, in their order, into batches of at most `batch_s` once padded."""
    batches: list[list[Item]] = []
    longest_s = 0.0
    for item in items:
        longest_s = max(longest_s, item.duration_s)
        if not batches or longest_s * (len(batches[-1]) + 1) > batch_s:
            batches.append([])
            longest_s = item.duration_s
        batches[-1].append(item)
    return batches


def pad(features: Sequence[Floats]) -> tuple[Tensor, Tensor]:
    """Features side by side, and their lengths. Padding waveforms would change the features."""
    tensors = [torch.tensor(clip) for clip in features]
    lengths = torch.tensor([len(clip) for clip in features])
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True), lengths
