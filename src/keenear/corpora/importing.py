"""Check a corpus row by row, and write its manifest with a report of all that was dropped."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Literal

from keenear.core.audio import MODEL_RATE_HZ, Audio, read_audio
from keenear.core.errors import KeenearError
from keenear.core.files import replacing, write_whole
from keenear.core.tables import write_tsv
from keenear.core.workers import map_in_threads
from keenear.corpora import folder, nchlt, split_tables, swivuriso
from keenear.corpora.entries import COLUMNS, Dropped, Entry
from keenear.corpora.marks import clean_marks, has_missing_words
from keenear.tonal.languages import UNKNOWN, language_code
from keenear.tonal.pieces import measure_s
from keenear.tonal.text import normalise

Kind = Literal["nchlt", "swivuriso", "common-voice", "fleurs", "folder"]
MAX_EMBEDDED_S = 1800  # Audio inside a shard is decoded whole.
_READERS: dict[str, tuple[Callable[[Path], Iterator[Entry | Dropped]], str]] = {
    "nchlt": (nchlt.read, nchlt.EXPECTED),
    "swivuriso": (swivuriso.read, swivuriso.EXPECTED),
    "common-voice": (split_tables.read_common_voice, split_tables.EXPECTED),
    "fleurs": (split_tables.read_fleurs, split_tables.EXPECTED),
    "folder": (folder.read, folder.EXPECTED),
}


@dataclass
class Summary:
    """Counts and seconds are by language and split."""

    recordings: Counter[tuple[str, str]] = field(default_factory=Counter)
    seconds: dict[tuple[str, str], float] = field(default_factory=dict)
    with_digits: int = 0
    dropped: list[Dropped] = field(default_factory=list)


@dataclass(frozen=True)
class _Kept:
    entry: Entry
    path: Path
    text: str
    duration_s: float


def dropped_file(manifest: Path) -> Path:
    return manifest.with_name(f"{manifest.stem}.dropped.txt")


def import_corpus(
    kind: Kind,
    source: Path,
    manifest: Path,
    *,
    language: str | None = None,
    keep_incomplete: bool = False,
    advance: Callable[[], object] = lambda: None,
) -> Summary:
    """Write `manifest`. Audio stays where it is, unless it is inside the corpus's tables."""
    if not source.is_dir():
        raise KeenearError(f"{source} is not a folder; unpack the corpus and give its folder.")
    # Even an earlier import may hold someone's corrections.
    if manifest.exists() and manifest.stat().st_size:
        raise KeenearError(f"{manifest} exists already; delete it or choose another --out.")
    read, expected = _READERS[kind]
    entries = read(source)
    if (first := next(entries, None)) is None:
        raise KeenearError(f"{source} does not look like a {kind} corpus: it has no {expected}.")
    manifest.parent.mkdir(parents=True, exist_ok=True)
    audio_folder = manifest.with_name(f"{manifest.stem}-audio")
    corpus = source.resolve().name if kind == "folder" else kind
    summary = Summary()

    def check(entry: Entry | Dropped) -> _Kept | Dropped:
        try:
            return (
                _kept(entry, audio_folder, keep_incomplete) if isinstance(entry, Entry) else entry
            )
        except KeenearError as error:
            return Dropped(entry.where, str(error))

    def rows() -> Iterator[tuple[str, ...]]:
        for result in map_in_threads(check, chain([first], entries)):
            advance()
            if isinstance(result, Dropped):
                summary.dropped.append(result)
                continue
            entry = result.entry
            group = language_code(language or entry.language), entry.split.lower()
            summary.recordings[group] += 1
            summary.seconds[group] = summary.seconds.get(group, 0) + result.duration_s
            summary.with_digits += any(letter.isdigit() for letter in result.text)
            path = Path(os.path.relpath(result.path.resolve(), manifest.parent.resolve()))
            yield (
                _as_text(path.as_posix(), "./"),
                result.text,
                *map(_as_text, (entry.speaker, group[0] * (group[0] != UNKNOWN), group[1], corpus)),
                f"{result.duration_s:.2f}",
                *map(_as_text, (entry.gender, entry.age, entry.domain)),
            )

    with replacing(manifest) as draft:
        write_tsv(draft, COLUMNS, rows())
        report = "".join(f"{row.where}: {row.reason}\n" for row in summary.dropped)
        dropped_file(manifest).write_text(report, "utf-8", "backslashreplace")
        if not summary.recordings:
            raise KeenearError(
                f"No row of {source} is usable; {dropped_file(manifest)} says why. "
                f"The first is {report.splitlines()[0]}"
            )
    return summary


def _kept(entry: Entry, audio_folder: Path, keep_incomplete: bool) -> _Kept:
    text = clean_marks(entry.text)
    if not normalise(text):
        raise KeenearError("the transcript has no words")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise KeenearError("the transcript has bytes that are not UTF-8; save its file as UTF-8")
    if has_missing_words(entry.text) and not keep_incomplete:
        raise KeenearError("the transcript has [?] for missing words (see --keep-incomplete)")
    if isinstance(entry.audio, Path):
        if not entry.audio.as_posix().isprintable():
            raise KeenearError("a table cannot hold this file's name; rename it")
        if not (duration_s := measure_s(entry.audio)):
            raise KeenearError(f"{entry.audio} holds no sound")
        return _Kept(entry, entry.audio, text, duration_s)
    # At the networks' own rate, which takes a third of the space.
    audio = Audio(read_audio(entry.audio, max_s=MAX_EMBEDDED_S).at_rate(), MODEL_RATE_HZ)
    path = audio_folder / f"{entry.name}.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, audio.to_wav())
    return _Kept(entry, path, text, audio.duration_s)


def _as_text(cell: str, guard: str = "'") -> str:
    """A cell on one line that no spreadsheet takes for a formula."""
    cell = cell if cell.isprintable() else " ".join(cell.split())
    return guard + cell if cell.startswith(("=", "+", "-", "@")) else cell
