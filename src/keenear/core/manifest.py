"""The manifest: a table with one recording a row."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from keenear.core.audio import Audio, read_audio
from keenear.core.errors import KeenearError
from keenear.core.tables import MAX_TABLE_BYTES, TableRow, composed, read_table

_SPLITS = {"val": "dev", "valid": "dev", "validation": "dev", "training": "train"}
_MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a"}


@dataclass(frozen=True, slots=True)
class Row:
    """One recording. Empty cells are None; `extra` keeps every other column."""

    manifest: Path
    line: int
    path: str
    text: str
    speaker: str | None = None
    phones: str | None = None
    spoken: str | None = None
    age_months: int | None = None
    language: str | None = None
    split: str | None = None
    channel: int | None = None
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def where(self) -> str:
        return f"{self.manifest}, line {self.line}"

    @property
    def file(self) -> Path:
        """The recording, found from the manifest's folder. Windows separators work anywhere."""
        return self.manifest.parent / self.path.replace("\\", "/")

    def audio(self, max_s: float) -> Audio:
        if not self.path:
            raise KeenearError(f"{self.where}: the path is empty.")
        return read_audio(self.file, max_s=max_s, channel=self.channel)


def read_manifest(
    path: str | PathLike[str], *, needs_text: bool = True, task: str = "screening"
) -> list[Row]:
    """Read a TSV, CSV or xlsx manifest. No audio is opened. Tonal text must be Unicode."""
    manifest = Path(path)
    try:
        if manifest.stat().st_size > MAX_TABLE_BYTES:
            raise KeenearError(f"{path} is over the limit of {MAX_TABLE_BYTES // 10**6} MB.")
        data = manifest.read_bytes()
    except OSError as error:
        raise KeenearError(f"{path} cannot be read: {error.strerror}.") from error
    table = read_table(
        data,
        str(path),
        lambda header: "path" in header and (not needs_text or "text" in header),
        "the columns path and text" if needs_text else "the column path",
        polish=task == "screening",
    )
    rows = [_row(manifest, row) for row in table]
    if not rows:
        raise KeenearError(f"{path} lists no recordings.")
    return rows


def read_manifests(
    paths: Iterable[str | PathLike[str]], task: str = "screening", *, needs_text: bool = True
) -> list[Row]:
    return [row for path in paths for row in read_manifest(path, needs_text=needs_text, task=task)]


def _row(manifest: Path, row: TableRow) -> Row:
    cells = {name.replace(" ", "_").replace("-", "_"): cell for name, cell in row.cells.items()}

    def text(column: str) -> str | None:
        return composed(cells.pop(column, "")) or None

    def whole_number(column: str) -> int | None:
        cell = cells.pop(column, "")
        if cell.lower() in _MISSING:
            return None
        whole, _, fraction = cell.replace(",", ".").partition(".")
        if not (whole.isdecimal() and len(whole) <= 4 and (fraction + "0").isdecimal()):
            raise KeenearError(
                f"{manifest}, line {row.line}: {column} is {cell!r}; write a plain number."
            )
        return int(whole)

    split = (text("split") or "").lower()
    return Row(
        manifest=manifest,
        line=row.line,
        path=cells.pop("path"),
        text=text("text") or "",
        speaker=text("speaker"),
        phones=text("phones"),
        spoken=text("spoken"),
        age_months=whole_number("age_months"),
        language=(text("language") or "").lower() or None,
        split=_SPLITS.get(split, split) or None,
        channel=whole_number("channel"),
        extra=cells,
    )
