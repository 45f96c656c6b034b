"""Fixed texts in one language, read from a TOML file that a therapist can review."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from keenear.core.errors import KeenearError

LANGUAGES = ("pl", "en")
DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Phrases:
    """Texts by dotted key. Calling fills one in, and a `count` picks its plural form."""

    texts: dict[str, str]

    def __call__(self, key: str, /, **values: object) -> str:
        if key not in self.texts and isinstance(count := values.get("count"), int):
            few = count % 10 in (2, 3, 4) and count % 100 not in (12, 13, 14)
            form = "one" if count == 1 else "few" if few and f"{key}.few" in self.texts else "other"
            key = f"{key}.{form}"
        return self.texts[key].format(**values)


@cache
def load_phrases(lang: str, stem: Path = DATA / "templates") -> Phrases:
    """Read `stem`.`lang`.toml; by default, the assistant's templates."""
    if lang not in LANGUAGES:
        raise KeenearError(f"There is no language {lang!r}; choose {' or '.join(LANGUAGES)}.")
    table = tomllib.loads(stem.with_suffix(f".{lang}.toml").read_text(encoding="utf-8"))
    return Phrases(dict(_flatten(table)))


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
