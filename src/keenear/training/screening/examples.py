"""Plan training examples: words cut from sentences, non-words, and words with a sibilant swapped.

A network trained on whole prompts learns the prompts, and then hears the right sound whatever
was said. These examples make the word useless as a clue to its sibilant.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ
from keenear.screening.limits import MAX_SPEECH_S
from keenear.screening.phones import AFFRICATE, SIBILANTS, VOWELS, bracket, differences
from keenear.screening.spelling import Slot
from keenear.screening.splicing import Piece, Utterance, collect_donors
from keenear.training.augment import AugmentSettings, draw_ratio
from keenear.training.screening.settings import ExampleSettings

_STOPS = ("p", "b", "t", "d", "k", "ɡ")
_SIBILANT_WEIGHT = 3.0
_LONG_S = 4.0
_LONGEST_PAUSE = MODEL_RATE_HZ // 4
_REPLACEABLE = ("p", "b", "k", "ɡ", "f", "v", "x", "m", "n", "l", "r", "t", "d")


@dataclass(frozen=True, slots=True)
class Sound:
    """A piece of an example. A pause has no slot; nor has a whole unsegmented recording."""

    piece: Piece
    slot: Slot | None = None
    token: str = ""
    gain: float = 1.0


@dataclass(frozen=True)
class Example:
    sounds: tuple[Sound, ...]
    stretches: tuple[float, ...]  # One for each sound.
    said: tuple[Slot, ...]
    tokens: tuple[str, ...]
    speed: float
    margins: tuple[int, int]  # Samples of silence to add.
    duration_s: float


class ExampleMaker:
    """`sources` names each utterance's manifest, so that a large one does not drown the rest."""

    def __init__(
        self,
        utterances: Sequence[Utterance],
        sources: Sequence[str],
        settings: ExampleSettings,
        augment: AugmentSettings,
    ) -> None:
        self._utterances, self._settings, self._augment = utterances, settings, augment
        self._donors = collect_donors(utterances) if settings.splice else {}
        self._by_speaker = defaultdict(list)
        for utterance in utterances:
            self._by_speaker[utterance.speaker].append(utterance)
        self._anchors = [(u, i) for u in utterances for i in range(len(u.label.said))]
        self._weights = _anchor_weights(utterances, sources, settings.balance)

    def __call__(self, rng: np.random.Generator) -> list[Example]:
        if self._settings.per_epoch:
            drawn = rng.choice(len(self._anchors), self._settings.per_epoch, p=self._weights)
            anchors = [self._anchors[index] for index in drawn]
        else:
            anchors = [(u, int(rng.integers(len(u.label.said)))) for u in self._utterances]
        return [self._example(utterance, index, rng) for utterance, index in anchors]

    def _example(self, utterance: Utterance, anchor: int, rng: np.random.Generator) -> Example:
        label = utterance.label
        if utterance.bounds is None:
            sounds = [Sound(Piece(utterance, 0, len(utterance.samples)))]
            said, tokens = label.said, label.tokens
        else:
            sounds = self._swap(self._choose(utterance, anchor, rng), rng)
            said = tuple(sound.slot for sound in sounds if sound.slot)
            tokens = tuple(sound.token for sound in sounds if sound.slot)
        # A child's voice is high already.
        speed = draw_ratio(self._augment.speed, rng) ** (0.4 if utterance.child else 1)
        stretches = _stretches(sounds, self._augment.stretch, speed, rng)
        lengths_s = np.array([len(sound.piece) for sound in sounds]) / MODEL_RATE_HZ
        if lengths_s @ stretches / speed > MAX_SPEECH_S:
            speed, stretches = 1.0, (1.0,) * len(sounds)
        before, after = (
            0 if sound.slot is None else int(rng.uniform(0.02, 0.17) * MODEL_RATE_HZ)
            for sound in (sounds[0], sounds[-1])
        )
        duration_s = float(lengths_s @ stretches) / speed + (before + after) / MODEL_RATE_HZ
        return Example(tuple(sounds), stretches, said, tokens, speed, (before, after), duration_s)

    def _choose(self, utterance: Utterance, anchor: int, rng: np.random.Generator) -> list[Sound]:
        said = utterance.label.said
        # Long recordings cost the most and teach the least about single words.
        if rng.random() >= self._settings.cut * (1 + (utterance.duration_s > _LONG_S)):
            return _sounds(utterance, 0, len(said))
        if rng.random() < self._settings.shuffle:
            return self._non_word(utterance, anchor, rng)
        if said[-1].word == 0 and len(said) > 12:  # A sentence given as phones has no words.
            return _sounds(utterance, *_fragment(said, anchor, 5, rng))
        first = last = said[anchor].word
        while True:
            inside = [index for index, slot in enumerate(said) if first <= slot.word <= last]
            if (len(inside) >= 3 and rng.random() < 0.9) or len(inside) == len(said):
                return _sounds(utterance, inside[0], inside[-1] + 1)
            first, last = (first - 1, last) if rng.random() < 0.5 else (first, last + 1)

    def _non_word(self, utterance: Utterance, anchor: int, rng: np.random.Generator) -> list[Sound]:
        """A fragment around the anchor, half the time joined to another of the same voice."""
        parts = [_sounds(utterance, *_fragment(utterance.label.said, anchor, 3, rng))]
        if rng.random() < 0.5:
            own = self._by_speaker[utterance.speaker]
            other = own[rng.integers(len(own))]
            place = int(rng.integers(len(other.label.said)))
            parts.insert(
                rng.integers(2), _sounds(other, *_fragment(other.label.said, place, 2, rng))
            )
            ends = [s.slot.phone for s in (parts[0][-1], parts[1][0]) if s.slot]
            # One vowel at the seam, or two sounds could merge into what the label does not say.
            if len(ends) < 2 or sum(phone in VOWELS for phone in ends) != 1:
                return max(parts, key=lambda part: any(s.piece.source is utterance for s in part))
        return [sound for part in parts for sound in part]

    def _swap(self, sounds: list[Sound], rng: np.random.Generator) -> list[Sound]:
        donors = self._donors.get(sounds[0].piece.source.speaker)
        if not donors:
            return sounds
        swapped: list[Sound] = []
        for sound, after in zip(sounds, [*sounds[1:], None], strict=True):
            phone = sound.slot.phone if sound.slot else ""
            # Other consonants are swapped too, to put the rare sibilants in new company.
            chance = 1.0 if phone in SIBILANTS else 0.12 if phone in _REPLACEABLE else 0.0
            before = swapped[-1].slot.phone if swapped and swapped[-1].slot else ""
            following = after.slot.phone if after and after.slot else ""
            if (
                rng.random() >= chance * self._settings.splice
                or before in ("t", "d", *SIBILANTS)
                or following in SIBILANTS
                or sound.token != phone
            ):
                swapped.append(sound)
                continue
            # The sound itself is among the choices, or the seam would become the clue.
            choices = [other for other in donors if other in SIBILANTS or following in VOWELS]
            if not choices:
                swapped.append(sound)
                continue
            odds = np.array([_swap_odds(phone, c, following, len(donors[c])) for c in choices])
            new = choices[rng.choice(len(choices), p=odds / odds.sum())]
            token = (
                bracket(new) if new in SIBILANTS and phone in SIBILANTS and new != phone else new
            )
            piece = donors[new][rng.integers(len(donors[new]))]
            swapped.append(Sound(piece, Slot(new), token, draw_ratio((0.6, 1.5), rng)))
        return swapped


