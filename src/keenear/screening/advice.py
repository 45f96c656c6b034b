"""Choose and fill the fixed templates that tell an adult what the findings mean."""

from collections import Counter
from dataclasses import dataclass

from keenear.screening.ages import BY_NEED, SeriesVerdict, age_table
from keenear.screening.answers import Answers
from keenear.screening.patterns import DISTORTION, Pattern
from keenear.screening.phones import LETTERS, SIBILANTS, Series
from keenear.screening.phrases import Phrases, load_phrases
from keenear.screening.series import SeriesFinding

Findings = dict[Series, SeriesFinding]

_WATCH_MONTHS = 3  # As the template step.watch says.


@dataclass(frozen=True)
class SeriesAdvice:
    title: str
    verdict: SeriesVerdict
    label: str
    heard: tuple[str, ...]
    meaning: tuple[str, ...]
    games: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    """The parts of a note, for a page or a terminal to lay out."""

    verdict: SeriesVerdict
    headline: str
    steps: tuple[str, ...]
    remarks: tuple[str, ...]
    series: dict[Series, SeriesAdvice]
    home: tuple[str, ...]
    limits: tuple[str, ...]


def advise(
    findings: Findings, age_months: int | None, answers: Answers, lang: str, *, unused: int = 0
) -> Advice:
    """`unused` counts the recordings that could not be judged."""
    say = load_phrases(lang)
    verdict = overall_verdict(findings)
    evidence = {finding.evidence for finding in findings.values()}
    outcome: str = verdict
    if verdict == "not_enough_evidence" and "too_young" in evidence:
        outcome = "too_young"
    elif verdict == "not_enough_evidence" and evidence == {"no_pattern", "too_few"}:
        outcome = "partial"
    # The next step names the same age for a visit as the most pressing series does.
    kinds = {pattern.kind for finding in findings.values() for pattern in finding.patterns}
    see_from = min((age_table().patterns[kind].see_therapist_from for kind in kinds), default=0)
    soon = age_months is not None and see_from - age_months <= _WATCH_MONTHS
    steps = {
        "ask_age": age_months is None and "pattern" in evidence,
        "hearing": answers.hearing_worry,
        "partial": verdict == "usual_for_age" and bool(evidence - {"pattern", "no_pattern"}),
        "watch_soon" if outcome == "watch" and soon else outcome: True,
        "worried": answers.adult_worried and verdict != "see_therapist",
    }
    remarks = {
        "age": age_months is not None,
        "distortion": answers.distortion,
        "missing_teeth": answers.missing_teeth,
        "unused": unused > 0,
    }
    practised = practice_series(findings, age_months, answers)
    playful = not _suspects_distortion(findings, answers)
    series = {
        name: _series_advice(say, name, finding, age_months, playful, name in practised)
        for name, finding in findings.items()
    }
    home = {
        "model": "pattern" in evidence,
        "read": "pattern" in evidence or verdict == "no_concern",
        "short": any(part.games for part in series.values()),
    }
    return Advice(
        verdict=verdict,
        headline=say(f"headline.{outcome}"),
        steps=_chosen(
            say,
            "step",
            steps,
            age=age_in_words(age_table().youngest, say),
            see_age=age_in_words(see_from, say),
        ),
        remarks=_chosen(
            say, "remark", remarks, age=age_in_words(age_months or 0, say), count=unused
        ),
        series=series,
        home=_chosen(say, "home", home),
        limits=limits(say),
    )


def overall_verdict(findings: Findings) -> SeriesVerdict:
    return min((finding.verdict for finding in findings.values()), key=BY_NEED.index)


def practice_series(findings: Findings, age_months: int | None, answers: Answers) -> list[Series]:
    """The series that may be practised: those of age in which only the place was changed.

    The cues teach place alone, and practice could fix a distortion or mask poor hearing.
    """
    if age_months is None or answers.hearing_worry or _suspects_distortion(findings, answers):
        return []
    return [
        name
        for name, finding in findings.items()
        if finding.patterns
        and age_months >= age_table().expected_by[name]
        and all(">" in pattern.kind for pattern in finding.patterns)
    ]


