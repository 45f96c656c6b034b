"""Rows of a manifest that name a recording again."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row


@dataclass(frozen=True)
class Repeat:
    first: Row
    row: Row

    def __str__(self) -> str:
        return f"{self.row.where}: {self.row.path} was already listed ({self.first.where})."

    @property
    def splits(self) -> set[str | None]:
        return {self.first.split, self.row.split}

    def leak(self, advice: str) -> KeenearError:
        first, row = self.first, self.row
        return KeenearError(
            f"{row.path} is in {first.split} ({first.where}) and in {row.split} ({row.where}); "
            f"{advice}."
        )


def without_repeats(rows: Iterable[Row], *labels: str) -> tuple[list[Row], list[Repeat]]:
    """Each recording once, or once for each value of these fields; and the rows left out."""
    seen: dict[object, Row] = {}
    repeats = []
    for row in rows:
        sound = os.path.realpath(row.file) if row.path else row.where
        first = seen.setdefault((sound, row.channel, *(getattr(row, name) for name in labels)), row)
        if first is not row:
            repeats.append(Repeat(first, row))
    return list(seen.values()), repeats
