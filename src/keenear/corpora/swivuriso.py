"""Swivuriso: Parquet shards named `<split>-*`, with the audio inside, in a folder a language."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from keenear.corpora.entries import Dropped, Entry, language_of_folders

EXPECTED = "Parquet shards such as train-00000.parquet"
_SPLITS = {"dev_test": "test"}
_ROWS_AT_ONCE = 4  # A row holds about 3 MB of audio.
_BUFFER_BYTES = 1 << 20  # Without a buffer, a whole row group is read at once.


def read(source: Path) -> Iterator[Entry | Dropped]:
    import pyarrow

    for path in sorted(source.rglob("*.parquet")):
        try:
            yield from _entries(path, source)
        except (pyarrow.ArrowException, OSError) as error:
            yield Dropped(str(path), f"the rest of the shard cannot be read ({error})")


def _entries(path: Path, source: Path) -> Iterator[Entry | Dropped]:
    from pyarrow.parquet import ParquetFile

    split = path.stem.partition("-")[0].lower()
    inner = path.relative_to(source)
    language = language_of_folders([source.resolve().name, *inner.parent.parts])
    # Shards of different languages have the same names.
    folder = f"{language or 'shard'}-{path.stem}-{zlib.crc32(inner.as_posix().encode()):08x}"
    with ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as shard:
        if lacking := sorted({"audio", "transcript"} - set(shard.schema_arrow.names)):
            yield Dropped(str(path), f"the shard has no column {lacking[0]}")
            return
        batches = shard.iter_batches(_ROWS_AT_ONCE, use_threads=False)
        for number, row in enumerate((row for some in batches for row in some.to_pylist()), 1):
            where = f"{path}, row {number} ({row.get('audio_id')})"
            audio = row["audio"].get("bytes") if isinstance(row["audio"], dict) else None
            if not audio:
                yield Dropped(where, "the row holds no audio")
                continue
            yield Entry(
                where=where,
                audio=audio,
                text=row["transcript"] or "",
                speaker=str(row.get("recorder_uuid") or ""),
                language=language,
                split=_SPLITS.get(split, split),
                domain=str(row.get("domain") or ""),
                name=f"{folder}/{number:06}",
            )
