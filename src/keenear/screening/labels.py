"""A manifest row as ground truth: what was asked for, and what was said."""

from dataclasses import dataclass

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.screening.arpabet import slots_of_arpabet
from keenear.screening.phones import NOTHING, VOICED, VOICELESS, bare, parse_tokens
from keenear.screening.prompts import Prompt
from keenear.screening.spelling import Slot

_POLISH = (None, "pl", "pol", "pl-pl", "pl_pl", "polish", "polski")


@dataclass(frozen=True)
class Label:
    prompt: Prompt
    said: tuple[Slot, ...]  # A slot's `also` holds what else it may have been.
    tokens: tuple[str, ...]  # One for each of `said`, with the annotator's brackets.
    annotated: bool = False  # False where the word only counts as said correctly.
    english: bool = False

    @property
    def accepted(self) -> tuple[Slot, ...]:
        """The transcripts that count as right: as annotated, or any variant of the prompt."""
        return self.said if self.annotated or self.english else self.prompt.slots


def prompt_of(row: Row) -> Prompt:
    if not row.phones and row.language not in _POLISH:
        raise KeenearError(f"The language is {row.language}, not Polish; give the phones.")
    return Prompt.parse(row.text, row.phones)


def label_of(row: Row) -> Label:
    if not (row.phones or row.spoken) and (arpabet := row.extra.get("arpabet")):
        said = slots_of_arpabet(arpabet, row.extra.get("scores", ""))
        prompt = Prompt.of_phones(row.text, [slot.phone for slot in said])
        return Label(prompt, said, prompt.phones, english=True)
    prompt = prompt_of(row)
    if row.spoken:
        tokens = parse_tokens(row.spoken)
        return Label(prompt, tuple(Slot(bare(token)) for token in tokens), tokens, annotated=True)
    # Final ę is nearly always plain e. Of the other variants only voicing is left open.
    usual = [s for s in prompt.slots if not (s.phone == "ŋ" and NOTHING in s.also)]
    said = tuple(
        Slot(s.phone, s.also & {VOICED.get(s.phone), VOICELESS.get(s.phone)}, s.word) for s in usual
    )
    return Label(prompt, said, tuple(slot.phone for slot in said))
