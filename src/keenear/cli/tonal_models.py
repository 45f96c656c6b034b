"""Open a tonal model folder of either kind."""

from os import PathLike
from pathlib import Path

from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.model_settings import read_tonal_model
from keenear.tonal.transcriber import Transcriber


def open_transcriber(model: str | PathLike[str], *, greedy: bool = False) -> Transcriber:
    """Only a model with Whisper's decoder loads torch."""
    folder = Path(model)
    if read_tonal_model(folder)[1].output == "ctc":
        return Transcriber(CtcRecogniser(folder, greedy=greedy))
    from keenear.training.tonal.whisper_recogniser import WhisperRecogniser

    return Transcriber(WhisperRecogniser(folder))
