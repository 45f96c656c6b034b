"""From the runs of a grid to means over seeds, paired differences, and a model a language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import mean
from typing import Any

import numpy as np

from keenear.core.intervals import resample
from keenear.tonal.conditions import BASELINE, CONTROLS
from keenear.tonal.error_rates import character_errors, pooled, word_errors
from keenear.tonal.provenance import Outcome
from keenear.tonal.scores import bootstrap_units, by_set, grouped, labels

SetName = tuple[str, str, str]  # Language, corpus and split.


@dataclass(frozen=True)
class Run:
    recipe: str
    condition: str
    seed: int
    outcomes: Sequence[Outcome]  # Of every held-out recording.

    @property
    def folder(self) -> str:
        return run_folder(self.recipe, self.condition, self.seed)


@dataclass(frozen=True)
class Difference:
    """In WER, as a share; below zero is better than `against`."""

    against: str
    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "better" if self.high < 0 else "worse" if self.low > 0 else "no clear difference"


@dataclass(frozen=True)
class Result:
    """One recipe in one condition, on one set."""

    recipe: str
    condition: str
    wers: tuple[float, ...]  # One for each seed.
    cer: float
    labels: tuple[str, ...]
    differences: tuple[Difference, ...]

    @property
    def wer(self) -> float:
        return mean(self.wers)


@dataclass(frozen=True)
class Comparison:
    rule: str
    sets: dict[SetName, list[Result]]
    recommended: dict[str, Run]
    # The recommended models as they were written, with their n-gram models where those help.
    final: dict[SetName, Result]

    def to_dict(self) -> dict[str, Any]:
        def listed(name: SetName, result: Result) -> dict[str, Any]:
            where = dict(zip(("language", "corpus", "split"), name, strict=True))
            return where | asdict(result) | {"wer": result.wer}

        return {
            "rule": self.rule,
            "results": [listed(name, r) for name, results in self.sets.items() for r in results],
            "recommended": {language: run.folder for language, run in self.recommended.items()},
            "final": [listed(name, result) for name, result in self.final.items()],
        }


def run_folder(recipe: str, condition: str, seed: int) -> str:
    return f"{recipe}/{condition}/seed-{seed}"


def recommend(runs: Sequence[Run]) -> dict[str, Run]:
    """For each language, the best seed of the condition with the lowest mean WER on dev.

    CER breaks a tie. No other split has a say, so that their figures stay fair to the model chosen.
    """
    rated: dict[str, dict[tuple[str, str], list[tuple[float, float, Run]]]] = {}
    for run in runs:
        dev = (outcome for outcome in run.outcomes if outcome.split == "dev")
        for (language,), own in grouped(dev, lambda outcome: (outcome.language,)).items():
            conditions = rated.setdefault(language, defaultdict(list))
            conditions[run.recipe, run.condition].append((_wer(own), _cer(own), run))
    chosen = {}
    for language, conditions in rated.items():
        seeds = min(conditions.values(), key=lambda own: np.mean([s[:2] for s in own], 0).tolist())
        chosen[language] = min(seeds, key=lambda seed: seed[:2])[2]
    return chosen


def compare_runs(runs: Sequence[Run], written: Sequence[Run], rule: str) -> Comparison:
    """`written` has the recommended runs again, decoded as their model folders do it."""
    cells: dict[SetName, dict[tuple[str, str], list[list[Outcome]]]] = defaultdict(dict)
    for run in runs:
        for name, outcomes in by_set(run.outcomes).items():
            cells[name].setdefault((run.recipe, run.condition), []).append(outcomes)
    sets = {}
    for name, own in sorted(cells.items()):
        sets[name] = [
            _result(
                recipe,
                condition,
                seeds,
                {
                    other: own[recipe, other]
                    for other in (BASELINE, CONTROLS.get(condition, ""))
                    if other != condition and (recipe, other) in own
                },
            )
            for (recipe, condition), seeds in own.items()
        ]
    recommended = recommend(runs)
    final = {}
    for run in written:
        for name, outcomes in by_set(run.outcomes).items():
            if (chosen := recommended.get(name[0])) and chosen.folder == run.folder:
                greedy = by_set(chosen.outcomes)[name]
                rivals = {} if greedy == outcomes else {"greedy": [greedy]}
                final[name] = _result(run.recipe, run.condition, [outcomes], rivals)
    return Comparison(rule, sets, recommended, dict(sorted(final.items())))


def paired_difference(
    seeds: Sequence[Sequence[Outcome]], others: Sequence[Sequence[Outcome]], against: str
) -> Difference:
    """Both sides hold the same recordings in the same order, once for each seed.

    Each draw takes the same recordings from both, and draws each side's seeds too: without
    that, one lucky seed would pass for a gain.
    """
    _, units = np.unique(bootstrap_units(seeds[0]), return_inverse=True)
    counts = np.array([[word_errors(o.reference, o.heard) for o in r] for r in (*seeds, *others)])
    columns = [*counts[:, :, 0], counts[0, :, 1]]
    table = np.stack([np.bincount(units, column) for column in columns], axis=1)
    drawn = resample(table)
    rng = np.random.default_rng(0)
    ours, theirs = (
        np.take_along_axis(side, rng.integers(side.shape[1], size=side.shape), axis=1).mean(axis=1)
        for side in (drawn[:, : len(seeds)], drawn[:, len(seeds) : -1])
    )
    low, high = np.percentile((ours - theirs) / drawn[:, -1], [2.5, 97.5]).tolist()
    return Difference(against, mean(map(_wer, seeds)) - mean(map(_wer, others)), low, high)


def _result(
    recipe: str,
    condition: str,
    seeds: list[list[Outcome]],
    rivals: dict[str, list[list[Outcome]]],
) -> Result:
    return Result(
        recipe=recipe,
        condition=condition,
        wers=tuple(map(_wer, seeds)),
        cer=mean(map(_cer, seeds)),
        labels=labels(seeds[0]),
        differences=tuple(paired_difference(seeds, own, name) for name, own in rivals.items()),
    )


def _wer(outcomes: Sequence[Outcome]) -> float:
    return pooled(word_errors(outcome.reference, outcome.heard) for outcome in outcomes)


def _cer(outcomes: Sequence[Outcome]) -> float:
    return pooled(character_errors(outcome.reference, outcome.heard) for outcome in outcomes)
