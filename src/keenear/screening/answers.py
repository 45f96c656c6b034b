"""What the adult says about things that a microphone cannot hear."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.tables import composed

_YES = {"yes", "y", "true", "1", "1.0", "1,0", "x", "tak", "t", "prawda"}
_NO = {"no", "n", "false", "0", "0.0", "0,0", "nie", "fałsz", "", "-", "?", "na", "n/a", "nie wiem"}


@dataclass(frozen=True)
class Answers:
    """True is a yes; a no and no answer are alike. Each field is also a manifest column."""

    tongue_between_teeth: bool = False
    air_at_side: bool = False
    hearing_worry: bool = False
    missing_teeth: bool = False
    adult_worried: bool = False

    @property
    def distortion(self) -> bool:
        return self.tongue_between_teeth or self.air_at_side

    @classmethod
    def of_rows(cls, rows: Sequence[Row]) -> "Answers":
        """A yes on any of a child's rows counts, so that it need be typed only once."""
        return cls(**{name: sum(_is_yes(row, name) for row in rows) > 0 for name in QUESTIONS})


QUESTIONS = tuple(field.name for field in fields(Answers))
NO_ANSWERS = Answers()


def _is_yes(row: Row, column: str) -> bool:
    cell = row.extra.get(column, "")
    answer = composed(cell).lower()
    if answer not in _YES | _NO:
        raise KeenearError(f"{row.where}: {column} is {cell!r}; write yes or no.")
    return answer in _YES
