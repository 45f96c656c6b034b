"""Prompts under which a correct recording is a known error: "samochód" under "szamochód"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from keenear.screening.phones import (
    NOTHING,
    SERIES,
    SIBILANTS,
    SONORANTS,
    VOICELESS,
    VOWELS,
    ErrorType,
    Series,
    differences,
)
from keenear.screening.prompts import Prompt
from keenear.screening.spelling import Slot, accept_merges

# What a child who said the key would have been asked for.
_MEANT = {"l": "r", "j": "r", "t": "k", "d": "ɡ"}


@dataclass(frozen=True)
class Swap:
    prompt: Prompt
    kind: ErrorType
    index: int  # The slot that was changed,
    said: str  # and what the recording has there.


def swaps(prompt: Prompt, turn: int) -> Iterator[Swap]:
    """Every single change of a sibilant, and one stopping and one omission, chosen by `turn`."""
    slots = prompt.slots
    for index in prompt.targets:
        said = slots[index].phone
        for meant in SIBILANTS:
            kinds = differences(meant, said)
            if len(kinds) == 1 and (kinds == ("place",) or _is_free(slots, index, kinds[0])):
                changed = _with(prompt, index, meant)
                if not slots[index].accepted & changed.slots[index].accepted:
                    yield Swap(changed, kinds[0], index, said)
    series = list(SERIES.values())[turn % 3]
    stops = [
        i for i, s in enumerate(slots) if s.phone in ("t", "d") and _is_free(slots, i, "stopping")
    ]
    if stops:
        index = stops[turn % len(stops)]
        said = slots[index].phone
        meant = series[(said == "d") + 2 * (turn // 3 % 2)]
        yield Swap(_with(prompt, index, meant), "stopping", index, said)
    ends = [(0, slots[0]), (len(slots), slots[-1])]
    gaps = [
        i for i, end in ends if end.phone in (*VOWELS, *SONORANTS, *(("k", "p") if not i else ()))
    ]
    if gaps:
        index = gaps[turn // 3 % len(gaps)]
        added = Slot(series[2 * (turn // 6 % 2)], word=slots[max(0, index - 1)].word)
        longer = replace(prompt, slots=(*slots[:index], added, *slots[index:]))
        yield Swap(longer, "omission", index, NOTHING)


def childlike(prompt: Prompt) -> Prompt | None:
    """The word as it would be if this recording were a young child's l for r, t for k and so on."""
    slots = [
        replace(slot, phone=_MEANT[slot.phone])
        if slot.phone in _MEANT and not slot.also and after and after.phone in VOWELS
        else slot
        for slot, after in zip(prompt.slots, [*prompt.slots[1:], None], strict=True)
    ]
    # A cluster of which only the first sound was said.
    if len(slots) > 1 and slots[0].phone in ("p", "b", "k", "ɡ") and slots[1].phone in VOWELS:
        slots.insert(1, Slot("l"))
    return None if tuple(slots) == prompt.slots else replace(prompt, slots=tuple(slots))


def whole_series(prompt: Prompt, meant: Series, said: Series) -> Prompt | None:
    """The word as it would be if the speaker said all of the series `meant` as `said`."""
    phones = set(prompt.phones)
    if phones & set(SERIES[meant]) or not phones & set(SERIES[said]):
        return None
    moved = dict(zip(SERIES[said], SERIES[meant], strict=True))
    slots = [
        Slot(moved.get(s.phone, s.phone), frozenset(moved.get(p, p) for p in s.also), s.word)
        for s in prompt.slots
    ]
    return replace(prompt, slots=tuple(slots))


def _with(prompt: Prompt, index: int, phone: str) -> Prompt:
    slots = list(prompt.slots)
    slots[index] = Slot(phone, word=slots[index].word)
    return replace(prompt, slots=tuple(accept_merges(slots)))


def _is_free(slots: tuple[Slot, ...], index: int, kind: ErrorType) -> bool:
    """Whether Polish makes this contrast here: voicing, say, is lost at the end of a word."""
    before = slots[index - 1].phone if index else NOTHING
    after = slots[index + 1].phone if index + 1 < len(slots) else NOTHING
    if kind == "voicing":
        return after in (*VOWELS, *SONORANTS) and before in (NOTHING, *VOWELS, *SONORANTS)
    blending = ("t", "d", *SIBILANTS)
    voiced_end = slots[index].phone in VOICELESS and not after
    return before not in blending and after not in SIBILANTS and not voiced_end
