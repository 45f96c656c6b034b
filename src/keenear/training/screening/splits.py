"""Train, dev and test splits that never share a speaker."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.repeats import without_repeats
from keenear.screening.corpus import speaker_of
from keenear.training.screening.settings import DataSettings

SPLITS = ("train", "dev", "test")


def assign_splits(rows: Sequence[Row], settings: DataSettings, seed: int) -> list[Row]:
    """Keep the splits that are given, refuse a leak, and make dev and test if they are missing."""
    given: dict[str, Row] = {}
    for row in rows:
        if row.split is None:
            continue
        if row.split not in SPLITS:
            raise KeenearError(f"{row.where}: the split {row.split!r} is not train, dev or test.")
        first = given.setdefault(_who(row), row)
        if first.split != row.split:
            raise KeenearError(
                f"The speaker {speaker_of(row)} is in {first.split} ({first.where}) and in "
                f"{row.split} ({row.where}); keep each speaker in one split."
            )
    splits = {who: row.split for who, row in given.items()}
    everyone = sorted({_who(row) for row in rows})
    for split, share in (("test", settings.test_share), ("dev", settings.dev_share)):
        if not share or split in splits.values():
            continue
        training = [who for who in everyone if splits.get(who, "train") == "train"]
        # Speakers marked train are taken only if no unmarked one is left.
        free = [who for who in training if who not in splits] or training
        count = min(max(1, round(share * len(everyone))), len(free), len(training) - 1)
        if count < 1:
            raise KeenearError(
                f"Splits by speaker need at least three speakers, and there are {len(everyone)}; "
                "name them in the speaker column, or set data.test_share=0."
            )
        for index in np.random.default_rng(seed).permutation(len(free))[:count]:
            splits[free[index]] = split
    assigned = [replace(row, split=splits.get(_who(row), "train")) for row in rows]
    for repeat in without_repeats(assigned)[1]:
        if len(repeat.splits) > 1:
            raise repeat.leak("list each recording under one speaker")
    return assigned


def _who(row: Row) -> str:
    return speaker_of(row).casefold()
