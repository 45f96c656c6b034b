"""The metrics of Dudek et al.: transcripts, flags, and what the inexact transcripts got wrong."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from keenear.core.intervals import Rate, rate
from keenear.screening.evaluation.outcomes import Outcome, cases_of, flag_rate, naming_rate
from keenear.screening.evaluation.trials import Trial
from keenear.screening.phones import SIBILANTS, bare, bracket
from keenear.screening.transcripts import align_phones, nearest_variant


def paper_metrics(outcomes: Sequence[Outcome]) -> dict[str, Rate]:
    counts: dict[str, list[tuple[str, float, float]]] = {
        name: []
        for name in (
            "exact_match",
            "token_accuracy",
            "wer",
            "cer",
            "one_substitution",
            "bracket_only",
        )
    }
    for trial in (outcome.trial for outcome in outcomes):
        heard = _greedy_tokens(trial)
        said = list(trial.tokens or nearest_variant(trial.evidence.prompt.slots, heard))
        edits = list(Levenshtein.editops(said, heard))
        inserted = sum(edit.tag == "insert" for edit in edits)
        single = len(edits) == 1 and edits[0].tag == "replace"
        same_sound = single and bare(said[edits[0].src_pos]) == bare(heard[edits[0].dest_pos])
        letters = " ".join(said)
        for name, count, total in (
            ("exact_match", not edits, 1),
            ("token_accuracy", len(said) - len(edits) + inserted, len(said)),
            ("wer", len(edits), len(said)),
            ("cer", Levenshtein.distance(letters, " ".join(heard)), len(letters)),
            ("one_substitution", single, bool(edits)),
            ("bracket_only", same_sound, single),
        ):
            counts[name].append((trial.speaker, count, total))
    cases = list(cases_of(outcomes))
    errors = [case for case in cases if case.kind]
    # With no true error among the recordings, precision and F1 would be zero and mean nothing.
    scored = cases if errors else []
    return {name: rate(rows) for name, rows in counts.items()} | {
        "precision": rate((c.trial.speaker, bool(c.kind), 1) for c in scored if c.flagged),
        "recall": flag_rate(errors),
        "f1": rate(
            (c.trial.speaker, 2 * (c.flagged and bool(c.kind)), c.flagged + bool(c.kind))
            for c in scored
        ),
        "false_alarms": flag_rate(case for case in cases if not case.kind),
        "naming": naming_rate(cases),
    }


def _greedy_tokens(trial: Trial) -> list[str]:
    """A network without bracketed tokens gets them where its sibilant is not the prompt's."""
    tokens, prompt = list(trial.hearing.tokens), trial.evidence.prompt
    if not trial.hearing.has_brackets:
        for index, at in align_phones(prompt.slots, tokens):
            if index is None or at is None or index not in prompt.targets:
                continue
            if tokens[at] in SIBILANTS and tokens[at] not in prompt.slots[index].accepted:
                tokens[at] = bracket(tokens[at])
    return tokens
