"""Polish spelling to phones, with the variants that careful speakers also use."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from keenear.screening.letters import sounds_of, split_words
from keenear.screening.phones import (
    AFFRICATE,
    NOTHING,
    SERIES,
    SIBILANTS,
    VOICED,
    VOICELESS,
    VOWELS,
    Sibilant,
)

# These lean on the next word, so they keep their voice before a vowel ("z okna").
_PREPOSITIONS = {"w", "z", "od", "nad", "pod", "przed", "bez", "przez", "zza", "spod", "znad"}
_NASAL_BEFORE = (
    dict.fromkeys(("p", "b"), "m")
    | dict.fromkeys(("t", "d", "ts", "dz", "tʂ", "dʐ"), "n")
    | dict.fromkeys(("tɕ", "dʑ"), "ɲ")
)


@dataclass(frozen=True)
class Slot:
    """One sound of a prompt. `also` holds other right ways to say it, `NOTHING` among them."""

    phone: str
    also: frozenset[str] = frozenset()
    word: int = 0

    @property
    def accepted(self) -> frozenset[str]:
        return self.also | {self.phone}

    def accepting(self, *phones: str) -> "Slot":
        return replace(self, also=(self.also | set(phones)) - {self.phone})


@lru_cache(maxsize=1024)  # A test asks every child for the same words.
def pronounce(text: str) -> tuple[Slot, ...]:
    """The standard (Warsaw) pronunciation of a word, logotome or phrase."""
    words = split_words(text)
    slots: list[Slot] = []
    # Voicing spreads backwards, so each word needs the one after it.
    for number, word in reversed(list(enumerate(words))):
        after = slots[0].phone if slots else None
        sounds = _nasals(_yield_voice(sounds_of(word)))
        voiced = _voice(sounds, after, leans=word in _PREPOSITIONS)
        slots[:0] = [replace(slot, word=number) for slot in voiced]
    return tuple(_blend_neighbours(accept_merges(slots)))


def accept_merges(slots: list[Slot]) -> list[Slot]:
    """Accept two sounds as one where no speaker keeps them apart, however the prompt is given."""
    slots = list(slots)
    for index, (first, second) in enumerate(pairwise(list(slots))):
        # "trz" as "czsz" or "cz", and likewise any t or d before a sibilant fricative.
        if first.phone in ("t", "d") and (affricate := AFFRICATE.get(second.phone)):
            slots[index] = slots[index].accepting(affricate, NOTHING)
            slots[index + 1] = second.accepting(affricate)
        # A doubled sound is one long one: "lekki", "ssak". Affricates are both released.
        elif first.phone == second.phone and first.phone not in (*VOWELS, *AFFRICATE.values()):
            slots[index] = slots[index].accepting(NOTHING)
    return slots


def _is_voiceless(phone: str | None) -> bool:
    return phone in VOICED or phone == "x"


def _yield_voice(sounds: list[str]) -> list[Slot]:
    """rz and w lose their voice after a voiceless sound: "krzak", "świnia"."""
    slots: list[Slot] = []
    for sound in sounds:
        yields = bool(slots) and _is_voiceless(slots[-1].phone)
        if sound == "rz":
            slots.append(Slot("ʂ" if yields else "ʐ"))
        else:
            slots.append(Slot("f").accepting("v") if sound == "v" and yields else Slot(sound))
    return slots


def _nasals(slots: list[Slot]) -> list[Slot]:
    """ą and ę become a vowel and a nasal made where the next sound is."""
    result = []
    for slot, after in zip(slots, [*(slot.phone for slot in slots[1:]), None], strict=True):
        if slot.phone == "n" and after in ("k", "ɡ"):
            result.append(Slot("ŋ").accepting("n"))
        elif slot.phone == "n" and after in ("tɕ", "dʑ"):
            result.append(Slot("ɲ").accepting("n"))
        elif slot.phone in ("n", "ɲ") and after in (*AFFRICATE, "f", "v", "x"):
            result.append(slot.accepting("ŋ", "j" if slot.phone == "ɲ" else "n"))
        elif slot.phone not in ("ą", "ę"):
            result.append(slot)
        else:
            result.append(Slot("ɔ" if slot.phone == "ą" else "ɛ"))
            if after is None and slot.phone == "ę":
                result.append(Slot("ŋ").accepting(NOTHING, "w"))
            elif after in _NASAL_BEFORE:
                result.append(Slot(_NASAL_BEFORE[after]).accepting("n", "ŋ"))
            elif after not in ("l", "w"):
                result.append(Slot("ŋ").accepting("n", "ɲ", "m", "w"))
    return result


def _voice(slots: list[Slot], next_word: str | None, *, leans: bool) -> list[Slot]:
    """A run of obstruents takes the voice of its last one, and is voiceless before a pause."""
    voiced: bool | None = next_word in VOICELESS
    # Before a voiced sound in the next word, a pause or the speaker's region decides.
    either = next_word is not None and not _is_voiceless(next_word)
    if leans and either:
        voiced, either = voiced or None, False
    result = []
    for slot in reversed(slots):
        if _is_voiceless(slot.phone) or slot.phone in VOICELESS:
            if voiced is None:
                voiced = slot.phone in VOICELESS
            without = VOICELESS.get(slot.phone, slot.phone)
            with_voice = VOICED.get(without, without)
            slot = replace(slot, phone=with_voice if voiced else without)
            slot = slot.accepting(without, with_voice) if either else slot
        else:
            voiced, either = None, False
        result.append(slot)
    return result[::-1]


def _blend_neighbours(slots: list[Slot]) -> list[Slot]:
    """Changes that fluent speech makes to a sound under the pull of the next."""
    slots = list(slots)
    for index in reversed(range(len(slots) - 1)):
        slot, after = slots[index], slots[index + 1]
        there = SIBILANTS.get(after.phone)
        # The ć of "sześćset" and "pięćdziesiąt" is not said.
        if slot.phone in ("tɕ", "dʑ") and after.phone in ("s", "dʑ") and slot.word == after.word:
            slot = slot.accepting(NOTHING, "j", "t", "ts")
        # The end of a prefix or word takes the place of a following sibilant: "zszyć", "rozciąć".
        elif there and slot.phone in ("s", "z") and _ends_a_part(slots, index, there):
            blended = SERIES[there.series][slot.phone == "z"]
            slot = slot.accepting(blended, NOTHING if blended == after.phone else blended)
        elif there and there.affricate and slot.phone in ("t", "d"):
            slot = slot.accepting(after.phone, NOTHING)
        # "strz" as "szcz", "zdrz" as "żdż".
        elif slot.phone in ("s", "z") and after.also & {"tʂ", "dʐ"}:
            slot = slot.accepting(SERIES["sz"][slot.phone == "z"])
        slots[index] = slot
    return slots


def _ends_a_part(slots: list[Slot], index: int, following: Sibilant) -> bool:
    word = slots[index].word
    before = "".join(slot.phone for slot in slots[:index] if slot.word == word)
    prefix = before.endswith(("rɔ", "bɛ")) or (not before and not following.affricate)
    return prefix or slots[index + 1].word != word
