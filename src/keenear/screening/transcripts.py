"""Line up the phones that were heard with those of a prompt."""

from collections.abc import Sequence

from keenear.core.alignment import Pair, align
from keenear.screening.phones import NOTHING, bare, distance
from keenear.screening.spelling import Slot

# Small enough never to outweigh a whole edit: it only chooses among equally short alignments.
_TIE = 1e-3


def align_phones(slots: Sequence[Slot], heard: Sequence[str]) -> list[Pair]:
    """Fewest edits, with ties broken by closeness: in "trzy" as "sy", s stands for rz, not t."""

    def substitution(slot: Slot, token: str) -> float:
        return (bare(token) not in slot.accepted) + _TIE * distance(slot.phone, token)

    return align(slots, heard, substitution, lambda slot: (NOTHING not in slot.also) + _TIE)


def nearest_variant(slots: Sequence[Slot], heard: Sequence[str]) -> list[str]:
    """The accepted pronunciation that is fewest edits from what was heard."""
    variant = []
    for index, at in align_phones(slots, heard):
        if index is not None:
            phone = NOTHING if at is None else bare(heard[at])
            variant.append(phone if phone in slots[index].accepted else slots[index].phone)
    return [phone for phone in variant if phone]


def phone_errors(slots: Sequence[Slot], heard: Sequence[str]) -> int:
    return sum(
        index is None or (NOTHING if at is None else bare(heard[at])) not in slots[index].accepted
        for index, at in align_phones(slots, heard)
    )