def limits(say: Phrases) -> tuple[str, ...]:
    reviewers = {say.texts["reviewed_by"], age_table().reviewed_by}
    parts = {"screening": True, "validation": True, "scope": True}
    parts["reviewed" if all(reviewers) else "unreviewed"] = True
    return _chosen(say, "limit", parts, name=", ".join(sorted(reviewers)))


def age_in_words(age_months: int, say: Phrases) -> str:
    whole_years, rest = divmod(age_months, 12)
    years, months = say("age.years", count=whole_years), say("age.months", count=rest)
    if whole_years and rest:
        return say("age.both", years=years, months=months)
    return years if whole_years else months


def _chosen(say: Phrases, group: str, keys: dict[str, bool], **values: object) -> tuple[str, ...]:
    return tuple(say(f"{group}.{key}", **values) for key, applies in keys.items() if applies)


def _suspects_distortion(findings: Findings, answers: Answers) -> bool:
    return answers.distortion or any(
        pattern.kind == DISTORTION for finding in findings.values() for pattern in finding.patterns
    )


def _series_advice(
    say: Phrases,
    name: Series,
    finding: SeriesFinding,
    age_months: int | None,
    playful: bool,
    practised: bool,
) -> SeriesAdvice:
    values = {"count": finding.judged_words, "words": ", ".join(finding.flagged_words)}
    heard = [_heard(say, pattern) for pattern in finding.patterns] or [
        say(f"heard.{finding.evidence}", **values)
    ]
    if finding.evidence == "no_pattern" and finding.flagged_words:
        heard.append(say("heard.stray", **values))
    games = {"listening": bool(finding.patterns) and playful, "speaking": practised}
    return SeriesAdvice(
        title=say(f"series.{name}"),
        verdict=finding.verdict,
        label=say(f"verdict.{finding.verdict}"),
        heard=tuple(heard),
        meaning=_meaning(say, finding, age_months),
        games=tuple(say(f"{game}.{name}") for game, fits in games.items() if fits),
    )


def _heard(say: Phrases, pattern: Pattern) -> str:
    """As in "sz brzmiało jak s, ż jak z w 6 z 7 słów (szalik, żaba, …)"."""
    commonest = dict(pair for pair, _ in reversed(Counter(pattern.changes).most_common()))
    pairs = [(LETTERS[t], LETTERS.get(commonest[t] or "")) for t in SIBILANTS if t in commonest]
    if pattern.kind in ("omission", DISTORTION):
        key = "final_omission" if pattern.scope == "final" else pattern.kind
        what = say(f"heard.{key}", targets=", ".join(target for target, _ in pairs))
    else:
        what = ", ".join(
            say("heard.further" if index else "heard.first", target=target, heard=heard)
            for index, (target, heard) in enumerate(pairs)
        )
    sentence = say("heard.pattern", what=what, shown=len(pattern.words), count=pattern.of_words)
    return f"{sentence} ({', '.join(pattern.words)})."


def _meaning(say: Phrases, finding: SeriesFinding, age_months: int | None) -> tuple[str, ...]:
    """What the most pressing pattern means at this age, unless the adult's answer outranks it."""
    rules = {pattern.kind: age_table().patterns[pattern.kind] for pattern in finding.patterns}
    deciding = [kind for kind, rule in rules.items() if rule.verdict(age_months) == finding.verdict]
    if not deciding:
        return _chosen(say, "meaning", {"reported": finding.verdict == "see_therapist"})
    kind = min(deciding, key=lambda kind: rules[kind].see_therapist_from)
    key = DISTORTION if kind == DISTORTION else "no_age" if age_months is None else finding.verdict
    return _chosen(
        say,
        "meaning",
        {"overcorrection": kind.endswith(">sz") and finding.verdict == "watch", key: True},
        watch_age=age_in_words(rules[kind].watch_from, say),
        see_age=age_in_words(rules[kind].see_therapist_from, say),
    )
