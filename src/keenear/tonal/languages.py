"""Language codes, names and families, and the language and corpus of a manifest's row."""

import re
from dataclasses import dataclass

from keenear.core.manifest import Row

UNKNOWN = "und"  # ISO 639's code for "undetermined".
_GENERIC_NAMES = {"manifest", "metadata", "train", "dev", "test", "transfer"}


@dataclass(frozen=True)
class Language:
    code: str  # ISO 639-3.
    family: str
    names: tuple[str, ...]  # Other ways to write it, the two-letter code among them.


LANGUAGES = (
    Language("zul", "Nguni", ("zu", "zulu", "isizulu")),
    Language("xho", "Nguni", ("xh", "xhosa", "isixhosa")),
    Language("ssw", "Nguni", ("ss", "swati", "siswati")),
    Language("nbl", "Nguni", ("nr", "ndebele", "isindebele")),
    Language("sot", "Sotho-Tswana", ("st", "sotho", "sesotho")),
    Language("tsn", "Sotho-Tswana", ("tn", "tswana", "setswana")),
    Language("nso", "Sotho-Tswana", ("pedi", "sepedi")),
    Language("ven", "Venda", ("ve", "venda", "tshivenda", "tshivenḓa")),
    Language("tso", "Tswa-Ronga", ("ts", "tsonga", "xitsonga")),
    Language("sna", "Shona", ("sn", "shona", "chishona")),
    Language("kin", "Great Lakes", ("rw", "kinyarwanda")),
    Language("lug", "Great Lakes", ("lg", "ganda", "luganda")),
    Language("mdw", "Mboshi", ("mboshi", "mbochi", "mbosi")),
)
_BY_NAME = {name: entry for entry in LANGUAGES for name in (entry.code, *entry.names)}


def known_language(name: str) -> Language | None:
    """The language that a code, a name or a locale such as `zu_ZA` stands for."""
    return _BY_NAME.get(re.split(r"[-_]", name.strip().lower())[0])


def language_code(name: str | None) -> str:
    """One spelling for each language. One that is not in the table keeps the user's."""
    known = known_language(name or "")
    return known.code if known else (name or "").strip().lower() or UNKNOWN


def family_of(code: str) -> str:
    """A language that is not in the table is a family of its own."""
    known = known_language(code)
    return known.family if known else code


def corpus_of(row: Row) -> str:
    """The `corpus` column; else the manifest's name, or its folder's if that says nothing."""
    manifest = row.manifest.absolute()
    generic = manifest.stem.lower() in _GENERIC_NAMES
    return row.extra.get("corpus") or (manifest.parent.name if generic else manifest.stem)
