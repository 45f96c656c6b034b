"""What the app keeps: children, their sessions, and each answer given."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from keenear.screening.answers import Answers
from keenear.screening.results import Result

# A test left for longer would mix two stages of a child's speech under one age.
RESUMABLE_FOR = timedelta(days=14)


@dataclass(frozen=True)
class Child:
    """`born` is the first of the birth month. The consents are the days on which each was given."""

    name: str
    born: date | None = None
    group_name: str = ""
    guardian: str = ""
    consent: date | None = None
    research: date | None = None
    id: int = 0
    pseudonym: str = ""

    def age_months(self, on: date) -> int | None:
        if self.born is None:
            return None
        return max(0, 12 * (on.year - self.born.year) + on.month - self.born.month)


@dataclass(frozen=True)
class Session:
    """A test or, if it has `practice_words`, a practice round, which never changes a result."""

    id: int
    child_id: int
    day: date
    answers: Answers
    practice_words: tuple[str, ...]
    finished: bool

    @property
    def is_open(self) -> bool:
        return not self.finished and date.today() - self.day <= RESUMABLE_FOR


@dataclass(frozen=True)
class Take:
    """One answer to a picture. A skipped picture has no `result` and no `file`.

    `result` is the program's and never changes; `review` has the therapist's judgements, by the
    index of the target.
    """

    word: str
    result: Result | None = None
    duration_s: float = 0.0
    repeated: bool = False
    review: dict[int, str] = field(default_factory=dict)
    file: str | None = None
    id: int = 0
    session_id: int = 0
