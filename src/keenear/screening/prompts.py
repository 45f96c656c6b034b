"""A prompt: the sounds that a child is asked for, with what else counts as right for each."""

from collections.abc import Sequence
from dataclasses import dataclass

from keenear.core.errors import KeenearError
from keenear.screening.phones import SIBILANTS, bare, parse_tokens
from keenear.screening.results import Position
from keenear.screening.spelling import Slot, accept_merges, pronounce

MAX_PROMPT_CHARACTERS = 400


@dataclass(frozen=True)
class Prompt:
    text: str
    slots: tuple[Slot, ...]

    @classmethod
    def parse(cls, text: str, phones: str | None = None) -> "Prompt":
        """From Polish spelling, or from `phones`, in which case `text` is only a label."""
        if len(phones or text) > MAX_PROMPT_CHARACTERS:
            raise KeenearError(f"The prompt is over the limit of {MAX_PROMPT_CHARACTERS} letters.")
        prompt = (
            cls.of_phones(text, [bare(token) for token in parse_tokens(phones)])
            if phones
            else cls(text, pronounce(text))
        )
        if not prompt.slots:
            raise KeenearError("The prompt is empty; give the word that was asked for.")
        return prompt

    @classmethod
    def of_phones(cls, text: str, phones: Sequence[str]) -> "Prompt":
        return cls(text, tuple(accept_merges([Slot(phone) for phone in phones])))

    @property
    def phones(self) -> tuple[str, ...]:
        return tuple(slot.phone for slot in self.slots)

    @property
    def targets(self) -> tuple[int, ...]:
        """The index of each sibilant among the slots."""
        return tuple(index for index, slot in enumerate(self.slots) if slot.phone in SIBILANTS)

    def position(self, index: int) -> Position:
        """Where a slot stands in its own word."""
        word = self.slots[index].word
        if index == 0 or self.slots[index - 1].word != word:
            return "initial"
        if index == len(self.slots) - 1 or self.slots[index + 1].word != word:
            return "final"
        return "medial"
