"""What screening one recording gives."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from keenear.screening.phones import ErrorType

Status = Literal["clear", "flagged", "retry", "error"]
Verdict = Literal["match", "mismatch", "unsure"]
Position = Literal["initial", "medial", "final"]
RetryReason = Literal[
    "silence",
    "noise",
    "too_short",
    "different_word",
    "two_utterances",
    "cut_off",
    "clipping",
    "telephone_band",
]


@dataclass(frozen=True)
class Target:
    """One sibilant of the prompt.

    `heard` is None for an omission, and under `retry`. `type` is set for a mismatch only.
    `confidence` is the belief in `heard`. Times are approximate, from the start of the file.
    """

    target: str
    heard: str | None
    verdict: Verdict
    type: ErrorType | None
    position: Position
    confidence: float
    start_s: float | None
    end_s: float | None


@dataclass(frozen=True)
class Result:
    """One recording. `reason` is a `RetryReason` under `retry` and a sentence under `error`."""

    path: str | None
    prompt: str
    status: Status
    reason: str | None
    heard: str
    targets: tuple[Target, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
