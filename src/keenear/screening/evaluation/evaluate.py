"""Evaluate a screening model on speakers that it has not met."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.model_folder import read_model_info
from keenear.core.repeats import without_repeats
from keenear.screening.corpus import speaker_of
from keenear.screening.evaluation.calibration import KINDS
from keenear.screening.evaluation.measures import Measures, measure
from keenear.screening.evaluation.outcomes import cases_of, flag_rate, judge_trials, true_kind
from keenear.screening.evaluation.trials import Trial, run_trials
from keenear.screening.screener import Screener
from keenear.screening.thresholds import Rule, Thresholds

RULES: tuple[Rule, ...] = ("rivals", "paper")


@dataclass(frozen=True)
class Evaluation:
    recordings: int
    speakers: int
    seen_speakers: int  # Among `speakers`, those who trained the model or chose its thresholds.
    left_out: int  # Recordings of another split, or of such speakers.
    rejected: list[str]
    thresholds: dict[str, float]
    rules: dict[Rule, Measures]
    curves: dict[Rule, list[tuple[float, float]]]  # False alarms against place errors caught.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def speaker_key(speaker: str) -> str:
    """What a model folder keeps of a speaker's name, to recognise them again."""
    return hashlib.sha256(speaker.casefold().encode()).hexdigest()[:12]


def evaluate(model: Path, rows: Sequence[Row], split: str | None = None) -> Evaluation:
    """By default on the rows marked test or not at all, less any speaker that the model has met."""
    screener = Screener(model)
    met = set(read_model_info(model).settings.get("speakers", "").split())
    if split is None:
        chosen = [
            row
            for row in rows
            if row.split in (None, "test") and speaker_key(speaker_of(row)) not in met
        ]
    else:
        chosen = [row for row in rows if split in ("all", row.split)]
    if not chosen:
        raise KeenearError(
            f"No row has the split {split}."
            if split
            else "Every row is outside the test split, or from a speaker who trained this model "
            "or chose its thresholds; add other speakers, or measure these with --split all."
        )
    # One recording under two prompts is two trials.
    distinct, repeats = without_repeats(chosen, "text", "phones", "spoken")
    found = run_trials(screener.hear, distinct)
    if not found.trials:
        raise KeenearError(f"No recording could be used. The first: {found.rejected[0]}")
    thresholds, speakers = screener.thresholds, {trial.speaker for trial in found.trials}
    return Evaluation(
        recordings=len(distinct) - len(found.rejected),
        speakers=len(speakers),
        seen_speakers=sum(speaker_key(speaker) in met for speaker in speakers),
        left_out=len(rows) - len(chosen),
        rejected=[str(rejected) for rejected in (*repeats, *found.rejected)],
        thresholds=thresholds.model_dump(),
        rules={rule: measure(judge_trials(found.trials, thresholds, rule)) for rule in RULES},
        curves={rule: _curve(found.trials, thresholds, rule) for rule in RULES},
    )


def _curve(
    trials: Sequence[Trial], thresholds: Thresholds, rule: Rule
) -> list[tuple[float, float]]:
    """From strict to lenient: all margins moved together, or the paper's confidence."""
    natural = [
        trial
        for trial in trials
        if trial.voice == "natural" and {true_kind(trial, i) for i in trial.truth} & {None, "place"}
    ]
    settings: list[dict[str, float]] = (
        [
            {kind: thresholds.margin(kind) + shift for kind in KINDS}
            for shift in (6, 4, 2, 0, -2, -4)
        ]
        if rule == "rivals"
        else [{"confidence": confidence} for confidence in (0.98, 0.95, 0.9, 0.8, 0.6, 0)]
    )
    points = []
    for changed in settings:
        cases = list(cases_of(judge_trials(natural, thresholds.model_copy(update=changed), rule)))
        alarms = flag_rate(case for case in cases if case.kind is None).value
        caught = flag_rate(case for case in cases if case.kind == "place").value
        if alarms is not None and caught is not None:
            points.append((alarms, caught))
    return points
