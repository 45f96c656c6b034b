"""What the recogniser hears in a recording. It is never told the prompt."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keenear.core.audio import MODEL_RATE_HZ, Audio, Floats
from keenear.core.ctc import BLANK_TOKEN, Emission, greedy_decode
from keenear.core.errors import KeenearError
from keenear.core.model_folder import INFO_FILE, ModelInfo, damaged
from keenear.core.runtime import OnnxRecogniser
from keenear.core.speech import Speech, find_speech
from keenear.screening.limits import MAX_SPEECH_S
from keenear.screening.phones import PHONES, SIBILANTS, bare, bracket
from keenear.screening.quality import recording_fault
from keenear.screening.results import RetryReason

PLAIN_VOCABULARY = (BLANK_TOKEN, *PHONES)
BRACKETED_VOCABULARY = (*PLAIN_VOCABULARY, *map(bracket, SIBILANTS))


@dataclass(frozen=True)
class Hearing:
    speech: Speech
    fault: RetryReason | None
    log_probs: Floats  # Over `PLAIN_VOCABULARY`: a bracketed token counts for its phone.
    emissions: tuple[Emission, ...]  # The greedy decoding,
    tokens: tuple[str, ...]  # and its tokens, with any brackets that the network gave.
    has_brackets: bool


class Listener:
    """A screening model's network."""

    def __init__(self, folder: Path, info: ModelInfo) -> None:
        if info.vocabulary not in (PLAIN_VOCABULARY, BRACKETED_VOCABULARY):
            raise damaged(folder / INFO_FILE)
        self._vocabulary = info.vocabulary
        # A word is too little work to share among cores; words are run side by side instead.
        self._recogniser = OnnxRecogniser(folder, info, threads=1)
        self._fold = np.array(
            [[bare(token) == plain for plain in PLAIN_VOCABULARY] for token in info.vocabulary],
            dtype=np.float32,
        )

    def __call__(self, audio: Audio) -> Hearing:
        speech = find_speech(audio)
        fault = recording_fault(audio, speech)
        if speech.duration_s > MAX_SPEECH_S and fault not in ("silence", "noise"):
            raise KeenearError(
                f"The speech lasts over the limit of {MAX_SPEECH_S:g} s; record one word at a time."
            )
        raw = self._recogniser(speech.samples[: round((MAX_SPEECH_S + 1) * MODEL_RATE_HZ)])
        emissions = tuple(greedy_decode(raw))
        return Hearing(
            speech=speech,
            fault=fault,
            log_probs=np.log(np.exp(raw) @ self._fold + 1e-12),
            emissions=emissions,
            tokens=tuple(self._vocabulary[emission.token] for emission in emissions),
            has_brackets=self._vocabulary == BRACKETED_VOCABULARY,
        )
