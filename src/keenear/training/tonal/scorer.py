"""The frozen CTC model that splits long recordings and says how hard each clip is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from keenear.core.audio import Floats
from keenear.core.errors import KeenearError
from keenear.core.workers import map_in_threads
from keenear.networks.tonal_shapes import ToneSettings, WhisperSettings
from keenear.tonal.conditioning import Conditioning
from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.curriculum import QUINTILES, Stage
from keenear.tonal.model_settings import read_tonal_model
from keenear.tonal.text import normalise
from keenear.tonal.words import read_ctc
from keenear.training.checkpoint import CHECKPOINT_FILE
from keenear.training.loop import fit
from keenear.training.tonal.cache import digest, source_stamp
from keenear.training.tonal.clips import Clip, ClipStore
from keenear.training.tonal.data import Data
from keenear.training.tonal.feeding import Feeder
from keenear.training.tonal.job import TonalJob, clips_of, steps_for
from keenear.training.tonal.network import build_network
from keenear.training.tonal.settings import CurriculumSettings, TonalRecipe
from keenear.training.tonal.team import Team

_NEW_HEAD_RATE = 1e-3  # A Whisper recipe's own rate is far too low for a new CTC head.

Listener = Callable[[Sequence[Clip]], Iterable[Floats]]


@dataclass(frozen=True)
class Scorer:
    """Reads the model's output from the cache, so that a whole comparison needs it only once."""

    vocabulary: tuple[str, ...]
    store: ClipStore
    kind: str

    def hear(self, clip: Clip, strip_tone_marks: bool) -> str:
        return normalise(read_ctc(self.log_probs(clip), self.vocabulary).text, strip_tone_marks)

    def log_probs(self, clip: Clip) -> Floats:
        def lost() -> np.ndarray:
            raise KeenearError("The cache was emptied during the run; run the same command again.")

        return self.store.cache.get(self.kind, clip.key, lost).astype(np.float32)


def prepare_scorer(recipe: TonalRecipe, data: Data, store: ClipStore, team: Team) -> Scorer:
    """Run the user's scoring model over the training clips, or train one first."""
    clips = clips_of(data.splits["train"])
    folder = None
    if given := recipe.curriculum.scorer:
        info, settings = read_tonal_model(Path(given))
        if settings.output != "ctc":
            raise KeenearError(f"curriculum.scorer must be a CTC model, and {given} is not.")
        scorer = Scorer(info.vocabulary, store, f"scorer-{digest(source_stamp(given))}")
    else:
        recipe = _plain(recipe, [clip for clip in clips if clip.text], team)
        identity = digest(recipe.identity(), source_stamp(recipe.encoder.name), data.fingerprint())
        scorer = Scorer(data.vocabulary, store, f"scorer-{identity}")
        folder = store.cache.folder / scorer.kind
    if all(
        team.map(lambda clip: store.cache.has(scorer.kind, clip.key), clips, "Reading the cache")
    ):
        return scorer
    listen = _trained(recipe, data, store, team, folder) if folder else _opened(given, store)

    def save(own: Sequence[Clip]) -> Iterable[None]:
        for clip, scores in zip(own, listen(own), strict=True):
            store.cache.put(scorer.kind, clip.key, scores.clip(min=-1e4).astype(np.float16))
            yield None

    team.share(save, clips, "Scoring")
    if folder:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        team.forget_networks()
    return scorer


def _plain(recipe: TonalRecipe, short: Sequence[Clip], team: Team) -> TonalRecipe:
    """The recipe as a briefer CTC baseline, the same for every condition and seed."""
    if not short:
        raise KeenearError(
            f"Every training recording is over {recipe.data.piece_s[1]:g} s, and splitting them "
            "takes a model trained on shorter ones; add some, or set curriculum.scorer to a "
            "CTC model folder."
        )
    steps = steps_for(short, recipe.training, team.size) * recipe.curriculum.scorer_share
    changes = {"steps": max(1, round(steps)), "seed": 0, "patience": 0}
    rate = {"head_learning_rate": _NEW_HEAD_RATE} if recipe.output == "decoder" else {}
    return recipe.model_copy(
        update={
            "output": "ctc",
            "tone": ToneSettings(),
            "curriculum": CurriculumSettings(),
            "whisper": WhisperSettings(),
            "training": recipe.training.model_copy(update=changes | rate),
        }
    )


def _opened(folder: str, store: ClipStore) -> Listener:
    recogniser = CtcRecogniser(Path(folder), greedy=True)
    return lambda clips: map_in_threads(lambda c: recogniser.log_probs(store.samples(c)), clips)


def _trained(
    recipe: TonalRecipe, data: Data, store: ClipStore, team: Team, folder: Path
) -> Listener:
    clips = clips_of(data.splits["train"])
    examples = [[clip] for clip in clips if clip.text]
    steps = recipe.training.steps
    team.reporter.say(f"Training the scoring model on {len(examples)} clips for {steps} steps.")
    torch.manual_seed(recipe.training.seed)
    network = build_network(recipe, len(data.vocabulary))
    feeder = Feeder(network, data.vocabulary, recipe, Conditioning(), store, team)
    stage = Stage(steps, QUINTILES, tuple(range(len(examples))))
    job = TonalJob(feeder, examples, [stage], data.splits["dev"])
    feeder.cache_encoder(clips + clips_of(job.dev))
    folder.mkdir(parents=True, exist_ok=True)
    fit(job, recipe.training, team.accelerator, folder, folder.name, team.reporter)
    return feeder.log_probs
