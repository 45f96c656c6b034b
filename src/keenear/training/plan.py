"""What a run would do, as `--dry-run` tells it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from keenear.core.features import FRAME_S

# Floats kept for the backward pass, for each frame, layer and unit of width. Measured roughly.
_ACTIVATIONS = 24
_PROGRAM_GB = 0.8


@dataclass(frozen=True)
class SplitSize:
    recordings: int
    speakers: int
    hours: float

    @classmethod
    def of(cls, clips: Iterable[tuple[str | None, float]]) -> "SplitSize":
        """From each recording's speaker and seconds."""
        clips = list(clips)
        hours = sum(seconds for _, seconds in clips) / 3600
        return cls(len(clips), len({speaker for speaker, _ in clips}), round(hours, 4))


@dataclass(frozen=True)
class Plan:
    recipe: str
    encoder: str
    parameters: int
    trainable: int
    steps: int
    memory_gb: float  # An estimate for each process.
    splits: dict[str, SplitSize]
    rejected: list[str]  # Each names its row and the reason.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            "hours": round(sum(size.hours for size in self.splits.values()), 4),
            "speakers": sum(size.speakers for size in self.splits.values()),
        }

    def lines(self) -> list[str]:
        return [
            f"Recipe {self.recipe} on {self.encoder}: {self.parameters / 1e6:.1f} M parameters, "
            f"{self.trainable / 1e6:.1f} M trainable",
            f"At most {self.steps} steps, in about {self.memory_gb} GB of memory",
            *(
                f"{split}: recordings {size.recordings}, speakers {size.speakers}, "
                f"hours {size.hours:.2f}"
                for split, size in self.splits.items()
            ),
            f"Rejected rows: {len(self.rejected)}",
            *(f"  {line}" for line in self.rejected),
        ]


def estimate_memory_gb(
    parameters: int, trainable: int, layer_widths: int, batch_s: float, held_bytes: int = 0
) -> float:
    """Weights; for each trainable one a gradient, two moments and the best copy; activations."""
    floats = parameters + 4 * trainable + _ACTIVATIONS * layer_widths * batch_s / FRAME_S
    return round(_PROGRAM_GB + (4 * floats + held_bytes) / 1e9, 1)
