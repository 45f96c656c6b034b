"""Names as people type them: tidied, compared and put in Polish order."""

import unicodedata

from keenear.app.refusal import RefusalError
from keenear.core.tables import composed

MAX_NAME_CHARACTERS = 120
_AFTER_PLAIN = str.maketrans(
    {"ą": "a~", "ć": "c~", "ę": "e~", "ł": "l~", "ń": "n~", "ó": "o~", "ś": "s~"}
    | {"ź": "z~", "ż": "z~~"}
)


def tidy(text: str) -> str:
    """One line with single spaces, and no control characters, which xlsx cannot hold."""
    visible = (c for c in composed(text) if c.isprintable() or c.isspace())
    name = " ".join("".join(visible).split())
    if len(name) > MAX_NAME_CHARACTERS:
        raise RefusalError("name_too_long", start=name[:20], limit=MAX_NAME_CHARACTERS)
    return name


def sort_key(name: str) -> str:
    return name.casefold().translate(_AFTER_PLAIN)


def folded(text: str) -> str:
    """Lower case without accents, so that "Imię" and "IMIE" are the same."""
    letters = unicodedata.normalize("NFD", text.casefold().replace("ł", "l"))
    return "".join(c for c in letters if not unicodedata.combining(c))
