"""Turn clips into a network's inputs, from their sound or from the encoder's cached output."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import torch
from accelerate.utils import send_to_device
from onnxruntime import InferenceSession

from keenear.core.audio import MODEL_RATE_HZ, Floats
from keenear.core.runtime import open_session
from keenear.core.workers import map_in_threads
from keenear.networks.whisper_model import TonalWhisperModel
from keenear.tonal.conditioning import Conditioning
from keenear.tonal.words import Hearing, read_ctc
from keenear.training.batches import by_duration, pad
from keenear.training.graphs import round_to_int8, trace
from keenear.training.loop import half_precision
from keenear.training.tonal.cache import digest, source_stamp
from keenear.training.tonal.clips import Clip, ClipStore
from keenear.training.tonal.network import Network
from keenear.training.tonal.settings import TonalRecipe
from keenear.training.tonal.team import Team

Result = TypeVar("Result")
_SORTED_CLIPS = 256  # Clips are sorted by length this many at a time, to save padding.
# Without gradients a batch needs far less memory, and each batch casts every weight anew.
_INFERENCE_BATCHES = 3


def stack_inputs(
    features: Sequence[Floats], conditions: Sequence[dict[str, Floats]]
) -> dict[str, Any]:
    """The inputs of `TonalModel.encode` for a batch. All of them were computed clip by clip."""
    padded, lengths = pad(features)
    stacked = {name: pad([clip[name] for clip in conditions])[0] for name in conditions[0]}
    return {"features": padded, "lengths": lengths, **stacked}


class Feeder:
    def __init__(
        self,
        network: Network,
        vocabulary: Sequence[str],
        recipe: TonalRecipe,
        conditioning: Conditioning,
        store: ClipStore,
        team: Team,
    ) -> None:
        self.network, self.vocabulary, self.recipe = network, vocabulary, recipe
        self.conditioning, self.store, self.team = conditioning, store, team
        network.to(team.device)
        self._dtype = half_precision(recipe.training, team.device)
        encoder = recipe.encoder
        padded = recipe.output == "decoder" and recipe.whisper.pad_to_30_s
        shape = encoder.layers, encoder.window, recipe.mms_adapter, padded
        self._rounds = team.device.type == "cpu" and recipe.learns_from_int8
        precision = "int8" if self._rounds else self._dtype
        self._kind = f"encoder-{digest(source_stamp(encoder.name), *shape, precision)}"

    def cache_encoder(self, clips: Sequence[Clip]) -> None:
        """Run a frozen encoder once over the clips that it has not met."""
        if not self.recipe.frozen:
            return

        def store(batch: list[Clip]) -> list[None]:
            for clip, hidden in zip(batch, self._encode(batch), strict=True):
                self.store.cache.put(self._kind, clip.key, hidden)
            return [None] * len(batch)

        held = self.team.share(
            lambda own: (self.store.cache.has(self._kind, clip.key) for clip in own),
            clips,
            "Reading the cache",
        )
        if missing := [clip for clip, found in zip(clips, held, strict=True) if not found]:
            hours = sum(clip.duration_s for clip in missing) / 3600
            self.team.reporter.say(f"Caching the encoder's output for {hours:.2f} hours.")
            self.team.share(lambda own: self._in_batches(store, own), missing, "Encoding")

    def inputs(self, clips: Sequence[Clip]) -> dict[str, Any]:
        inputs = stack_inputs([self._features(c) for c in clips], list(map(self._told, clips)))
        return inputs | {"cached": self.recipe.frozen}

    def log_probs(self, clips: Sequence[Clip]) -> Iterator[Floats]:
        """A CTC network's output for each clip."""

        def run(batch: list[Clip]) -> list[Floats]:
            scores, frames = self.network(**send_to_device(self.inputs(batch), self.team.device))
            return [own[:count].cpu().numpy() for own, count in zip(scores, frames, strict=True)]

        return self._in_batches(run, clips)

    def hear(self, clips: Sequence[Clip]) -> Iterator[Hearing]:
        """Each clip, decoded greedily."""
        network = self.network
        if not isinstance(network, TonalWhisperModel):
            return (read_ctc(scores, self.vocabulary) for scores in self.log_probs(clips))

        def run(batch: list[Clip]) -> list[Hearing]:
            inputs = send_to_device(self.inputs(batch), self.team.device)
            return network.generate([clip.duration_s for clip in batch], **inputs)

        return self._in_batches(run, clips)

    def _in_batches(
        self, run: Callable[[list[Clip]], list[Result]], clips: Sequence[Clip]
    ) -> Iterator[Result]:
        self.network.eval()
        for start in range(0, len(clips), _SORTED_CLIPS):
            some = clips[start : start + _SORTED_CLIPS]
            results: dict[str, Result] = {}
            ordered = sorted(some, key=lambda clip: clip.duration_s)
            for batch in by_duration(ordered, _INFERENCE_BATCHES * self.recipe.training.batch_s):
                with torch.no_grad(), self._autocast():
                    results.update(zip((clip.key for clip in batch), run(batch), strict=True))
            yield from (results[clip.key] for clip in some)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.team.device.type, self._dtype, self._dtype is not None)

    def _told(self, clip: Clip) -> dict[str, Floats]:
        return self.conditioning.inputs(lambda: self.store.pitch(clip))

    def _features(self, clip: Clip) -> Floats:
        if not self.recipe.frozen:
            return self.network.features(self.store.samples(clip))
        hidden = self.store.cache.get(self._kind, clip.key, lambda: self._encode([clip])[0])
        widened: Floats = torch.from_numpy(hidden).float().numpy()  # Far quicker than numpy's.
        return widened

    def _encode(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        if self._rounds:
            return list(map_in_threads(partial(self._run_rounded, self._rounded), clips))
        encoder = self.network.encoder.eval()
        features, lengths = pad([self.network.features(self.store.samples(c)) for c in clips])
        with torch.no_grad(), self._autocast():
            hidden = encoder(features.to(self.team.device), lengths.to(self.team.device))
        frames = encoder.frames(lengths)
        return [own[:n].half().cpu().numpy() for own, n in zip(hidden, frames, strict=True)]

    @cached_property
    def _rounded(self) -> InferenceSession:
        features = self.network.features(np.ones(MODEL_RATE_HZ, np.float32))
        self.store.cache.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.store.cache.folder) as scratch:
            exact, rounded = Path(scratch, "exact.onnx"), Path(scratch, "rounded.onnx")
            inputs = {"features": torch.tensor(features)[None]}
            trace(self.network.encoder, inputs, ["hidden"], exact)
            round_to_int8(exact, rounded)
            return open_session(rounded, threads=1)

    def _run_rounded(self, session: InferenceSession, clip: Clip) -> np.ndarray:
        features = self.network.features(self.store.samples(clip))
        hidden: Floats = session.run(None, {"features": features[None]})[0]
        return hidden.squeeze(0).astype(np.float16)
