"""Light records of what is trained on, and the store that holds their sound and pitch."""

from dataclasses import dataclass, replace

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Floats, to_int16
from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.tonal.languages import language_code
from keenear.tonal.pieces import MAX_PIECE_S, cut_pieces, from_int16
from keenear.tonal.pitch import track_pitch
from keenear.tonal.text import normalise
from keenear.training.augment import change_recording, change_speed, change_tempo, draw_ratio
from keenear.training.tonal.cache import ArrayCache, digest, file_stamp
from keenear.training.tonal.settings import TonalRecipe

MAX_RECORDING_S = 600  # Forced alignment needs memory by the square of the length.
_MIN_RECORDING_S = 0.2


@dataclass(frozen=True, slots=True)
class Clip:
    """A piece of a recording, or an augmented copy of one."""

    row: Row
    key: str  # Stands for its samples in the cache.
    piece: int
    duration_s: float
    text: str  # Normalised. Empty in the pieces of a long recording until they are aligned.
    original: "Clip | None" = None

    @property
    def language(self) -> str:
        return language_code(self.row.language)


@dataclass(frozen=True, slots=True)
class Recording:
    row: Row
    text: str
    clips: tuple[Clip, ...]

    @property
    def language(self) -> str:
        return self.clips[0].language

    @property
    def duration_s(self) -> float:
        return sum(clip.duration_s for clip in self.clips)


class ClipStore:
    def __init__(self, recipe: TonalRecipe, cache: ArrayCache) -> None:
        self.cache = cache
        self._data, self._augment = recipe.data, recipe.augment

    def recording(self, row: Row) -> Recording:
        """Decode and cut a row's audio unless that was done before. Raises if it is of no use."""
        text = normalise(row.text, self._data.strip_tone_marks)
        if not text:
            raise KeenearError("the text is empty.")
        if not row.file.is_file():
            raise KeenearError(f"there is no file {row.file}.")
        key = digest(file_stamp(row.file), row.channel, self._data.piece_s)

        def cut() -> np.ndarray:
            pieces = self._cut(row)
            for index, samples in enumerate(pieces):
                self.cache.put("speech", f"{key}-{index}", samples)
            return np.array([len(samples) for samples in pieces])

        lengths = self.cache.get("pieces", key, cut).tolist()
        clips = (
            Clip(row, f"{key}-{index}", index, length / MODEL_RATE_HZ, text * (len(lengths) == 1))
            for index, length in enumerate(lengths)
        )
        return Recording(row, text, tuple(clips))

    def copies(self, clip: Clip) -> list[Clip]:
        """The clip's augmented copies, without any that has grown too long."""
        copies = []
        for number in range(self._data.augmented_copies):
            copy = replace(clip, key=digest(clip.key, self._augment, number), original=clip)
            copies.append(replace(copy, duration_s=len(self.samples(copy)) / MODEL_RATE_HZ))
        return [copy for copy in copies if copy.duration_s <= MAX_PIECE_S]

    def samples(self, clip: Clip) -> Floats:
        def make() -> np.ndarray:
            if clip.original is None:
                return self._cut(clip.row)[clip.piece]
            return to_int16(self._augmented(self.samples(clip.original), int(clip.key, 16)))

        return from_int16(self.cache.get("speech", clip.key, make))

    def pitch(self, clip: Clip) -> Floats:
        return self.cache.get("pitch", clip.key, lambda: track_pitch(self.samples(clip)))

    def _cut(self, row: Row) -> list[np.ndarray]:
        pieces, end_s = [], 0.0
        for piece in cut_pieces(row.file, self._data.piece_s, row.channel):
            if (end_s := piece.end_s) > MAX_RECORDING_S:
                raise KeenearError(f"{row.path} is longer than the limit of {MAX_RECORDING_S} s.")
            if len(piece.samples):
                pieces.append(to_int16(piece.samples))
        if end_s < _MIN_RECORDING_S:
            raise KeenearError(f"{row.path} lasts only {end_s:.2f} s.")
        if not pieces:
            raise KeenearError(f"{row.path} holds no speech.")
        return pieces

    def _augmented(self, samples: Floats, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        samples = change_speed(samples, draw_ratio(self._augment.speed, rng))
        stretched = len(samples) * draw_ratio(self._augment.stretch, rng)
        samples = change_tempo(samples, [0, len(samples)], [0, stretched])
        return change_recording(samples, self._augment, rng)
