"""Measure a tonal model by language, family and corpus."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.repeats import without_repeats
from keenear.tonal.languages import family_of
from keenear.tonal.provenance import Outcome, Provenance
from keenear.tonal.scores import Score, by_set, grouped, score
from keenear.tonal.text import normalise, scoring_rule
from keenear.tonal.transcriber import Request, Transcriber, Transcript


@dataclass(frozen=True)
class Gap:
    """How far WER rises from a language's own held-out data to a set from elsewhere."""

    language: str
    home: str
    away: str
    home_wer: float
    away_wer: float

    @property
    def points(self) -> float:
        return 100 * (self.away_wer - self.home_wer)


@dataclass(frozen=True)
class Evaluation:
    rule: str
    ngram_languages: tuple[str, ...]
    outcomes: list[Outcome]
    skipped: list[str]
    sets: dict[tuple[str, str, str], Score]  # By language, corpus and split.
    # Each of these is by a name and a split: pooling splits would mix seen with unseen speakers.
    languages: dict[tuple[str, str], Score]
    families: dict[tuple[str, str], Score]
    corpora: dict[tuple[str, str], Score]
    gaps: list[Gap]

    def to_dict(self) -> dict[str, Any]:
        def listed(scores: dict[Any, Score], *names: str) -> list[dict[str, Any]]:
            return [dict(zip(names, key, strict=True)) | s.to_dict() for key, s in scores.items()]

        return {
            "rule": self.rule,
            "ngram_languages": list(self.ngram_languages),
            "sets": listed(self.sets, "language", "corpus", "split"),
            "languages": listed(self.languages, "language", "split"),
            "families": listed(self.families, "family", "split"),
            "corpora": listed(self.corpora, "corpus", "split"),
            "transfer_gaps": [asdict(gap) | {"points": gap.points} for gap in self.gaps],
            "skipped": self.skipped,
            "recordings": [asdict(outcome) for outcome in self.outcomes],
        }


def evaluate_model(
    transcriber: Transcriber,
    folder: Path,
    rows: Sequence[Row],
    split: str | None,
    track: Callable[[Iterable[Transcript], int], Iterable[Transcript]] = lambda items, _: items,
) -> Evaluation:
    """Score a split, `"all"`, or by default every row that is held out."""
    provenance, settings = Provenance.read(folder), transcriber.recogniser.settings
    played = [provenance.split_of(row) for row in rows]
    wanted = set(played) - ({"train"} if split is None else set())
    wanted = wanted if split in (None, "all") else {str(split).lower()}
    chosen = [row for row, own in zip(rows, played, strict=True) if own in wanted]
    if not chosen:
        raise KeenearError(
            f"No row is {f'in the split {split}' if split else 'held out'}; "
            f"choose with --split from: all, {', '.join(sorted(set(played)))}."
        )
    chosen, repeats = without_repeats(chosen, "split")
    skipped = list(map(str, repeats))
    skipped += [f"{row.where}: the text is empty." for row in chosen if not normalise(row.text)]
    chosen = [row for row in chosen if normalise(row.text)]
    outcomes = []
    transcripts = track(transcriber.transcribe_all(map(Request.of, chosen)), len(chosen))
    for transcript, row in zip(transcripts, chosen, strict=True):
        if transcript.error:
            skipped.append(f"{row.where}: {transcript.error}")
        else:
            strip = settings.strip_tone_marks
            outcomes.append(provenance.outcome(row, transcript.text, transcript.loops, strip))
    if not outcomes:
        raise KeenearError(f"No row could be scored. The first is {skipped[0]}")
    return summarise(outcomes, settings.strip_tone_marks, tuple(settings.ngrams), skipped)


def summarise(
    outcomes: list[Outcome], strip_tone_marks: bool, ngrams: tuple[str, ...], skipped: list[str]
) -> Evaluation:
    def scores(name: Callable[[Outcome], str]) -> dict[tuple[str, str], Score]:
        groups = grouped(outcomes, lambda outcome: (name(outcome), outcome.split))
        return {key: score(own) for key, own in groups.items()}

    sets = {key: score(own) for key, own in by_set(outcomes).items()}
    return Evaluation(
        rule=scoring_rule(strip_tone_marks),
        ngram_languages=ngrams,
        outcomes=outcomes,
        skipped=skipped,
        sets=sets,
        languages=scores(lambda outcome: outcome.language),
        families=scores(lambda outcome: family_of(outcome.language)),
        corpora=scores(lambda outcome: outcome.corpus),
        gaps=_gaps(sets),
    )


def _gaps(sets: dict[tuple[str, str, str], Score]) -> list[Gap]:
    homes = {}
    # Dev helped to choose the model, so any other held-out split takes its place.
    for (language, corpus, split), own in sorted(
        sets.items(), key=lambda item: item[0][2] != "dev"
    ):
        if not {"transfer", "trained on", "zero-shot"} & set(own.labels):
            homes[language] = f"{corpus} {split}", own.wer.value or 0.0
    return [
        Gap(language, home[0], f"{corpus} {split}", home[1], own.wer.value or 0.0)
        for (language, corpus, split), own in sets.items()
        if "transfer" in own.labels and (home := homes.get(language))
    ]
