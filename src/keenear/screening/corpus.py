"""Load a manifest's labelled recordings, for training or evaluation."""

from dataclasses import dataclass

from keenear.core.audio import Audio
from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.speech import HOP_S, Speech, find_speech
from keenear.screening.labels import Label, label_of
from keenear.screening.limits import MAX_RECORDING_S, MAX_SPEECH_S
from keenear.screening.segmenter import STATES_PER_PHONE
from keenear.screening.splicing import Utterance

_CHILD_MONTHS = 12 * 12


@dataclass(frozen=True)
class Rejected:
    row: Row
    reason: str

    def __str__(self) -> str:
        return f"{self.row.where}: {self.reason}"


def speaker_of(row: Row) -> str:
    """A manifest without speakers counts as one speaker."""
    return row.speaker or f"(all of {row.manifest.absolute().parent.name}/{row.manifest.name})"


def load_labelled(row: Row) -> tuple[Label, Audio, Speech]:
    label = label_of(row)
    audio = row.audio(MAX_RECORDING_S)
    speech = find_speech(audio)
    if speech.duration_s > MAX_SPEECH_S:
        raise KeenearError(f"The speech is longer than the limit of {MAX_SPEECH_S:g} s.")
    if not label.said or speech.duration_s < len(label.said) * STATES_PER_PHONE * HOP_S:
        raise KeenearError(f"{speech.duration_s:.2f} s cannot hold {len(label.said)} phones.")
    return label, audio, speech


def utterance_of(row: Row, label: Label, speech: Speech) -> Utterance:
    child = label.english or (row.age_months is not None and row.age_months < _CHILD_MONTHS)
    return Utterance(speech.samples, label, speaker_of(row), child)


def try_utterance(row: Row) -> Utterance | Rejected:
    try:
        label, _, speech = load_labelled(row)
    except KeenearError as error:
        return Rejected(row, str(error))
    return utterance_of(row, label, speech)
