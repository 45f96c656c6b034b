"""Arrays on disk, so that a corpus need not fit in memory and runs share their work.

They are stored as safetensors. `np.load` parses its header with `ast`, which on some releases of
Python 3.11 and 3.12 raises SystemError when two threads are inside it at once.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from keenear.core.files import write_whole

_VERSION = 1  # Of how pieces and pitch are computed.


def digest(*parts: object) -> str:
    return hashlib.sha256(repr((_VERSION, *parts)).encode()).hexdigest()[:32]


def file_stamp(path: Path) -> tuple[str, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def source_stamp(source: str) -> object:
    """Stands for a hub model by its name, and for a folder by the files in it."""
    if not Path(source).is_dir():
        return source
    return [file_stamp(path) for path in sorted(Path(source).iterdir()) if path.is_file()]


@dataclass(frozen=True)
class ArrayCache:
    """Any of its files may be deleted at any time: what is missing is computed again."""

    folder: Path
    writes: bool = True

    def has(self, kind: str, key: str) -> bool:
        return self._path(kind, key).exists()

    def get(self, kind: str, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        try:
            array: np.ndarray = load(self._path(kind, key).read_bytes())["array"]
        except (FileNotFoundError, SafetensorError):
            array = compute()
            self.put(kind, key, array)
        return array

    def put(self, kind: str, key: str, array: np.ndarray) -> None:
        if self.writes:
            path = self._path(kind, key)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, save({"array": np.ascontiguousarray(array)}))

    def _path(self, kind: str, key: str) -> Path:
        return self.folder / kind / key[:2] / f"{key}.safetensors"
