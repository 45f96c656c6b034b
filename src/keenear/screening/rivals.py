"""Score a prompt against its rivals: the same word with a sibilant said another way."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from keenear.core.lattice import Doubles, score_lattice
from keenear.screening.hearing import PLAIN_VOCABULARY, Hearing
from keenear.screening.phones import (
    NOTHING,
    PHONES,
    SIBILANTS,
    VOICELESS,
    VOWELS,
    differences,
    distance,
)
from keenear.screening.prompts import Prompt
from keenear.screening.spelling import Slot

_CHOICES = (NOTHING, *PHONES)  # A lattice's columns: the blank's stands for leaving a sound out.
RIVALS = (*SIBILANTS, "t", "d", NOTHING, "f", "v", "x", "k", "ɡ", "p", "b")

# What young children say for other sounds. It is still the right word.
_CHILD_STAND_INS = {
    "r": ("l", "j", "w", NOTHING),
    "l": ("j",),
    "k": ("t",),
    "ɡ": ("d", "t"),
    "f": ("x", "p"),
    "v": ("b",),
    "x": ("k", "f", NOTHING),
    "ɨ": ("i",),
    "ŋ": ("n", "m", NOTHING),
}
# Prior weights against 1 for the right sound.
_CHILD_ERROR = 0.05
_SLIP = 0.01
_CONSONANT_LOST = 0.005
_VOWEL_LOST = 0.0005
_INSERTION = 0.004
# The share of a child's error that is not counted against its being the prompted word.
_FORGIVEN = 0.7


@dataclass(frozen=True)
class TargetEvidence:
    index: int  # Among the prompt's slots.
    right: str  # The likeliest of the accepted ways to say it.
    leads: dict[str, float]  # For each rival, its log-likelihood less the prompt's.
    frames: tuple[float, float]


@dataclass(frozen=True)
class Evidence:
    prompt: Prompt
    targets: tuple[TargetEvidence, ...]
    cost: float  # Of all that differs from the prompt, with a child's usual errors made cheap.
    broken: Doubles  # For each slot, how likely it is to hold what a cut would leave of it.

    @property
    def misfit(self) -> float:
        """The cost, on a scale that is alike for short and long prompts."""
        return float(self.cost / len(self.prompt.slots) ** 0.6)


def weigh(hearing: Hearing, prompt: Prompt) -> Evidence:
    weights, forgiven = _weights(prompt.slots)
    score = score_lattice(hearing.log_probs, weights, _INSERTION)
    support = np.log(score.posteriors + 1e-30) - np.log(weights)
    said = score.onsets.sum(axis=0)
    moments = np.arange(len(score.onsets)) @ score.onsets / np.maximum(said, 1e-9)
    targets = []
    for index in prompt.targets:
        slot = prompt.slots[index]
        by_phone = dict(zip(_CHOICES, support[index].tolist(), strict=True))
        accepted = sorted(slot.accepted)
        base = float(np.logaddexp.reduce([by_phone[phone] for phone in accepted]))
        targets.append(
            TargetEvidence(
                index=index,
                right=max((phone for phone in accepted if phone), key=by_phone.__getitem__),
                leads={rival: by_phone[rival] - base for rival in RIVALS if rival not in accepted},
                frames=_extent(index, moments, said > 0.5, len(score.onsets)),
            )
        )
    cost = -score.log_likelihood - float((score.posteriors * forgiven).sum())
    broken = (score.posteriors * [_remnants(slot) for slot in prompt.slots]).sum(axis=1)
    return Evidence(prompt, tuple(targets), cost, broken)


@lru_cache(maxsize=1024)
def _remnants(slot: Slot) -> list[bool]:
    """What may be heard of a sound with its edge cut away: nothing, or another manner or voice."""
    return [
        choice not in slot.accepted
        and (
            differences(slot.phone, choice) != ("place",)
            if slot.phone in SIBILANTS
            else choice == NOTHING
        )
        for choice in _CHOICES
    ]


def _extent(index: int, moments: Doubles, said: np.ndarray, frames: int) -> tuple[float, float]:
    """From halfway to the sound before to halfway to the next; a spike has no length of its own."""
    before = [*moments[:index][said[:index]]][-1:]
    after = [*moments[index + 1 :][said[index + 1 :]]][:1]
    middle = moments[index] if said[index] else np.mean([*(before or [0]), *(after or [frames])])
    start = (before[0] + middle) / 2 if before else middle - 4
    end = (after[0] + middle) / 2 if after else middle + 6
    return float(max(start, middle - 6, 0)), float(min(max(end, middle + 1), middle + 8, frames))


@lru_cache(maxsize=1024)
def _weights(slots: tuple[Slot, ...]) -> tuple[Doubles, Doubles]:
    """Each slot's prior weights, and the part of their cost that is forgiven."""
    consonant = [False, *(slot.phone not in VOWELS for slot in slots), False]
    rows = [
        _slot_weights(slot, in_cluster=consonant[index] or consonant[index + 2])
        for index, slot in enumerate(slots)
    ]
    weights, forgiven = (np.array(table) for table in zip(*rows, strict=True))
    # When two slots merge into one sound, as in "trzy" said "czy", the second must own it, or its
    # omission would fit as well as the right word.
    for index, (slot, after) in enumerate(pairwise(slots)):
        if NOTHING in slot.also:
            shared = [_CHOICES.index(phone) for phone in slot.accepted & after.accepted if phone]
            weights[index, shared], forgiven[index, shared] = _CHILD_ERROR, -np.log(_CHILD_ERROR)
    return weights, forgiven


@lru_cache(maxsize=1024)
def _slot_weights(slot: Slot, *, in_cluster: bool) -> tuple[Doubles, Doubles]:
    phone = slot.phone
    childlike = {*_CHILD_STAND_INS.get(phone, ()), VOICELESS.get(phone, phone)}
    if phone in SIBILANTS:
        childlike |= {*SIBILANTS, "t", "d", NOTHING}
    elif in_cluster and phone not in VOWELS:
        childlike.add(NOTHING)
    weights, forgiven = np.empty(len(_CHOICES)), np.zeros(len(PLAIN_VOCABULARY))
    for column, choice in enumerate(_CHOICES):
        if choice in slot.accepted:
            weights[column] = 1
        elif choice in childlike:
            changes = len(differences(phone, choice)) if phone in SIBILANTS else 1
            weights[column] = _CHILD_ERROR / changes**2
            forgiven[column] = -_FORGIVEN * np.log(_CHILD_ERROR)
        elif choice == NOTHING:
            weights[column] = _VOWEL_LOST if phone in VOWELS else _CONSONANT_LOST
        else:
            weights[column] = _SLIP ** (0.6 + distance(phone, choice))
    return weights, forgiven
