"""An evaluation as tables and notes."""

from typing import Any

from keenear.core.intervals import Rate
from keenear.tonal.error_rates import word_errors
from keenear.tonal.evaluation import Evaluation
from keenear.tonal.page import Section, html_page
from keenear.tonal.scores import ENOUGH_SPEAKERS, Score

_WORST_SHOWN = 20
_SCORE_HEADER = ("Clips", "WER %", "CER %", "WER, seen text", "WER, unseen text", "Labels")


def sections(evaluation: Evaluation) -> list[Section]:
    """A grouping that pools nothing would repeat the first table, and is left out."""
    found = [_scores("Each set", ("Language", "Corpus", "Split"), evaluation.sets)]
    for name, scores in (
        ("Language", evaluation.languages),
        ("Family", evaluation.families),
        ("Corpus", evaluation.corpora),
    ):
        if len(scores) < len(evaluation.sets):
            found.append(_scores(f"By {name.lower()}", (name, "Split"), scores))
    gaps = [
        (
            gap.language,
            f"{gap.home}: {100 * gap.home_wer:.1f}",
            f"{gap.away}: {100 * gap.away_wer:.1f}",
            f"{gap.points:+.1f}",
        )
        for gap in evaluation.gaps
    ]
    header = ("Language", "WER % at home", "WER % in transfer", "Points")
    return [*found, Section("Transfer gap", header, gaps)] if gaps else found


def notes(evaluation: Evaluation) -> list[str]:
    found = [
        evaluation.rule,
        f"Brackets hold 95% bootstrap intervals, over speakers where a set has {ENOUGH_SPEAKERS} "
        "or more and otherwise over recordings. Seen text is a sentence that training had too.",
    ]
    if any(split == "dev" for _, _, split in evaluation.sets):
        tuned = " and set the n-gram weights" if evaluation.ngram_languages else ""
        found.append(f"Dev data guided training{tuned}, so expect new data to score worse.")
    if evaluation.ngram_languages:
        found.append(f"An n-gram model was used for {', '.join(evaluation.ngram_languages)}.")
    if loops := sum(outcome.loops for outcome in evaluation.outcomes):
        found.append(f"Pieces in which the decoder looped until it was stopped: {loops}.")
    return found + [f"Not scored: {line}" for line in evaluation.skipped]


def html_report(evaluation: Evaluation) -> str:
    worst = sorted(evaluation.outcomes, key=lambda o: -word_errors(o.reference, o.heard)[0])
    rows = [(o.where, o.reference, o.heard) for o in worst[:_WORST_SHOWN]]
    examples = Section("The most word errors", ("Row", "Reference", "Transcript"), rows)
    return html_page("Transcription errors", [*sections(evaluation), examples], notes(evaluation))


def _scores(title: str, names: tuple[str, ...], scores: dict[Any, Score]) -> Section:
    rows = [
        (
            *key,
            str(own.recordings),
            *map(_interval, (own.wer, own.cer)),
            *map(_with_words, (own.seen_text_wer, own.unseen_text_wer)),
            ", ".join(own.labels),
        )
        for key, own in scores.items()
    ]
    return Section(title, (*names, *_SCORE_HEADER), rows)


def _interval(own: Rate) -> str:
    value, low, high = (100 * (share or 0) for share in (own.value, own.low, own.high))
    return f"{value:.1f} ({low:.1f} to {high:.1f})"


def _with_words(own: Rate) -> str:
    return "none" if own.value is None else f"{100 * own.value:.1f} of {own.total:.0f} words"
