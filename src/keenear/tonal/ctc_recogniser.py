"""A CTC model folder at work, without torch."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from keenear.core.audio import Floats
from keenear.core.runtime import OnnxRecogniser
from keenear.core.workers import map_in_threads
from keenear.tonal.beam import BeamSearch
from keenear.tonal.model_settings import read_tonal_model
from keenear.tonal.ngram import load_ngrams
from keenear.tonal.pitch import track_pitch
from keenear.tonal.words import Hearing, read_ctc


class CtcRecogniser:
    def __init__(self, folder: Path, *, greedy: bool = False) -> None:
        info, self.settings = read_tonal_model(folder)
        self.vocabulary = info.vocabulary
        self._network = OnnxRecogniser(folder, info, threads=1)  # Pieces run side by side.
        fusions = {} if greedy else self.settings.ngrams
        orders = {language: fusion.order for language, fusion in fusions.items()}
        self._searches = {
            language: BeamSearch(model, fusions[language])
            for language, model in load_ngrams(folder, orders, len(self.vocabulary)).items()
        }

    def log_probs(self, samples: Floats) -> Floats:
        conditions = self.settings.conditioning.inputs(lambda: track_pitch(samples))
        return self._network(samples, **conditions)

    def hear(self, pieces: Iterable[tuple[Floats, str]]) -> Iterator[Hearing]:
        def hear_one(piece: tuple[Floats, str]) -> Hearing:
            samples, language = piece
            return read_ctc(self.log_probs(samples), self.vocabulary, self._searches.get(language))

        return map_in_threads(hear_one, pieces)
