"""Recordings of any length to timed words."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from keenear.core.audio import Floats
from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.tonal.languages import UNKNOWN, language_code
from keenear.tonal.model_settings import ModelSettings
from keenear.tonal.pieces import Piece, cut_pieces
from keenear.tonal.words import Hearing, Word


class Recogniser(Protocol):
    @property
    def settings(self) -> ModelSettings: ...

    def hear(self, pieces: Iterable[tuple[Floats, str]]) -> Iterator[Hearing]:
        """One hearing for each piece's samples and language, in order. It may read ahead."""


@dataclass(frozen=True)
class Request:
    path: Path
    language: str | None = None
    channel: int | None = None

    @classmethod
    def of(cls, row: Row) -> "Request":
        return cls(row.file, row.language, row.channel)


@dataclass(frozen=True)
class Transcript:
    path: Path
    language: str
    duration_s: float
    words: tuple[Word, ...]
    loops: int = 0  # Pieces in which a decoder repeated itself until it was stopped.
    error: str | None = None  # Why the file could not be read to its end; `words` go that far.

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    def to_dict(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "text": self.text,
            "language": self.language,
            "duration_s": round(self.duration_s, 2),
            "words": [
                {"text": w.text, "start_s": round(w.start_s, 2), "end_s": round(w.end_s, 2)}
                for w in self.words
            ],
            "loops": self.loops,
            "error": self.error,
        }


@dataclass(frozen=True)
class _End:
    """Follows the last piece of a file."""

    path: Path
    language: str
    duration_s: float
    error: str | None


class Transcriber:
    def __init__(self, recogniser: Recogniser) -> None:
        self.recogniser = recogniser

    def advice(self, language: str | None) -> str | None:
        """What a user should know before trusting this model with a language, if anything."""
        settings, code = self.recogniser.settings, language_code(language)
        known = ", ".join(settings.languages)
        if code == UNKNOWN:
            if len(settings.languages) > 1 and settings.ngrams:
                return f"Name the language ({known}) to use its n-gram model."
        elif code not in settings.languages and set(settings.languages) - {UNKNOWN}:
            return f"This model was trained on {known}, not on {code}."
        return None

    def transcribe(self, path: str | PathLike[str], language: str | None = None) -> Transcript:
        """One file. Unlike `transcribe_all`, this raises if it cannot be read."""
        [transcript] = self.transcribe_all([Request(Path(path), language)])
        if transcript.error:
            raise KeenearError(transcript.error)
        return transcript

    def transcribe_all(
        self, requests: Iterable[Request], reached: Callable[[float], object] = lambda _: None
    ) -> Iterator[Transcript]:
        """A transcript for each request, in order. `reached` is told the seconds done of a file.

        The pieces of all files form one stream, so that short files keep every core busy too.
        """
        pending: deque[Piece | _End] = deque()
        words: list[Word] = []
        loops = 0
        for hearing in chain(self.recogniser.hear(self._pieces(requests, pending)), [None]):
            while pending and isinstance(end := pending[0], _End):
                pending.popleft()
                yield Transcript(
                    end.path, end.language, end.duration_s, tuple(words), loops, end.error
                )
                words, loops = [], 0
            if hearing and isinstance(piece := pending.popleft(), Piece):
                words += [_placed(word, piece) for word in hearing.words]
                loops += hearing.looped
                reached(piece.end_s)

    def _pieces(
        self, requests: Iterable[Request], pending: deque[Piece | _End]
    ) -> Iterator[tuple[Floats, str]]:
        settings = self.recogniser.settings
        for request in requests:
            language = language_code(request.language)
            if len(settings.languages) == 1 and UNKNOWN in (language, *settings.languages):
                [language] = settings.languages
            duration_s, error = 0.0, None
            try:
                for piece in cut_pieces(request.path, settings.piece_s, request.channel):
                    duration_s = piece.end_s
                    if len(piece.samples):
                        pending.append(piece)
                        yield piece.samples, language
            except KeenearError as failure:
                error = str(failure)
            pending.append(_End(request.path, language, duration_s, error))


def _placed(word: Word, piece: Piece) -> Word:
    start_s, end_s = (
        min(max(piece.offset_s + time_s, piece.start_s), piece.end_s)
        for time_s in (word.start_s, word.end_s)
    )
    return Word(word.text, start_s, end_s)