def _anchor_weights(
    utterances: Sequence[Utterance], sources: Sequence[str], balance: float
) -> np.ndarray:
    """How often each phone of each utterance is the centre of an example."""
    keys = [
        (source, slot.phone if len(slot.also) < 2 else "")
        for utterance, source in zip(utterances, sources, strict=True)
        for slot in utterance.label.said
    ]
    counts = Counter(keys)
    # The constant keeps a handful of tokens from being drawn until they are known by heart.
    weights = np.array(
        [(_SIBILANT_WEIGHT**2 if key[1] in SIBILANTS else 1) / (counts[key] + 30) for key in keys]
    )
    weights **= balance
    owners = np.unique([source for source, _ in keys], return_inverse=True)[1]
    weights *= (np.bincount(owners) ** 0.5 / np.bincount(owners, weights))[owners]
    return np.asarray(weights / weights.sum())


def _swap_odds(old: str, new: str, following: str, donors: int) -> float:
    if new not in SIBILANTS:
        return 0.5
    near = old in SIBILANTS and differences(old, new) in ((), ("place",))
    # Polish has no voiced sibilant at the end of a word or before a voiceless sound.
    unnatural = SIBILANTS[new].voiced and following in ("", "p", "t", "k", "f", "x")
    return (3.0 if near else 1.0) * (0.1 if unnatural else 1.0) * min(1.0, donors / 4)


