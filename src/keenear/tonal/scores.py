"""Error rates of groups of recordings, each labelled with what it shares with training."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from keenear.core.intervals import Rate, rate
from keenear.tonal.error_rates import character_errors, word_errors
from keenear.tonal.provenance import Outcome

Key = TypeVar("Key", bound=tuple[str, ...])

ENOUGH_SPEAKERS = 10  # A bootstrap over fewer says little, so it draws recordings instead.
_MAX_UNITS = 1000


@dataclass(frozen=True)
class Score:
    recordings: int
    wer: Rate
    cer: Rate
    seen_text_wer: Rate
    unseen_text_wer: Rate
    loops: int
    labels: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"recordings": self.recordings}
        for name in ("wer", "cer", "seen_text_wer", "unseen_text_wer"):
            own: Rate = getattr(self, name)
            fields[name] = {
                "value": own.value,
                "low": own.low,
                "high": own.high,
                "errors": int(own.count),
                "total": int(own.total),
            }
        return fields | {"loops": self.loops, "labels": list(self.labels)}


def score(outcomes: Sequence[Outcome]) -> Score:
    units = bootstrap_units(outcomes)
    words = [(u, *word_errors(o.reference, o.heard)) for u, o in zip(units, outcomes, strict=True)]
    letters = (character_errors(o.reference, o.heard) for o in outcomes)
    return Score(
        recordings=len(outcomes),
        wer=rate(words),
        cer=rate((unit, *counts) for unit, counts in zip(units, letters, strict=True)),
        seen_text_wer=rate(c for c, o in zip(words, outcomes, strict=True) if o.seen_text),
        unseen_text_wer=rate(c for c, o in zip(words, outcomes, strict=True) if not o.seen_text),
        loops=sum(outcome.loops for outcome in outcomes),
        labels=labels(outcomes),
    )


def labels(outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    """A label applies as soon as one recording earns it."""
    earned = {
        "trained on": any(outcome.split == "train" for outcome in outcomes),
        "seen speakers": any(outcome.seen_speaker for outcome in outcomes),
        "speakers unknown": not all(outcome.speaker for outcome in outcomes),
        "zero-shot": any(outcome.zero_shot for outcome in outcomes),
        "transfer": any(outcome.transfer and not outcome.zero_shot for outcome in outcomes),
    }
    return tuple(label for label, applies in earned.items() if applies)


def bootstrap_units(outcomes: Sequence[Outcome]) -> list[str]:
    """For each recording, the name of the group that is drawn as one."""
    speakers = [outcome.speaker or "" for outcome in outcomes]
    if all(speakers) and len(set(speakers)) >= ENOUGH_SPEAKERS:
        return speakers
    return [str(index % _MAX_UNITS) for index in range(len(outcomes))]


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups: dict[Key, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return dict(sorted(groups.items()))


def by_set(outcomes: Iterable[Outcome]) -> dict[tuple[str, str, str], list[Outcome]]:
    """The finest groups that are scored: by language, corpus and split."""
    return grouped(outcomes, lambda outcome: (outcome.language, outcome.corpus, outcome.split))
