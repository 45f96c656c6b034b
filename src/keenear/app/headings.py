"""What the headings of a roster mean, and whose name each column holds."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from keenear.app.names import folded
from keenear.app.refusal import RefusalError

# Whole headings, folded, with a space for any punctuation.
_OF_CHILD = "( (dziecka|ucznia|wychowanka))?"
_HEADINGS = {
    "guardian": r"((imie i nazwisko|nazwisko i imie) )?"
    r"(rodzic|opiekun|parent|guardian)(a|e|s|owie)?( (opiekuna?|prawny|prawnego|guardian|name|1))*",
    "name": rf"(imi(e|ona)( i)? nazwisko|nazwisko( i)? imi(e|ona)( imiona)?){_OF_CHILD}"
    r"|dziecko|uczen|wychowanek|pseudonim|((child|pupil|student)( s)? |full ?)?name"
    r"|child|pupil|student|nickname",
    "first": rf"(pierwsze )?imi(e|ona)( imiona| pierwsze| 1)?{_OF_CHILD}|(first|given) ?name",
    "last": rf"nazwisko{_OF_CHILD}|(last|family|sur) ?name",
    "born": rf"((data|miesiac|miesiac i rok|rok i miesiac) ?ur(odz|odzenia|odzin)?{_OF_CHILD}"
    r"|data i miejsce ur(odzenia)?|urodzon[yae]( a)?|ur|born|dob|birthday|date of birth"
    r"|birth ?(date|month))( [drmy]+)*",
    "pesel": rf"((nr|numer) )?pesel{_OF_CHILD}",
    "group": r"(nazwa )?(grup[ay]|oddzialu?|klas[ay])( (przedszkolna|oddzial|klasa))?|group|class",
}
_CHILDS_OWN = re.compile("dzieck|uczn|uczen|wychowan|child|pupil|student")
_NICKNAMES = {"pseudonim", "nickname"}


def is_header(headings: Sequence[str]) -> bool:
    """Raises for a header that leaves in doubt which columns are one child's."""
    counts = Counter(map(_meaning, headings))
    names, births = (
        max(counts[key] for key in keys) for keys in (("name", "first", "last"), ("born", "pesel"))
    )
    if min(names, births) > 1:
        raise RefusalError("roster_side_by_side")
    if not (names and births):
        return False
    kept = meanings(headings)
    if max(_name_parts([h for h in headings if h in kept]).values(), default=0) > 1:
        raise RefusalError("roster_two_names")
    return True


def meanings(headings: Sequence[str]) -> dict[str, str]:
    """Beside "Imię dziecka", a plain "Imię" and its surname are someone else's."""
    own = [heading for heading in headings if _CHILDS_OWN.search(_words(heading))]
    plain = [heading for heading in headings if heading not in own and _name_parts([heading])]
    others = plain if _name_parts(own) & _name_parts(plain) else []
    return {h: meaning for h in headings if h not in others and (meaning := _meaning(h))}


def _name_parts(headings: Sequence[str]) -> Counter[str]:
    """How many of the columns hold a first name, and how many a surname."""
    parts: Counter[str] = Counter()
    for heading in headings:
        meaning, words = _meaning(heading), _words(heading)
        if meaning in ("first", "last"):
            parts[meaning] += 1
        elif meaning == "name" and words not in _NICKNAMES:
            parts.update(["first", "last"] if re.search("nazwisko|full", words) else ["first"])
    return parts


def _meaning(heading: str) -> str:
    words = _words(heading)
    return next((key for key, known in _HEADINGS.items() if re.fullmatch(known, words)), "")


@lru_cache(maxsize=256)
def _words(heading: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", folded(heading[:100])))
