"""The whole data folder in one zip file, and back. Both work while the app is running."""

import re
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from keenear.app.exports.archive import Entry, zipped
from keenear.app.folder import (
    DATABASE,
    RECORDINGS,
    STAGING_PREFIX,
    checked_version,
    erase_deleted,
    is_disk_full,
    open_database,
    write_private,
)
from keenear.core.errors import KeenearError

_RECORDING = re.compile(r"\d+/[0-9a-f]+\.wav")


@dataclass(frozen=True)
class Contents:
    """`missing` counts recordings that the database lists and the disk did not have."""

    children: int
    recordings: int
    missing: int

    def __str__(self) -> str:
        missing = f", recordings missing from the disk: {self.missing}" if self.missing else ""
        return f"children: {self.children}, recordings: {self.recordings}{missing}"


def back_up(folder: Path, file: Path) -> Contents:
    if not (folder / DATABASE).exists():
        raise KeenearError(f"{folder} holds no keenear data; name the right folder with --data.")
    if file.exists():
        raise KeenearError(f"{file} already exists; choose a new name for the backup.")
    with closing(open_database(folder)) as live, closing(sqlite3.connect(":memory:")) as snapshot:
        live.backup(snapshot)
        names, present = _files(snapshot), []

        def entries() -> Iterator[Entry]:
            yield DATABASE, snapshot.serialize()
            for name in names:
                with suppress(FileNotFoundError):  # Lost, or its child has just been deleted.
                    yield f"{RECORDINGS}/{name}", (folder / RECORDINGS / name).read_bytes()
                    present.append(name)

        write_private(file, zipped(entries()))
        return _contents(snapshot, present)


def restore(file: Path, folder: Path, *, replace: bool = False) -> Contents:
    """Nothing in `folder` changes until the whole backup has been unpacked and checked."""
    with closing(open_database(folder)) as live:
        in_use = live.execute("SELECT 1 FROM children UNION SELECT 1 FROM own_words").fetchone()
        if in_use and not replace:
            raise KeenearError(
                f"{folder} already holds data; add --replace to delete it for good, or restore "
                "into another folder with --data."
            )
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder / RECORDINGS) as staging:
            try:
                return _restore(file, Path(staging), live, folder / RECORDINGS)
            except (zipfile.BadZipFile, zlib.error, KeyError, sqlite3.DatabaseError) as error:
                if is_disk_full(error):
                    raise KeenearError(f"The disk that holds {folder} is full.") from error
                raise KeenearError(f"{file} is damaged or is not a keenear backup.") from error


def _restore(file: Path, staging: Path, live: sqlite3.Connection, recordings: Path) -> Contents:
    with zipfile.ZipFile(file) as archive:
        write_private(staging / DATABASE, [archive.read(DATABASE)])
        with closing(sqlite3.connect(staging / DATABASE)) as saved:
            checked_version(saved, str(file))
            packed = set(archive.namelist())
            present = [name for name in _files(saved) if f"{RECORDINGS}/{name}" in packed]
            for name in present:
                (staging / name).parent.mkdir(mode=0o700, exist_ok=True)
                write_private(staging / name, [archive.read(f"{RECORDINGS}/{name}")])
            # Names are random, so the old recordings stay whole until the database has changed.
            for name in present:
                (recordings / name).parent.mkdir(mode=0o700, exist_ok=True)
                (staging / name).replace(recordings / name)
            _continue_ids(live, saved)
            saved.backup(live)
            contents = _contents(saved, present)
    erase_deleted(live)
    _keep_only(recordings, set(present))
    return contents


def _continue_ids(live: sqlite3.Connection, saved: sqlite3.Connection) -> None:
    """A page left open on a replaced child must not come to act on a new one."""
    used = [tuple(row) for row in live.execute("SELECT seq, name FROM sqlite_sequence")]
    with saved:
        saved.executemany("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", used)


def _keep_only(recordings: Path, names: set[str]) -> None:
    for path in list(recordings.glob("*/*.wav")):
        name = path.relative_to(recordings).as_posix()
        if _RECORDING.fullmatch(name) and name not in names:
            path.unlink()


def _files(database: sqlite3.Connection) -> list[str]:
    names = [name for (name,) in database.execute("SELECT file FROM takes WHERE file NOT NULL")]
    if not all(map(_RECORDING.fullmatch, names)):
        raise KeenearError("The database is damaged: it names a recording outside its folder.")
    return names


def _contents(database: sqlite3.Connection, present: list[str]) -> Contents:
    (children,) = database.execute("SELECT count(*) FROM children").fetchone()
    return Contents(children, len(present), len(_files(database)) - len(present))
