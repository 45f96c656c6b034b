"""A therapist's judgement of one sibilant, and how it overrules the program's."""

from dataclasses import replace

from keenear.screening.phones import LETTERS, SIBILANTS, differences
from keenear.screening.phrases import Phrases
from keenear.screening.results import Result, Target

OMITTED, DISTORTED, UNCLEAR = "omitted", "distorted", "unclear"
# Besides these three, a judgement is the phone that was heard.
JUDGEMENTS = (*SIBILANTS, "t", "d", OMITTED, DISTORTED, UNCLEAR)


def judgement_of(target: Target) -> str:
    """What a target's verdict amounts to, in the therapist's terms."""
    if target.verdict != "mismatch":
        return target.target if target.verdict == "match" else UNCLEAR
    return DISTORTED if target.heard == target.target else target.heard or OMITTED


def spelt(judgement: str, text: Phrases) -> str:
    return LETTERS.get(judgement) or text(f"judgement.{judgement}")


def overruled(result: Result, review: dict[int, str]) -> Result:
    if not review:
        return result
    targets = tuple(
        _judged(target, review[index]) if index in review else target
        for index, target in enumerate(result.targets)
    )
    verdicts = {target.verdict for target in targets}
    if verdicts == {"unsure"} and result.status == "retry":
        return result
    flagged = "mismatch" in verdicts
    return replace(result, status="flagged" if flagged else "clear", reason=None, targets=targets)


def _judged(target: Target, judgement: str) -> Target:
    right = replace(target, heard=target.target, verdict="match", type=None, confidence=1.0)
    if judgement == target.target:
        return right
    if judgement == UNCLEAR:
        return replace(right, heard=None, verdict="unsure", confidence=0.0)
    if judgement == DISTORTED:
        return replace(right, verdict="mismatch", type="other")
    heard = None if judgement == OMITTED else judgement
    return replace(
        right, heard=heard, verdict="mismatch", type=differences(target.target, heard)[0]
    )
