"""The figures of one decision rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keenear.core.intervals import Rate, rate
from keenear.screening.evaluation.outcomes import Case, Outcome, cases_of, flag_rate, naming_rate
from keenear.screening.evaluation.paper_metrics import paper_metrics
from keenear.screening.evaluation.trials import SERIES_SWAPS, series_test
from keenear.screening.phones import SERIES, SIBILANTS, Series, bare
from keenear.screening.series import MIN_WORDS, judge_series
from keenear.screening.spelling import Slot
from keenear.screening.transcripts import phone_errors

# At six and a half every substitution of a series calls for a therapist.
_AGE_MONTHS = 78


@dataclass(frozen=True)
class Measures:
    screening: dict[str, Rate]
    recordings: dict[str, Rate]  # The paper's metrics on the recordings as labelled,
    spliced: dict[str, Rate]  # and on spliced words with their controls.
    by_age: dict[str, dict[str, Rate]]
    by_sound: dict[str, dict[str, Rate]]
    confusion: dict[str, dict[str, int]]  # Said, then heard.
    retries: dict[str, int]


def measure(outcomes: Sequence[Outcome]) -> Measures:
    groups: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.trial.voice, outcome.trial.test].append(outcome)
    own = groups["natural", "own"]
    natural, raised, spliced, english = (
        list(cases_of(groups[voice, "own"] + groups[voice, "swap"]))
        for voice in ("natural", "raised", "spliced", "english")
    )
    by_year = defaultdict(list)
    for outcome in own:
        if (months := outcome.trial.row.age_months) is not None:
            by_year[months // 12].append(outcome)
    screening = {
        "false_alarms": _flagged(natural, None),
        "false_alarms_raised": _flagged(raised, None),
        "place": _flagged(natural, "place"),
        "place_raised": _flagged(raised, "place"),
        "place_spliced": _flagged(spliced, "place"),
        "other_kinds": _flagged(natural, "voicing", "manner", "stopping", "omission"),
        **{kind: _flagged(natural, kind) for kind in ("voicing", "manner", "stopping", "omission")},
        "false_alarms_spliced": _flagged(spliced, None),
        "naming": naming_rate(natural),
        "children_s_flagged": _flagged(english, None),
        "children_sh_caught": _flagged(english, "place"),
        "good_sent_back": _sent_back(own),
        "raised_sent_back": _sent_back(groups["raised", "own"]),
        "children_sent_back": _sent_back(groups["english", "own"]),
        "childlike_sent_back": _sent_back(groups["natural", "childlike"]),
        "other_words_sent_back": _sent_back(groups["natural", "other_word"]),
        "typical_no_concern": rate(_typical(own)),
        "series_referred": rate(_referred(groups)),
        "phone_errors": rate(_phone_errors(own)),
    }
    return Measures(
        screening=screening,
        recordings=paper_metrics(own),
        spliced=paper_metrics(groups["spliced", "own"]),
        by_age={str(year): paper_metrics(by_year[year]) for year in sorted(by_year)},
        by_sound={
            phone: {
                "false_alarms": _flagged([c for c in natural if c.said == phone], None),
                "place": _flagged([c for c in natural if c.said == phone], "place"),
            }
            for phone in SIBILANTS
        },
        confusion=_confusion(list(cases_of(own))),
        retries=dict(Counter(o.result.reason for o in own if o.result.reason)),
    )


def _flagged(cases: Sequence[Case], *kinds: str | None) -> Rate:
    return flag_rate(case for case in cases if case.kind in kinds)


def _sent_back(outcomes: Sequence[Outcome]) -> Rate:
    return rate((o.trial.speaker, o.result.status == "retry", 1) for o in outcomes)


def _by_speaker(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    speakers = defaultdict(list)
    for outcome in outcomes:
        speakers[outcome.trial.speaker].append(outcome)
    return speakers


def _has_words(outcomes: Sequence[Outcome], series: Series) -> bool:
    prompts = {o.trial.evidence.prompt.phones for o in outcomes}
    return sum(bool(set(phones) & set(SERIES[series])) for phones in prompts) >= MIN_WORDS


def _typical(own: Sequence[Outcome]) -> Iterator[tuple[str, float, float]]:
    """Speakers with no error: `no_concern` in every series of which they said enough words."""
    for speaker, said in _by_speaker(own).items():
        covered = [series for series in SERIES if _has_words(said, series)]
        if covered and not any(case.kind for case in cases_of(said)):
            findings = judge_series([outcome.result for outcome in said], _AGE_MONTHS)
            yield speaker, all(findings[s].verdict == "no_concern" for s in covered), 1


def _referred(groups: dict[tuple[str, str], list[Outcome]]) -> Iterator[tuple[str, float, float]]:
    for meant, other in SERIES_SWAPS:
        for speaker, said in _by_speaker(groups["natural", series_test(meant, other)]).items():
            if _has_words(said, meant):
                findings = judge_series([outcome.result for outcome in said], _AGE_MONTHS)
                yield speaker, findings[meant].verdict == "see_therapist", 1


def _phone_errors(own: Sequence[Outcome]) -> Iterator[tuple[str, float, float]]:
    """Of the greedy transcript of single words, which owes nothing to the prompt."""
    for trial in (outcome.trial for outcome in own):
        slots = trial.evidence.prompt.slots
        if slots[-1].word == 0:
            said = [Slot(bare(token)) for token in trial.tokens] if trial.tokens else slots
            yield trial.speaker, phone_errors(said, trial.hearing.tokens), len(said)


def _confusion(cases: Sequence[Case]) -> dict[str, dict[str, int]]:
    table: dict[str, Counter[str]] = {phone: Counter() for phone in SIBILANTS}
    for case in cases:
        heard = "retry" if case.heard is None else case.heard or "nothing"
        table.setdefault(case.said or "nothing", Counter())[heard] += 1
    return {said: dict(heard) for said, heard in table.items() if heard}
