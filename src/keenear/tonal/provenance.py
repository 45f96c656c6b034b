"""What a model met in training, so that each score can say what it shares with that."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from keenear.core.files import replacing
from keenear.core.manifest import Row
from keenear.core.model_folder import damaged
from keenear.tonal.languages import corpus_of, language_code
from keenear.tonal.text import normalise

SEEN_FILE = "seen.safetensors"


@dataclass(frozen=True, slots=True)
class Outcome:
    """One recording's reference and transcript, both normalised, and what was new about it."""

    where: str
    corpus: str
    split: str
    language: str
    speaker: str | None
    reference: str
    heard: str
    loops: int = 0
    seen_speaker: bool = False
    seen_text: bool = False
    zero_shot: bool = False  # The model was not trained on this language.
    transfer: bool = False  # From a corpus that it was not trained on, or marked `transfer`.


@dataclass(frozen=True)
class Provenance:
    """Hashes, so that a model folder can be shared without its texts and speakers' names."""

    hashes: frozenset[int]

    @classmethod
    def of(cls, train: Iterable[Row], dev: Iterable[Row]) -> "Provenance":
        hashes = {_recording("dev", row) for row in dev}
        for row in train:
            hashes |= {_recording("train", row), *_traits(row).values()}
        return cls(frozenset(hashes))

    @classmethod
    def read(cls, folder: Path) -> "Provenance":
        try:
            return cls(frozenset(load_file(folder / SEEN_FILE)["hashes"].tolist()))
        except (OSError, SafetensorError, KeyError) as error:
            raise damaged(folder / SEEN_FILE) from error

    def save(self, folder: Path) -> None:
        with replacing(folder / SEEN_FILE) as draft:
            save_file({"hashes": np.array(sorted(self.hashes), np.uint64)}, draft)
            draft.chmod(0o644)

    def split_of(self, row: Row) -> str:
        """The part that a recording really played, whatever this manifest calls it."""
        played = (split for split in ("train", "dev") if _recording(split, row) in self.hashes)
        return next(played, row.split or "test")

    def outcome(self, row: Row, heard: str, loops: int, strip_tone_marks: bool) -> Outcome:
        seen = {trait: value in self.hashes for trait, value in _traits(row).items()}
        return Outcome(
            where=row.where,
            corpus=corpus_of(row),
            split=self.split_of(row),
            language=language_code(row.language),
            speaker=row.speaker,
            reference=normalise(row.text, strip_tone_marks),
            heard=normalise(heard, strip_tone_marks),
            loops=loops,
            seen_speaker=bool(row.speaker) and seen["speaker"],
            seen_text=seen["text"],
            zero_shot=not seen["language"] and bool(row.language or not self.hashes),
            transfer=row.split == "transfer" or not seen["corpus"],
        )


def _traits(row: Row) -> dict[str, int]:
    traits = {
        "speaker": (row.speaker or "").casefold(),
        "text": normalise(row.text, strip_tone_marks=True),
        "language": language_code(row.language),
        "corpus": corpus_of(row),
    }
    return {trait: _hash(trait, value) for trait, value in traits.items()}


def _recording(split: str, row: Row) -> int:
    """By its file's folder and name and its text, which moving a corpus does not change."""
    return _hash(split, *row.file.absolute().parts[-2:], str(row.channel), normalise(row.text))


def _hash(*parts: str) -> int:
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(), digest_size=8).digest())
