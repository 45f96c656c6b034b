"""From a manifest's results to one report for each child."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.screening.advice import Advice, advise
from keenear.screening.ages import SeriesVerdict
from keenear.screening.answers import NO_ANSWERS, Answers
from keenear.screening.patterns import word_key
from keenear.screening.phones import Series
from keenear.screening.phrases import Phrases, load_phrases
from keenear.screening.results import Result
from keenear.screening.series import judge_series


@dataclass(frozen=True)
class Report:
    """One child's result. `note` is `advice` as plain text."""

    speaker: str | None
    note: str
    series: dict[Series, SeriesVerdict]
    advice: Advice = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"speaker": self.speaker, "note": self.note, "series": dict(self.series)}


def screen_child(
    results: Sequence[Result],
    age_months: int | None = None,
    answers: Answers = NO_ANSWERS,
    *,
    lang: str = "pl",
    speaker: str | None = None,
) -> Report:
    findings = judge_series(results, age_months, answers)
    unused = sum(result.status in ("retry", "error") for result in results)
    advice = advise(findings, age_months, answers, lang, unused=unused)
    verdicts = {series: finding.verdict for series, finding in findings.items()}
    return Report(speaker, _note(advice, load_phrases(lang)), verdicts, advice)


def screen_rows(rows: Sequence[Row], results: Iterable[Result], lang: str = "pl") -> list[Report]:
    """One report a speaker, in the manifest's order. A manifest with no speakers is one child."""
    # Mistakes in the manifest are found before `results`, which may be lazy, is read.
    load_phrases(lang)
    by_speaker: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        by_speaker[row.speaker].append(row)
    _check_names([own[0] for own in by_speaker.values()])
    facts = {name: (_age_months(own), Answers.of_rows(own)) for name, own in by_speaker.items()}
    heard: dict[str | None, list[Result]] = defaultdict(list)
    for row, result in zip(rows, results, strict=True):
        heard[row.speaker].append(result)
    if all(result.status == "error" for own in heard.values() for result in own):
        raise KeenearError("None of the recordings could be judged; check the manifest's rows.")
    return [
        screen_child(_named_by_sound(own, heard[name]), *facts[name], lang=lang, speaker=name)
        for name, own in by_speaker.items()
    ]


def _check_names(firsts: Sequence[Row]) -> None:
    """A child split in two would get two weak results, and their answers would miss them."""
    seen: dict[str, Row] = {}
    for row in firsts:
        if row.speaker is None:
            if len(firsts) > 1:
                raise KeenearError(f"{row.where}: the speaker is empty; name one on every row.")
        elif (other := seen.setdefault(" ".join(row.speaker.casefold().split()), row)) is not row:
            raise KeenearError(
                f"{row.where}: the speaker is {row.speaker!r}, and line {other.line} has "
                f"{other.speaker!r}; spell one child in one way, or tell two apart."
            )


def _age_months(rows: Sequence[Row]) -> int | None:
    aged = [row for row in rows if row.age_months is not None]
    for row in aged:
        if row.age_months != aged[0].age_months:
            raise KeenearError(
                f"{row.where}: age_months is {row.age_months}, but line {aged[0].line} gives "
                f"{aged[0].age_months} for the same speaker; give each child one age and their "
                "own name in the speaker column."
            )
    return aged[0].age_months if aged else None


def _named_by_sound(rows: Sequence[Row], results: Sequence[Result]) -> list[Result]:
    """Where `phones` is given the text is only a label, so the phones tell words apart."""
    names: dict[str, str] = {}
    for row in rows:
        if row.phones and row.phones not in names:
            label = word_key(row.text)
            names[row.phones] = label if label and label not in names.values() else row.phones
    return [
        replace(result, prompt=names[row.phones]) if row.phones else result
        for row, result in zip(rows, results, strict=True)
    ]


def _note(advice: Advice, say: Phrases) -> str:
    def section(heading: str, lines: Sequence[str]) -> str:
        return "\n".join([heading, *(f"- {line}" for line in lines)]) if lines else ""

    games = [game for part in advice.series.values() for game in part.games]
    paragraphs = [
        " ".join([advice.headline, *advice.remarks]),
        section(say("heading.next"), advice.steps),
        *(
            section(f"{part.title}: {part.label}", part.heard + part.meaning)
            for part in advice.series.values()
        ),
        section(say("heading.home"), [*advice.home, *games]),
        section(say("heading.limits"), advice.limits),
    ]
    return "\n\n".join(filter(None, paragraphs))
