"""A Whisper model folder at work. Its decoder runs in torch, on a GPU if there is one."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import torch
import transformers
from accelerate.utils import send_to_device

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.model_folder import INFO_FILE, damaged
from keenear.core.workers import map_in_threads
from keenear.networks.tonal_shapes import ToneSettings, WhisperSettings
from keenear.networks.whisper_model import TonalWhisperModel
from keenear.networks.whisper_text import WhisperText
from keenear.tonal.model_settings import read_tonal_model
from keenear.tonal.pitch import track_pitch
from keenear.tonal.words import Hearing
from keenear.training.export import load_weights
from keenear.training.tonal.feeding import stack_inputs

_BATCH_PIECES = 8  # A decoder step costs little more for eight pieces than for one.


class WhisperRecogniser:
    def __init__(self, folder: Path) -> None:
        info, self.settings = read_tonal_model(folder)
        try:
            shape = info.network
            config = transformers.AutoConfig.for_model(**shape["encoder"])
            tone, whisper = ToneSettings(**shape["tone"]), WhisperSettings(**shape["whisper"])
            text = WhisperText.read(folder, whisper.stand_in)
            self.network = TonalWhisperModel(config, None, text, tone, whisper, shape["window"])
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(folder / INFO_FILE) from error
        load_weights(self.network, folder)
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network.to(self._device).eval()

    def hear(self, pieces: Iterable[tuple[Floats, str]]) -> Iterator[Hearing]:
        remaining = (samples for samples, _ in pieces)
        while batch := list(islice(remaining, _BATCH_PIECES)):
            features, conditions = zip(*map_in_threads(self._prepare, batch), strict=True)
            inputs = send_to_device(stack_inputs(features, conditions), self._device)
            # oneDNN keeps a convolution for each length that it meets: 400 MB in a long file.
            with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
                heard = self.network.generate([len(s) / MODEL_RATE_HZ for s in batch], **inputs)
            yield from heard

    def _prepare(self, samples: Floats) -> tuple[Floats, dict[str, Floats]]:
        conditions = self.settings.conditioning.inputs(lambda: track_pitch(samples))
        return self.network.features(samples), conditions
