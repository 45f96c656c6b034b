"""Plan or carry out a screening recipe."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.model_folder import read_model_info
from keenear.networks.ctc_model import CtcModel
from keenear.networks.encoders import build_encoder, read_config
from keenear.networks.tuning import choose_trainable, count_parameters
from keenear.screening.hearing import BRACKETED_VOCABULARY, PLAIN_VOCABULARY
from keenear.screening.splicing import Utterance
from keenear.training.batches import Schedule
from keenear.training.export import load_weights
from keenear.training.loop import count_steps, end_run, fit, start_run
from keenear.training.plan import Plan, SplitSize, estimate_memory_gb
from keenear.training.progress import Reporter
from keenear.training.recipe import check_recipe
from keenear.training.screening.data import Data, load_data, model_folder, with_bounds
from keenear.training.screening.examples import ExampleMaker
from keenear.training.screening.job import ScreeningJob
from keenear.training.screening.publish import publish
from keenear.training.screening.settings import ScreeningRecipe


def plan(tables: dict[str, Any], rows: Sequence[Row]) -> Plan:
    """Check the data and size the network from the encoder's configuration alone."""
    recipe = check_recipe(ScreeningRecipe, tables)
    with torch.device("meta"):
        network, _ = _network(recipe, weights=False)
    return _plan(recipe, network, load_data(rows, recipe, Reporter(None)))


def train(tables: dict[str, Any], rows: Sequence[Row], folder: Path) -> None:
    recipe = check_recipe(ScreeningRecipe, tables)
    if recipe.start_from and model_folder(recipe.start_from).resolve() == folder.resolve():
        raise KeenearError("--out is the model that the run starts from; choose another folder.")
    accelerator, reporter = start_run(recipe.training, folder)
    data = load_data(rows, recipe, reporter)
    with accelerator.main_process_first():  # One download and one segmentation serve all.
        network, vocabulary = _network(recipe, weights=True)
        summary = _plan(recipe, network, data)
        for line in summary.lines():
            reporter.say(line)
        utterances = data.utterances["train"]
        if recipe.needs_bounds:
            utterances = with_bounds(data, recipe.data.segmenter, folder, reporter)
    # English clips say little about Polish phones, so they choose no weights.
    dev = [u for u in data.utterances["dev"] if not u.label.english]
    job = ScreeningJob(network, vocabulary, recipe, _maker(recipe, data, utterances), dev)
    identity = hashlib.sha256(f"{recipe.identity()} {data.fingerprint()}".encode()).hexdigest()
    standing = fit(job, recipe.training, accelerator, folder, identity, reporter)
    end_run(accelerator)
    if accelerator.is_main_process:
        publish(network, vocabulary, recipe, data, summary, standing, folder, reporter)


def _network(recipe: ScreeningRecipe, *, weights: bool) -> tuple[CtcModel, tuple[str, ...]]:
    settings = recipe.encoder
    if recipe.start_from:
        start = model_folder(recipe.start_from)
        info = read_model_info(start, "screening")
        vocabulary = info.vocabulary
        network = CtcModel.rebuild(info.network, len(vocabulary))
        if weights:
            load_weights(network, start)
    elif settings.name:
        vocabulary = BRACKETED_VOCABULARY if recipe.data.brackets else PLAIN_VOCABULARY
        config = read_config(settings.name, settings.layers, settings.dropout)
        encoder = build_encoder(config, settings.name if weights else None, settings.window)
        network = CtcModel(encoder, len(vocabulary), recipe.head, bool(recipe.loss.frames))
    else:
        raise KeenearError("The recipe names no encoder; give one with --encoder.")
    if (network.head.phone_frames is not None) != bool(recipe.loss.frames):
        raise KeenearError(
            f"loss.frames must be {'0' if recipe.loss.frames else 'above 0'}, "
            f"as it was for {recipe.start_from}."
        )
    choose_trainable(network.encoder, settings.unfrozen_layers, recipe.lora)
    return network, vocabulary


def _maker(recipe: ScreeningRecipe, data: Data, utterances: Sequence[Utterance]) -> ExampleMaker:
    sources = [str(row.manifest) for row in data.rows["train"]]
    return ExampleMaker(utterances, sources, recipe.examples, recipe.augment)


def _plan(recipe: ScreeningRecipe, network: CtcModel, data: Data) -> Plan:
    parameters, trainable = count_parameters(network)
    training, head = recipe.training, network.head.shape
    batches = Schedule(lambda _: data.utterances["train"], training.batch_s, 0).batches_per_epoch
    if recipe.examples.per_epoch:
        batches = round(batches * recipe.examples.per_epoch / len(data.rows["train"])) or 1
    layer_widths = len(network.encoder.layers) * network.encoder.width
    return Plan(
        recipe=recipe.name,
        encoder=recipe.start_from or recipe.encoder.name,
        parameters=parameters,
        trainable=trainable,
        steps=count_steps(training, batches),
        memory_gb=estimate_memory_gb(
            parameters,
            trainable,
            layer_widths + head.post_encoder_layers * head.width,
            training.batch_s,
            sum(u.samples.nbytes for split in data.utterances.values() for u in split),
        ),
        splits={
            split: SplitSize.of((u.speaker, u.duration_s) for u in utterances)
            for split, utterances in data.utterances.items()
        },
        rejected=[str(rejected) for rejected in data.rejected],
    )
