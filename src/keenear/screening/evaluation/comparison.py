"""Say whether one screening model beats another on speakers that neither has met."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from keenear.core.intervals import resample
from keenear.core.manifest import Row
from keenear.screening.evaluation.outcomes import cases_of, judge_trials
from keenear.screening.evaluation.trials import run_trials
from keenear.screening.screener import Screener

# Most sibilants are said rightly, so a point of false alarms costs more than a point of misses.
_ALARM_WEIGHT = 5
_MIN_SPEAKERS = 3


def compare_models(new: Path, old: Path, old_name: str, rows: Sequence[Row]) -> str:
    """A paired bootstrap by speaker of misses plus weighted false alarms, as a few sentences."""
    # For each speaker and model: false alarms, right sibilants, misses, errors.
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, 4)))
    for which, folder in enumerate((new, old)):
        screener = Screener(folder)
        trials = run_trials(screener.hear, rows, splice=False).trials
        real = [trial for trial in trials if trial.voice != "raised" and trial.truth]
        for case in cases_of(judge_trials(real, screener.thresholds, "rivals")):
            judged = case.heard is not None
            counted = (0, 0, not case.flagged, 1) if case.kind else (case.flagged, judged, 0, 0)
            counts[case.trial.speaker][which] += counted
    if not counts:
        return f"No new test speaker said a sibilant, so it is not compared with {old_name}."
    table = np.array([counts[speaker].ravel() for speaker in sorted(counts)])
    drawn = resample(table).reshape(-1, 2, 4)
    rates = drawn[..., ::2] / np.maximum(drawn[..., 1::2], 1)
    cost = rates @ [_ALARM_WEIGHT, 1]
    low, high = np.percentile(cost[:, 0] - cost[:, 1], [2.5, 97.5])
    if len(table) < _MIN_SPEAKERS:
        verdict = f"That is too few speakers to say whether it beats the {old_name} model."
    elif high < 0:
        verdict = f"The new model beats the {old_name} model."
    else:
        how = "is worse than" if low > 0 else "does not clearly beat"
        verdict = f"The new model {how} the {old_name} model; keep using that one."
    ours, theirs = table.sum(axis=0).reshape(2, 4).astype(int)
    return (
        f"On {len(table)} test speakers that it did not train on, with real and swapped prompts: "
        f"{ours[0]} false alarms in {ours[1]} right sibilants ({old_name}: {theirs[0]}) and "
        f"{ours[2]} misses in {ours[3]} errors ({old_name}: {theirs[2]}). {verdict}"
    )
