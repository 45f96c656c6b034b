"""Writes that a crash or a full disk cannot leave half done."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` only once it is whole and on disk."""
    draft = path.with_name(f".draft-{os.getpid()}-{threading.get_native_id()}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def remove_drafts(path: Path) -> None:
    """Delete what killed writers of `path` left behind. For a file that has a single writer."""
    for draft in path.parent.glob(f".draft-*-{path.name}"):
        draft.unlink()
