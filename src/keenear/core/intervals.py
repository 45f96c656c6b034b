"""Rates from pooled counts, with 95% intervals that treat a speaker, not a word, as the unit."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 2000
_Z = 1.96


@dataclass(frozen=True)
class Rate:
    """`value`, `low` and `high` are None when there was nothing to count."""

    count: float
    total: float
    speakers: int
    value: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        if self.value is None:
            return "no cases"
        return (
            f"{self.value:.1%} ({self.count:g}/{self.total:g}; {self.low:.1%} to {self.high:.1%})"
        )


def rate(counts: Iterable[tuple[str, float, float]]) -> Rate:
    """From `(speaker, count, total)`, bootstrapped by speaker.

    The interval is never narrower than Wilson's: a bootstrap of one speaker, or of no errors,
    would claim certainty.
    """
    sums: dict[str, list[float]] = defaultdict(lambda: [0, 0])
    for speaker, count, total in counts:
        sums[speaker][0] += count
        sums[speaker][1] += total
    table = np.array([sums[speaker] for speaker in sorted(sums) if sums[speaker][1]])
    if not len(table):
        return Rate(0, 0, 0, None, None, None)
    count, total = table.sum(axis=0).tolist()
    drawn = resample(table)
    low, high = np.percentile(drawn[:, 0] / drawn[:, 1], [2.5, 97.5]).tolist()
    if count <= total:
        middle = (count + _Z**2 / 2) / (total + _Z**2)
        reach = _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5 / (total + _Z**2)
        low, high = max(0.0, min(low, middle - reach)), max(high, min(1.0, middle + reach))
    return Rate(count, total, len(table), count / total, low, high)


def resample(table: np.ndarray) -> np.ndarray:
    """Column sums over many draws, with replacement, of as many rows. Always the same draws."""
    even = np.full(len(table), 1 / len(table))
    return np.asarray(np.random.default_rng(0).multinomial(len(table), even, _RESAMPLES) @ table)
