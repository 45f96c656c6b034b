"""The age table: what a pattern means at a child's age."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal

from keenear.screening.phones import Series
from keenear.screening.phrases import DATA

SeriesVerdict = Literal[
    "no_concern", "usual_for_age", "watch", "see_therapist", "not_enough_evidence"
]
BY_NEED: tuple[SeriesVerdict, ...] = (
    "see_therapist",
    "watch",
    "usual_for_age",
    "not_enough_evidence",
    "no_concern",
)


@dataclass(frozen=True)
class AgeRule:
    """Ages in months."""

    watch_from: int
    see_therapist_from: int

    def verdict(self, age_months: int | None) -> SeriesVerdict:
        """An unknown age neither excuses a pattern nor refers it, unless every age would."""
        if (age_months or 0) >= self.see_therapist_from:
            return "see_therapist"
        return "watch" if age_months is None or age_months >= self.watch_from else "usual_for_age"


@dataclass(frozen=True)
class AgeTable:
    """The contents of data/ages.toml. Ages are in months."""

    reviewed_by: str
    youngest: int
    expected_by: dict[Series, int]
    patterns: dict[str, AgeRule]


@cache
def age_table() -> AgeTable:
    table = tomllib.loads((DATA / "ages.toml").read_text(encoding="utf-8"))
    table["patterns"] = {kind: AgeRule(**rule) for kind, rule in table["patterns"].items()}
    return AgeTable(**table)
