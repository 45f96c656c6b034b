"""Run a model over labelled recordings and the tests derived from them, keeping the evidence.

Nothing here depends on thresholds, so the same trials serve to choose them and to compare rules.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from keenear.core.audio import MODEL_RATE_HZ, Audio
from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.workers import map_in_threads
from keenear.screening.corpus import Rejected, load_labelled, speaker_of, utterance_of
from keenear.screening.evaluation.swaps import childlike, swaps, whole_series
from keenear.screening.hearing import Hearing, Listener
from keenear.screening.labels import Label, prompt_of
from keenear.screening.limits import BUNDLED_MODEL
from keenear.screening.phones import NOTHING, Series, bare, bracket, differences
from keenear.screening.prompts import Prompt
from keenear.screening.rivals import Evidence, weigh
from keenear.screening.segmenter import segment
from keenear.screening.splicing import Piece, Utterance, collect_donors, join
from keenear.screening.transcripts import align_phones, phone_errors

Voice = Literal["natural", "raised", "spliced", "english"]
RAISE = 1.25
SERIES_SWAPS: tuple[tuple[Series, Series], ...] = (
    ("sz", "s"),
    ("sz", "ś"),
    ("s", "ś"),
    ("s", "sz"),
    ("ś", "s"),
)


@dataclass(frozen=True)
class Trial:
    """One recording under one prompt.

    `test` is "own" (its own prompt), "swap", "childlike", "other_word" or a `series_test`.
    `truth` has what was said in each slot that counts; `tokens` is the whole, where annotated.
    """

    row: Row
    voice: Voice
    test: str
    hearing: Hearing
    evidence: Evidence
    truth: dict[int, str] = field(default_factory=dict)
    tokens: tuple[str, ...] | None = None

    @property
    def speaker(self) -> str:
        return speaker_of(self.row)


@dataclass(frozen=True)
class Trials:
    trials: list[Trial]
    rejected: list[Rejected]


def series_test(meant: Series, said: Series) -> str:
    return f"{meant} said as {said}"


def run_trials(listener: Listener, rows: Sequence[Row], *, splice: bool = True) -> Trials:
    prompts = _words(rows)

    def run(row: Row) -> tuple[list[Trial], Utterance] | Rejected:
        try:
            label, audio, speech = load_labelled(row)
        except KeenearError as error:
            return Rejected(row, str(error))
        if label.english:
            found = _english(listener, row, label, audio)
        else:
            found = _polish(listener, row, label, audio, prompts)
        return list(found), utterance_of(row, label, speech)

    trials, rejected, correct = [], [], []
    for row, outcome in zip(rows, map_in_threads(run, rows), strict=True):
        if isinstance(outcome, Rejected):
            rejected.append(outcome)
            continue
        trials += outcome[0]
        label = outcome[1].label
        if splice and not label.english and label.prompt.targets and _is_correct(label):
            correct.append((row, outcome[1]))
    return Trials(trials + list(_spliced(listener, correct)), rejected)


def _polish(
    listener: Listener, row: Row, label: Label, audio: Audio, others: Sequence[Prompt]
) -> Iterator[Trial]:
    prompt, tokens = label.prompt, label.tokens if label.annotated else None
    natural = listener(audio)
    yield Trial(row, "natural", "own", natural, weigh(natural, prompt), _truth(label), tokens)
    if not _is_correct(label):
        return
    raised = listener(Audio(audio.samples, round(audio.rate_hz * RAISE)))
    yield Trial(row, "raised", "own", raised, weigh(raised, prompt), _truth(label))
    turn = _turn(row)
    for swap in swaps(prompt, turn):
        truth = {swap.index: swap.said}
        yield Trial(row, "natural", "swap", natural, weigh(natural, swap.prompt), truth)
        if swap.kind == "place":
            yield Trial(row, "raised", "swap", raised, weigh(raised, swap.prompt), truth)
    derived = {
        series_test(meant, said): whole_series(prompt, meant, said) for meant, said in SERIES_SWAPS
    }
    other = others[turn % len(others)] if others else prompt
    derived |= {
        "childlike": childlike(prompt),
        "other_word": None if other.phones == prompt.phones else other,
    }
    for test, changed in derived.items():
        if changed:
            yield Trial(row, "natural", test, natural, weigh(natural, changed))


def _english(listener: Listener, row: Row, label: Label, audio: Audio) -> Iterator[Trial]:
    """Real children: each s under its own prompt, and each sh under s, if scored fully right."""
    hearing, prompt = listener(audio), label.prompt
    symbols = zip(row.extra["arpabet"].split(), row.extra.get("scores", "").split(), strict=False)
    marks = [float(score) for symbol, score in symbols if symbol.upper() in ("S", "SH")]
    places = [index for index, phone in enumerate(prompt.phones) if phone in ("s", "ʂ")]
    right = [i for i, mark in zip(places, marks or [2] * len(places), strict=True) if mark == 2]
    truth = {index: "s" for index in right if prompt.phones[index] == "s"}
    yield Trial(row, "english", "own", hearing, weigh(hearing, prompt), truth)
    for index in set(right) - set(truth):
        swapped = Prompt.of_phones(
            row.text, [*prompt.phones[:index], "s", *prompt.phones[index + 1 :]]
        )
        yield Trial(row, "english", "swap", hearing, weigh(hearing, swapped), {index: "ʂ"})


def _spliced(listener: Listener, correct: Sequence[tuple[Row, Utterance]]) -> Iterator[Trial]:
    """Each sibilant replaced from another recording of its speaker: by itself, and by each
    sibilant that differs in place. The bundled model finds the edges, whichever is measured."""
    if not correct:
        return
    clips = [utterance for _, utterance in correct]
    bounds = segment(BUNDLED_MODEL, [u.samples for u in clips], [u.label.said for u in clips])
    clips = [replace(u, bounds=b) for u, b in zip(clips, bounds, strict=True)]
    donors = defaultdict(dict, collect_donors(clips))

    def run(number: int) -> list[Trial]:
        row, host = correct[number][0], clips[number]
        label, found = host.label, []
        for slot_index, index in align_phones(label.prompt.slots, label.tokens):
            if (
                slot_index not in label.prompt.targets
                or index is None
                or not host.stands_apart(index)
            ):
                continue
            slot, cut = label.prompt.slots[slot_index], host.piece(index)
            for phone, pieces in donors[host.speaker].items():
                pieces = [piece for piece in pieces if piece.source is not host]
                if (
                    slot.also
                    or not pieces
                    or differences(slot.phone, phone) not in ((), ("place",))
                ):
                    continue
                donor = pieces[_turn(row) % len(pieces)]
                parts = [Piece(host, 0, cut.start), donor, Piece(host, cut.end, len(host.samples))]
                hearing = listener(Audio(join(parts), MODEL_RATE_HZ))
                tokens = list(label.tokens)
                tokens[index] = phone if phone == slot.phone else bracket(phone)
                evidence = weigh(hearing, label.prompt)
                found.append(
                    Trial(
                        row, "spliced", "own", hearing, evidence, {slot_index: phone}, tuple(tokens)
                    )
                )
        return found

    for found in map_in_threads(run, range(len(clips))):
        yield from found


def _truth(label: Label) -> dict[int, str]:
    if not label.annotated:
        return {index: label.prompt.phones[index] for index in label.prompt.targets}
    places = dict(align_phones(label.prompt.slots, label.tokens))
    return {
        index: NOTHING if (at := places[index]) is None else bare(label.tokens[at])
        for index in label.prompt.targets
    }


def _is_correct(label: Label) -> bool:
    return not label.annotated or phone_errors(label.prompt.slots, label.tokens) == 0


def _words(rows: Sequence[Row]) -> list[Prompt]:
    """The distinct prompts, to stand as wrong words for one another."""
    prompts = {}
    for row in rows:
        if row.text not in prompts and not row.extra.get("arpabet"):
            with suppress(KeenearError):
                prompts[row.text] = prompt_of(row)
    return list(prompts.values())


def _turn(row: Row) -> int:
    """A fixed choice for each recording, whatever the order of the manifest."""
    return zlib.crc32(f"{row.speaker}/{row.file.name}".encode())
