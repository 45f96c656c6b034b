"""What every corpus reader yields, and the columns that it fills."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from keenear.tonal.languages import known_language

COLUMNS = (
    *("path", "text", "speaker", "language", "split", "corpus", "duration_s"),
    *("gender", "age", "domain"),
)


@dataclass(frozen=True)
class Entry:
    """A recording with its publisher's transcript. Unknown details are empty."""

    where: str  # Its place in the corpus, for the report of dropped rows.
    audio: Path | bytes
    text: str
    speaker: str = ""
    language: str = ""
    split: str = ""
    gender: str = ""
    age: str = ""
    domain: str = ""
    name: str = ""  # For audio that is bytes: a file name that no other entry has.


@dataclass(frozen=True)
class Dropped:
    where: str
    reason: str


def is_import(path: Path) -> bool:
    """Whether a file is a manifest that an import wrote."""
    header = "\t".join(COLUMNS).encode()
    with path.open("rb") as file:
        return file.read(len(header)) == header


def language_of_folders(folders: Iterable[str]) -> str:
    """The innermost folder that is named after a known language."""
    found = [language for name in folders if (language := known_language(name))]
    return found[-1].code if found else ""
