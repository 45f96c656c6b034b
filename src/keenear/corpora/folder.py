"""A plain folder: recordings with a text file beside each, or with tables that list them."""

from collections.abc import Iterator
from pathlib import Path

from keenear.core.errors import KeenearError
from keenear.core.tables import read_table
from keenear.corpora.entries import Dropped, Entry, is_import, language_of_folders
from keenear.tonal.languages import known_language
from keenear.tonal.text import read_text

EXPECTED = "recordings"
_AUDIO = {
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".aac"),
    *(".aif", ".aiff", ".amr", ".3gp", ".wma", ".caf", ".sph", ".mkv", ".mov"),
}
_SIDECARS = (".txt", ".TXT", ".lab")
_TABLE_KINDS = {".csv", ".tsv", ".xlsx"}
_PATH_COLUMNS = ("path", "file_name", "filename", "file", "audio")
_TEXT_COLUMNS = ("text", "sentence", "transcript", "transcription")
_SPLITS = {"train", "dev", "validation", "test", "transfer"}
_NO_SPEAKERS = {"audio", "clips", "wav", "wavs", "data", *_SPLITS}


def read(source: Path) -> Iterator[Entry | Dropped]:
    found = sorted(path for path in source.rglob("[!.]*") if path.is_file())
    listed: set[Path] = set()
    for table in found:
        if table.suffix.lower() in _TABLE_KINDS and not is_import(table):
            try:
                yield from _listed(table, source, listed)
            except KeenearError as error:
                yield Dropped(str(table), str(error))
    for audio in found:
        if audio.suffix.lower() in _AUDIO and audio.resolve() not in listed:
            try:
                yield _entry(str(audio), audio, _text_beside(audio), source, {})
            except KeenearError as error:
                yield Dropped(str(audio), str(error))


def _text_beside(audio: Path) -> str:
    for kind in _SIDECARS:
        if (path := audio.with_suffix(kind)).is_file():
            return read_text(path)
    raise KeenearError("no table lists it, and no .txt file lies beside it")


def _listed(table: Path, source: Path, listed: set[Path]) -> Iterator[Entry | Dropped]:
    def is_header(header: list[str]) -> bool:
        return all(set(names) & set(header) for names in (_PATH_COLUMNS, _TEXT_COLUMNS))

    data, expected = table.read_bytes(), "the columns path and text"
    for row in read_table(data, str(table), is_header, expected, polish=False):
        name, text = (
            next(row.cells[column] for column in columns if column in row.cells)
            for columns in (_PATH_COLUMNS, _TEXT_COLUMNS)
        )
        audio = table.parent / name.replace("\\", "/")
        where = f"{table}, line {row.line}"
        if "\0" in name:
            yield Dropped(where, "the path is not a file's name")
        elif audio.resolve() in listed:
            yield Dropped(where, f"{name} was already listed")
        else:
            listed.add(audio.resolve())
            named = {"split": table.stem} if table.stem.lower() in _SPLITS else {}
            yield _entry(where, audio, text, source, named | row.cells)


def _entry(where: str, audio: Path, text: str, source: Path, cells: dict[str, str]) -> Entry:
    """What no cell gives is read from the folders: a split, a language, and any other a speaker."""
    folders = audio.parent.relative_to(source).parts if audio.is_relative_to(source) else ()
    others = [f for f in folders if f.lower() not in _NO_SPEAKERS and not known_language(f)]
    return Entry(
        where=where,
        audio=audio,
        text=text,
        speaker=cells.get("speaker") or "/".join(others),
        language=cells.get("language") or language_of_folders([source.resolve().name, *folders]),
        split=cells.get("split") or next((f for f in folders if f.lower() in _SPLITS), ""),
    )
