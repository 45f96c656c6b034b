"""Plan or carry out a tonal recipe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.model_folder import INFO_FILE
from keenear.core.tables import write_tsv
from keenear.networks.tonal_shapes import ToneSettings
from keenear.networks.tuning import count_parameters
from keenear.tonal.conditioning import Conditioning
from keenear.tonal.curriculum import plan_stages
from keenear.tonal.pieces import MAX_PIECE_S
from keenear.training.checkpoint import CHECKPOINT_FILE
from keenear.training.loop import end_run, fit, start_run
from keenear.training.plan import Plan, SplitSize, estimate_memory_gb
from keenear.training.progress import Reporter
from keenear.training.recipe import check_recipe
from keenear.training.tonal.cache import ArrayCache, digest
from keenear.training.tonal.clips import ClipStore
from keenear.training.tonal.data import Data, load_data
from keenear.training.tonal.examples import DIFFICULTY_COLUMNS, difficulty_rows, prepare_examples
from keenear.training.tonal.feeding import Feeder
from keenear.training.tonal.job import TonalJob, clips_of, steps_for
from keenear.training.tonal.network import Network, build_network, check_encoder
from keenear.training.tonal.ngrams import check_text_files, choose_ngrams
from keenear.training.tonal.publish import publish
from keenear.training.tonal.settings import CurriculumSettings, TonalRecipe
from keenear.training.tonal.team import Team

DIFFICULTY_FILE = "difficulty.tsv"


@dataclass(frozen=True)
class Trained:
    feeder: Feeder
    data: Data
    plan: Plan


def plan(tables: dict[str, Any], rows: Sequence[Row]) -> Plan:
    """Check the data and size the network from the encoder's configuration alone."""
    recipe = tonal_recipe(tables)
    store = ClipStore(recipe, ArrayCache(recipe.cache_folder, writes=False))
    data = load_data(rows, recipe, store, Team(Reporter(None)), all_splits=True)
    return _plan(recipe, data, processes=1)


def train(tables: dict[str, Any], rows: Sequence[Row], folder: Path) -> None:
    recipe = tonal_recipe(tables)
    # Only a checkpoint can show that the model in a folder is this run's own.
    if (folder / INFO_FILE).exists() and (
        recipe.zero_shot or not (folder / CHECKPOINT_FILE).exists()
    ):
        raise KeenearError(f"{folder} already holds a model; choose another --out.")
    accelerator, reporter = start_run(recipe.training, folder)
    trained = train_network(recipe, rows, folder, Team(reporter, accelerator), all_splits=False)
    end_run(accelerator)
    if accelerator.is_main_process:
        ngrams = choose_ngrams(trained.feeder, trained.data)
        publish(trained.feeder, trained.data, trained.plan, ngrams, folder)


def tonal_recipe(tables: dict[str, Any]) -> TonalRecipe:
    recipe = check_recipe(TonalRecipe, tables)
    check_encoder(recipe)
    if not recipe.zero_shot:
        return recipe
    # Untrained, Whisper works only as it was pretrained.
    whisper = recipe.whisper.model_copy(update={"pad_to_30_s": True})
    plain = {"tone": ToneSettings(), "curriculum": CurriculumSettings(), "whisper": whisper}
    return recipe.model_copy(update=plain)


def train_network(
    recipe: TonalRecipe, rows: Sequence[Row], folder: Path, team: Team, *, all_splits: bool
) -> Trained:
    """Train or resume, leaving a checkpoint in `folder` but no model."""
    if recipe.curriculum.scorer and Path(recipe.curriculum.scorer).resolve() == folder.resolve():
        raise KeenearError("--out is the scoring model's folder; choose another.")
    store = ClipStore(recipe, ArrayCache(recipe.cache_folder))
    team.reporter.say(f"Work that runs can share is kept in {recipe.cache_folder}.")
    data = load_data(rows, recipe, store, team, all_splits=all_splits)
    summary = _plan(recipe, data, team.size)
    for line in summary.lines():
        team.reporter.say(line)
    if recipe.zero_shot:
        network = _seeded_network(recipe, data)
        feeder = Feeder(network, data.vocabulary, recipe, Conditioning(), store, team)
        return Trained(feeder, data, summary)

    examples = prepare_examples(recipe, data, store, team)
    network = _seeded_network(recipe, data)
    feeder = Feeder(network, data.vocabulary, recipe, examples.conditioning, store, team)
    feeder.cache_encoder([c for own in examples.copies for c in own] + clips_of(data.held_out))
    stages = plan_stages(examples.evidence, recipe.curriculum.order, summary.steps)
    job = TonalJob(feeder, examples.copies, stages, data.splits["dev"])
    training = recipe.training.model_copy(update={"steps": summary.steps})
    identity = digest(recipe.identity(), data.fingerprint())
    fit(job, training, team.accelerator, folder, identity, team.reporter)
    if team.leads and recipe.curriculum.order != "none":
        write_tsv(folder / DIFFICULTY_FILE, DIFFICULTY_COLUMNS, difficulty_rows(examples, recipe))
    return Trained(feeder, data, summary)


def _seeded_network(recipe: TonalRecipe, data: Data) -> Network:
    # Seeded here, so that its start does not depend on whether a scoring model was just trained.
    torch.manual_seed(recipe.training.seed)
    return build_network(recipe, len(data.vocabulary))


def _plan(recipe: TonalRecipe, data: Data, processes: int) -> Plan:
    check_text_files(recipe, {recording.language for recording in data.splits["train"]})
    with torch.device("meta"):
        network = build_network(recipe, len(data.vocabulary), weights=False)
    parameters, trainable = count_parameters(network)
    clips = clips_of(data.splits["train"])
    layers = 1 if recipe.frozen else len(network.encoder.layers)
    batch_s = recipe.training.batch_s
    if recipe.output == "decoder" and recipe.whisper.pad_to_30_s:
        batch_s *= MAX_PIECE_S / min(clip.duration_s for clip in clips)
    widths = layers * network.encoder.width + recipe.head.post_encoder_layers * recipe.head.width
    return Plan(
        recipe=recipe.name,
        encoder=recipe.encoder.name,
        parameters=parameters,
        trainable=0 if recipe.zero_shot else trainable,
        steps=0 if recipe.zero_shot else steps_for(clips, recipe.training, processes),
        memory_gb=estimate_memory_gb(parameters, trainable, widths, batch_s),
        splits={
            split: SplitSize.of((r.row.speaker, r.duration_s) for r in recordings)
            for split, recordings in data.splits.items()
        },
        rejected=data.rejected,
    )
