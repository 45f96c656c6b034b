"""Common Voice and FLEURS: `train.tsv`, `dev.tsv` and `test.tsv` in a folder for each language."""

from collections.abc import Iterator
from pathlib import Path

from keenear.corpora.entries import Dropped, Entry

EXPECTED = "train.tsv, dev.tsv or test.tsv"
_SPLITS = ("train", "dev", "test")
_FLEURS_COLUMNS = ("id", "file", "raw", "normalised", "characters", "samples", "gender")


def read_common_voice(source: Path) -> Iterator[Entry | Dropped]:
    for table in _tables(source):
        for where, cells in _rows(table, None):
            if not {"path", "sentence"} <= set(cells):
                yield Dropped(where, "the row has no path or no sentence")
                continue
            yield Entry(
                where=where,
                audio=table.parent / "clips" / cells["path"],
                text=cells["sentence"],
                speaker=cells.get("client_id", ""),
                language=cells.get("locale") or table.resolve().parent.name,
                split=table.stem,
                gender=cells.get("gender", ""),
                age=cells.get("age", ""),
            )


def read_fleurs(source: Path) -> Iterator[Entry | Dropped]:
    """FLEURS names no speakers."""
    for table in _tables(source):
        for where, cells in _rows(table, _FLEURS_COLUMNS):
            if "raw" not in cells:
                yield Dropped(where, "the row has no transcript")
                continue
            yield Entry(
                where=where,
                audio=table.parent / "audio" / table.stem / cells["file"],
                text=cells["raw"],
                language=table.resolve().parent.name,
                split=table.stem,
                gender=cells.get("gender", "").lower(),
            )


def _tables(source: Path) -> list[Path]:
    """In the folder itself, or one or two levels down, without a walk through all the clips."""
    patterns = [f"{depth}{split}.tsv" for depth in ("", "*/", "*/*/") for split in _SPLITS]
    return [path for pattern in patterns for path in sorted(source.glob(pattern))]


def _rows(table: Path, columns: tuple[str, ...] | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Quotes are literal in both corpora, so a line is a row and a tab ends a cell."""
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            cells = line.rstrip("\n").split("\t")
            if not line.strip():
                continue
            if columns is None:
                columns = tuple(cell.strip().lower() for cell in cells)
            else:
                yield f"{table}, line {number}", dict(zip(columns, cells, strict=False))
