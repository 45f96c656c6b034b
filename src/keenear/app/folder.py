"""The data folder: a database, and the recordings beside it, for the owner's eyes alone."""

import errno
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from keenear.app.refusal import DATA
from keenear.core.errors import KeenearError

SCHEMA_VERSION = 1
DATABASE = "keenear.sqlite3"
RECORDINGS = "recordings"
STAGING_PREFIX = "restoring-"
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def data_folder(chosen: Path | None) -> Path:
    return chosen or platformdirs.user_data_path("keenear", appauthor=False)


def is_disk_full(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL


def open_database(folder: Path) -> sqlite3.Connection:
    """Open the folder's database, making both if need be."""
    path = folder / DATABASE
    for private in (folder, folder / RECORDINGS):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path.exists() and path.stat().st_size) and any((folder / RECORDINGS).glob("*/*.wav")):
        raise _damaged(path, "it is missing or empty, and there are recordings beside it")
    # SQLite gives its side files the mode of the database.
    path.touch(mode=0o600)
    database = sqlite3.connect(path, check_same_thread=False)
    try:
        version = checked_version(database, str(path))
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        )
        if version == 0:
            schema = (DATA / "schema.sql").read_text(encoding="utf-8")
            database.executescript(f"BEGIN; {schema} PRAGMA user_version={SCHEMA_VERSION}; COMMIT")
    except sqlite3.DatabaseError as error:
        database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise KeenearError(
                f"{path} cannot be opened ({error}); check that its disk has free space and that "
                "no other program holds it."
            ) from error
        raise _damaged(path, str(error)) from error
    database.row_factory = sqlite3.Row
    return database


def checked_version(database: sqlite3.Connection, name: str) -> int:
    """The schema's version. Writing to a damaged file, or backing it up, would hide the loss."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        database.close()
        raise KeenearError(f"{name} was written by a newer keenear; upgrade keenear to use it.")
    if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("some of its pages are unreadable")
    return version


def _damaged(path: Path, reason: str) -> KeenearError:
    return KeenearError(
        f"{path} is damaged ({reason}); keep this folder, and restore a backup into another with "
        "keenear restore FILE --data DIR."
    )


def erase_deleted(database: sqlite3.Connection) -> None:
    """Rewrite the file and empty the log, where deleted rows would otherwise linger."""
    database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")


def write_private(path: Path, chunks: Iterable[bytes]) -> None:
    """Write a new file for its owner alone, through to the disk, or leave none."""
    file = os.fdopen(os.open(path, _NEW_FILE, 0o600), "wb")
    try:
        with file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()
        raise
