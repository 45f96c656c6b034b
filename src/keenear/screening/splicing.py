"""Segmented recordings, and new words joined from their phones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.screening.labels import Label
from keenear.screening.phones import AFFRICATE, SIBILANTS
from keenear.screening.segmenter import Ints

_CROSSFADE = MODEL_RATE_HZ * 8 // 1000
_FADE_IN = np.sin(np.linspace(0, np.pi / 2, _CROSSFADE, dtype=np.float32))
_DONOR_SAMPLES = range(MODEL_RATE_HZ * 50 // 1000, MODEL_RATE_HZ * 350 // 1000)
_BLENDING = {"t", "d", *SIBILANTS}


@dataclass(frozen=True, eq=False)
class Utterance:
    """A labelled clip from `find_speech`, with the bounds of its phones once segmented."""

    samples: Floats
    label: Label
    speaker: str
    child: bool = False
    bounds: Ints | None = None

    @property
    def duration_s(self) -> float:
        return len(self.samples) / MODEL_RATE_HZ

    def piece(self, index: int) -> "Piece":
        assert self.bounds is not None
        return Piece(self, *self.bounds[index].tolist())

    def stands_apart(self, index: int) -> bool:
        """Whether a phone can be cut out: next to a sibilant or after t or d, it has no edge."""
        said = self.label.said
        before = said[index - 1].phone if index else None
        after = said[index + 1].phone if index + 1 < len(said) else None
        return before not in _BLENDING and after not in SIBILANTS


@dataclass(frozen=True, slots=True)
class Piece:
    source: Utterance
    start: int
    end: int

    def __len__(self) -> int:
        return self.end - self.start


def collect_donors(utterances: Iterable[Utterance]) -> dict[str, dict[str, list[Piece]]]:
    """By speaker and phone, the sibilants, t and d that can be moved into another word."""
    donors: dict[str, dict[str, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for utterance in utterances:
        for index, slot in enumerate(utterance.label.said):
            if slot.phone not in _BLENDING or slot.also or not utterance.stands_apart(index):
                continue
            piece = utterance.piece(index)
            # After a pause the closure of a stop or affricate is lost in the silence.
            follows_sound = index > 0 and utterance.piece(index - 1).end == piece.start
            if len(piece) in _DONOR_SAMPLES and (follows_sound or slot.phone in AFFRICATE):
                donors[utterance.speaker][slot.phone].append(piece)
    return {speaker: dict(phones) for speaker, phones in donors.items()}


def join(pieces: Sequence[Piece], gains: Sequence[float] | None = None) -> Floats:
    """The pieces end to end, with a crossfade wherever one does not continue the last."""
    joined = np.zeros(sum(map(len, pieces)), dtype=np.float32)
    position = 0
    last: tuple[Piece, float] | None = None
    for piece, gain in zip(pieces, gains or [1.0] * len(pieces), strict=True):
        here = joined[position : position + len(piece)]
        samples = piece.source.samples[piece.start : piece.end]
        here[: len(samples)] = samples * gain
        if last and (last[0].source, last[0].end) != (piece.source, piece.start):
            tail = last[0].source.samples[last[0].end :][: min(_CROSSFADE, len(here))] * last[1]
            fade = len(tail)
            here[:fade] = here[:fade] * _FADE_IN[:fade] + tail * _FADE_IN[::-1][:fade]
        position += len(piece)
        last = piece, gain
    return joined
