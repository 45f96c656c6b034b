"""The two decision rules: ours, from rival pronunciations, and the paper's, from the transcript."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from keenear.core.features import FRAME_S
from keenear.screening.hearing import Hearing
from keenear.screening.phones import (
    AFFRICATE,
    NOTHING,
    SIBILANTS,
    ErrorType,
    bare,
    bracket,
    differences,
)
from keenear.screening.prompts import Prompt
from keenear.screening.results import Target, Verdict
from keenear.screening.rivals import Evidence, TargetEvidence
from keenear.screening.spelling import Slot
from keenear.screening.thresholds import Thresholds
from keenear.screening.transcripts import align_phones

# Two changes at once are rarer than one, so each further one needs this much more lead.
_FURTHER_CHANGE = 1.5
_FRICATIVE = {affricate: fricative for fricative, affricate in AFFRICATE.items()}


@cache
def changes(slot: Slot, heard: str) -> tuple[ErrorType, ...]:
    """How `heard` differs from the nearest right way to say the slot."""
    rights = [slot.phone, *sorted(slot.also & set(SIBILANTS))]
    return min((differences(right, heard) for right in rights), key=len)


def rival_leads(prompt: Prompt, found: TargetEvidence) -> dict[str, tuple[ErrorType, float]]:
    """Each rival's kind, and its lead once the rarity of several changes is allowed for."""
    slot = prompt.slots[found.index]
    return {
        rival: ((kinds := changes(slot, rival))[0], lead - _FURTHER_CHANGE * (len(kinds) - 1))
        for rival, lead in found.leads.items()
    }


def by_rivals(hearing: Hearing, evidence: Evidence, thresholds: Thresholds) -> tuple[Target, ...]:
    """A mismatch when a rival leads by its margin, a match when none leads, else unsure."""
    targets = []
    for found in evidence.targets:
        rivals = rival_leads(evidence.prompt, found)
        leads = {rival: lead for rival, (_, lead) in rivals.items()}
        best = max(leads, key=leads.__getitem__)
        verdict: Verdict = "match" if leads[best] < 0 else "unsure"
        if any(lead > thresholds.margin(kind) for kind, lead in rivals.values() if lead > 0):
            verdict = "mismatch"
        heard, lead = (found.right, 0.0) if verdict == "match" else (best, leads[best])
        # The network is surer than it is right, so its scores are halved.
        confidence = np.exp(lead / 2 - np.logaddexp.reduce(np.array([0, *leads.values()]) / 2))
        targets.append(_target(hearing, evidence.prompt, found, heard, verdict, confidence))
    return tuple(targets)


def by_paper(hearing: Hearing, evidence: Evidence, thresholds: Thresholds) -> tuple[Target, ...]:
    """A mismatch when the greedy transcript has a confident bracketed token at the target.

    For a network without such tokens, any other sibilant at the target stands for one.
    """
    places = dict(align_phones(evidence.prompt.slots, hearing.tokens))
    targets = []
    for found in evidence.targets:
        slot, at = evidence.prompt.slots[found.index], places[found.index]
        token = NOTHING if at is None else hearing.tokens[at]
        confidence = 0.0 if at is None else hearing.emissions[at].confidence
        heard = bare(token)
        marked = token != heard if hearing.has_brackets else heard in SIBILANTS
        verdict: Verdict = "unsure"
        if heard in slot.accepted:
            heard, verdict = heard or found.right, "match"
        elif marked and confidence >= thresholds.confidence:
            verdict = "mismatch"
        targets.append(_target(hearing, evidence.prompt, found, heard, verdict, confidence))
    return tuple(targets)


def transcript(hearing: Hearing, prompt: Prompt, targets: Sequence[Target]) -> str:
    """The greedy transcript, with each judged sibilant as judged and substitutions in brackets."""
    judged = dict(zip(prompt.targets, targets, strict=True))
    tokens = []
    for index, at in align_phones(prompt.slots, hearing.tokens):
        token = NOTHING if at is None else bare(hearing.tokens[at])
        target = None if index is None else judged.get(index)
        if target and target.verdict == "mismatch":
            token = bracket(target.heard) if target.heard in SIBILANTS else target.heard or NOTHING
        elif (
            target and target.verdict == "match" and token not in prompt.slots[index or 0].accepted
        ):
            token = target.heard or NOTHING
        tokens.append(token)
    return " ".join(token for token in tokens if token)


def _target(
    hearing: Hearing,
    prompt: Prompt,
    found: TargetEvidence,
    heard: str,
    verdict: Verdict,
    confidence: float,
) -> Target:
    slot = prompt.slots[found.index]
    kind = changes(slot, heard)[0] if verdict == "mismatch" else None
    # After t or d a fricative and its affricate are one sound, so it is named as it is spelt.
    if AFFRICATE.get(slot.phone) in slot.also:
        heard = _FRICATIVE.get(heard, heard)
    start_s, end_s = (max(0.0, hearing.speech.offset_s + frame * FRAME_S) for frame in found.frames)
    return Target(
        target=slot.phone,
        heard=heard or None,
        verdict=verdict,
        type=kind,
        position=prompt.position(found.index),
        confidence=round(float(confidence), 3),
        start_s=round(start_s, 2),
        end_s=round(end_s, 2),
    )
