"""One session of one child, with what the assistant makes of it."""

from dataclasses import dataclass
from functools import cached_property

from keenear.app.records import Child, Session, Take
from keenear.app.review import overruled
from keenear.screening.advice import Advice, Findings, advise, practice_series
from keenear.screening.ages import SeriesVerdict
from keenear.screening.phones import SIBILANTS, Series
from keenear.screening.results import Result, Target
from keenear.screening.series import judge_series

# The caseload's order. A child of whom nothing is known comes before one with no concern.
NEEDS: tuple[SeriesVerdict | None, ...] = (
    "see_therapist",
    "watch",
    "not_enough_evidence",
    None,
    "usual_for_age",
    "no_concern",
)


@dataclass(frozen=True)
class Heard:
    """A recorded take, with its result after the therapist's review."""

    take: Take
    program: Result
    result: Result

    def targets_in(self, series: Series) -> list[Target]:
        return [t for t in self.result.targets if SIBILANTS[t.target].series == series]


@dataclass(frozen=True)
class Case:
    child: Child
    session: Session
    takes: tuple[Take, ...]

    @property
    def age_months(self) -> int | None:
        return self.child.age_months(self.session.day)

    @cached_property
    def heard(self) -> list[Heard]:
        return [
            Heard(take, take.result, overruled(take.result, take.review))
            for take in self.takes
            if take.result
        ]

    @cached_property
    def usable(self) -> list[Heard]:
        return [heard for heard in self.heard if heard.result.status != "retry"]

    @cached_property
    def findings(self) -> Findings:
        results = [heard.result for heard in self.heard]
        return judge_series(results, self.age_months, self.session.answers)

    @property
    def verdicts(self) -> dict[Series, SeriesVerdict]:
        return {series: finding.verdict for series, finding in self.findings.items()}

    @property
    def is_conclusive(self) -> bool:
        """Finished, and not lost whole to skipped pictures or a bad microphone."""
        return self.session.finished and set(self.verdicts.values()) != {"not_enough_evidence"}

    @property
    def practice_series(self) -> list[Series]:
        return practice_series(self.findings, self.age_months, self.session.answers)

    @property
    def need(self) -> int:
        """The index in `NEEDS`. A worry about hearing ranks with `watch`."""
        ranks = [NEEDS.index(verdict) for verdict in self.verdicts.values()]
        return min(ranks + [NEEDS.index("watch")] * self.session.answers.hearing_worry)

    def advice(self, lang: str) -> Advice:
        # A bad take that was then said again is no loss.
        lost = {h.take.word for h in self.heard} - {h.take.word for h in self.usable}
        return advise(self.findings, self.age_months, self.session.answers, lang, unused=len(lost))
