"""Give every row a split. Small corpora may share speakers between splits, never recordings."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from keenear.core.manifest import Row
from keenear.core.repeats import without_repeats
from keenear.tonal.languages import language_code
from keenear.tonal.text import normalise

_ENOUGH_SPEAKERS = 10  # With fewer, holding one out costs too much of the training data.


def assign_splits(rows: Sequence[Row], dev_share: float) -> tuple[list[Row], list[str]]:
    """The rows, with dev taken from train where a language has none; and the repeats left out.

    The choice does not follow the seed, so that every run of a comparison has the same dev.
    """
    kept, repeats = without_repeats(replace(row, split=row.split or "train") for row in rows)
    for repeat in repeats:
        if len(repeat.splits) > 1 and "train" in repeat.splits:
            raise repeat.leak("keep each recording in one split")
    has_dev = {language_code(row.language) for row in kept if row.split == "dev"}
    lacking: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(kept):
        if row.split == "train" and language_code(row.language) not in has_dev:
            lacking[language_code(row.language)].append(index)
    for members in lacking.values():
        for place in _choose_dev([kept[index] for index in members], dev_share):
            kept[members[place]] = replace(kept[members[place]], split="dev")
    return kept, list(map(str, repeats))


def _choose_dev(rows: Sequence[Row], share: float) -> list[int]:
    """Whole speakers if there are enough; else whole sentences, so that dev's text is unseen."""
    by_speaker = len({row.speaker for row in rows}) >= _ENOUGH_SPEAKERS
    groups: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        groups[row.speaker or "" if by_speaker else normalise(row.text)].append(index)
    chosen: list[int] = []
    for name in sorted(groups, key=lambda name: zlib.crc32(name.encode())):
        if len(chosen) < share * len(rows) and 2 * (len(chosen) + len(groups[name])) <= len(rows):
            chosen += groups[name]
    return chosen