def _fragment(
    said: Sequence[Slot], anchor: int, reach: int, rng: np.random.Generator
) -> tuple[int, int]:
    """A run of phones around the anchor that holds a vowel and parts no blended pair."""
    start = max(0, anchor - int(rng.integers(reach + 1)))
    end = min(len(said), anchor + 1 + int(rng.integers(reach + 1)))
    while end - start < len(said) and not any(s.phone in VOWELS for s in said[start:end]):
        start, end = (start, end + 1) if end < len(said) else (start - 1, end)

    def blended(index: int) -> bool:
        before, after = said[index - 1].phone, said[index].phone
        glide = before in VOWELS and after in ("j", "w", "ŋ")
        return glide or (after in SIBILANTS and before in ("t", "d", *SIBILANTS)) or before == after

    while start > 0 and (blended(start) or said[start - 1].phone == "j"):
        start -= 1
    while end < len(said) and blended(end):
        end += 1
    return start, end


def _sounds(utterance: Utterance, start: int, end: int) -> list[Sound]:
    """Phones `start` to `end`, with the pauses among them and any that adjoin them."""
    assert utterance.bounds is not None
    edges = [0, *utterance.bounds.ravel().tolist(), len(utterance.samples)]
    sounds = []
    for index in range(start, end + 1):
        left, right = edges[2 * index : 2 * index + 2]
        if index == start:
            left = max(left, right - _LONGEST_PAUSE * 2 // 3)
        if right > left:
            limit = _LONGEST_PAUSE * 2 // 3 if index == end else _LONGEST_PAUSE
            sounds.append(Sound(Piece(utterance, left, min(right, left + limit))))
        if index < end:
            label = utterance.label
            sounds.append(Sound(utterance.piece(index), label.said[index], label.tokens[index]))
    return sounds


def _stretches(
    sounds: Sequence[Sound], span: tuple[float, float], speed: float, rng: np.random.Generator
) -> tuple[float, ...]:
    """Slow running speech to the pace of a word said alone, which lingers on its ends."""
    phones = [index for index, sound in enumerate(sounds) if sound.slot]
    if span == (1, 1) or not phones:
        return (draw_ratio(span, rng),) * len(sounds)
    mean_s = np.mean([len(sounds[index].piece) for index in phones]) / MODEL_RATE_HZ
    # What is slow already is stretched less.
    overall = speed * draw_ratio(span, rng) ** float(np.clip((0.15 - mean_s) / 0.07, 0, 1))
    stretches = [1.0] * len(sounds)
    for index in phones:
        sound = sounds[index]
        assert sound.slot
        stretch = overall * draw_ratio((0.88, 1.14), rng)
        held = sound.slot.phone in (*AFFRICATE, *VOWELS)
        if index in (phones[0], phones[-1]) and held and len(sound.piece) < MODEL_RATE_HZ // 7:
            stretch *= draw_ratio((1.0, 1.7 if index == phones[-1] else 1.3), rng)
        # A stretched burst would be heard twice.
        stretches[index] = stretch**0.4 if sound.slot.phone in _STOPS else stretch
    return tuple(stretches)
