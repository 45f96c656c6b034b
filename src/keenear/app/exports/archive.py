"""A zip file as a stream, so that an export of any size needs no memory and leaves no copy."""

import io
import zipfile
from collections.abc import Iterable, Iterator

Entry = tuple[str, bytes]


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        chunks, self.chunks = self.chunks, []
        return b"".join(chunks)


def zipped(entries: Iterable[Entry]) -> Iterator[bytes]:
    """The files carry no date, which could tell whose they are."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, data in entries:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
            yield pipe.drain()
    yield pipe.drain()
