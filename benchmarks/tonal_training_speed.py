"""Hours of audio trained in an hour, beside `transformers.Trainer`, on an otherwise idle machine.

    python benchmarks/tonal_training_speed.py MANIFEST [--clips 96] [--case NAME]... [--profile]

Both sides get the same clips, network, trainable weights, precision, epochs and number of steps.
Each is timed from the audio files to its last step, loading its network included.
--profile shows where our side's time goes instead.
"""

import argparse
import math
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
import transformers
from usual_models import usual_ctc

from keenear.core.manifest import read_manifest
from keenear.tonal.text import normalise
from keenear.training.loop import half_precision, start_run
from keenear.training.recipe import read_recipe
from keenear.training.tonal.network import build_network
from keenear.training.tonal.run import tonal_recipe, train_network
from keenear.training.tonal.team import Team

PLAIN = ["tone.adapters=off", "curriculum.order=none", "training.steps=0", "export.int8=false"]
CASES = {
    "whisper": ("tonal-whisper-cpu", ["training.epochs=2"]),
    "whisper-padded": ("tonal-whisper-cpu", ["training.epochs=1", "whisper.pad_to_30_s=true"]),
    "w2v-bert-frozen": ("tonal-cpu", ["encoder.layers=6", "training.epochs=5"]),
    "w2v-bert-whole": (
        "tonal-cpu",
        ["encoder.layers=3", "encoder.unfrozen_layers=-1", "training.epochs=2"],
    ),
}


def ours(recipe, rows, dev, folder):
    accelerator, reporter = start_run(recipe.training, folder)
    team = Team(reporter, accelerator)
    trained = train_network(recipe, [*rows, dev], folder, team, all_splits=False)
    return trained.plan.steps, trained.data.vocabulary


def usual(recipe, rows, vocabulary, batch, folder):
    name = recipe.encoder.name
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    if recipe.output == "decoder":
        model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
        model.model.encoder.embed_positions.requires_grad_(False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, language="sw")

        def label(text):
            return tokenizer(text).input_ids[1:]
    else:
        model = usual_ctc(build_network(recipe, len(vocabulary)))

        def label(text):
            return [vocabulary.index(letter) for letter in text]

    def prepare(row):
        [features] = extractor(row.audio(30).at_rate(), sampling_rate=16_000).input_features
        return {"input_features": features, "labels": label(normalise(row.text, True))}

    def collate(items):
        features = [{"input_features": item["input_features"]} for item in items]
        labels = [torch.tensor(item["labels"]) for item in items]
        padded = torch.nn.utils.rnn.pad_sequence(labels, batch_first=True, padding_value=-100)
        return {**extractor.pad(features, return_tensors="pt"), "labels": padded}

    arguments = transformers.TrainingArguments(
        folder,
        per_device_train_batch_size=batch,
        num_train_epochs=recipe.training.epochs,
        learning_rate=1e-4,
        bf16=half_precision(recipe.training, torch.device("cpu")) is not None,
        use_cpu=True,
        train_sampling_strategy="group_by_length",
        save_strategy="no",
        disable_tqdm=True,
    )
    examples = [prepare(row) for row in rows]
    transformers.Trainer(model, arguments, collate, examples, processing_class=extractor).train()


def profiled(*arguments):
    started = time.perf_counter()
    with torch.profiler.profile() as profile:
        ours(*arguments)
        total_us = (time.perf_counter() - started) * 1e6
    costs = sorted((own.self_cpu_time_total, own.key) for own in profile.key_averages())
    return ", ".join(f"{name} {time_us / total_us:.0%}" for time_us, name in costs[:-9:-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest")
    parser.add_argument("--clips", type=int, default=96)
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--profile", action="store_true")
    options = parser.parse_args()
    rows = [row for row in read_manifest(options.manifest) if row.split == "train"]
    dev, *rows = rows[:: len(rows) // (options.clips + 1)][: options.clips + 1]
    dev = replace(dev, split="dev")
    audio_s = sum(row.audio(30).duration_s for row in rows)
    lines = []
    for case in options.case or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            name, changes = CASES[case]
            changes = [*PLAIN, *changes, f"cache={scratch}/cache"]
            recipe = tonal_recipe(read_recipe(name, changes))
            if options.profile:
                lines.append(f"{case}: {profiled(recipe, rows, dev, Path(scratch, 'own'))}")
                continue
            epochs = recipe.training.epochs
            started = time.perf_counter()
            steps, vocabulary = ours(recipe, rows, dev, Path(scratch, "own"))
            between = time.perf_counter()
            usual(recipe, rows, vocabulary, math.ceil(epochs * len(rows) / steps), scratch)
            own, theirs = between - started, time.perf_counter() - between
        lines.append(
            f"{case}: {epochs * audio_s / own:.1f} hours an hour, Trainer "
            f"{epochs * audio_s / theirs:.1f}; {theirs / own:.2f} times"
        )
    print(f"{len(rows)} clips, {audio_s / 60:.1f} minutes", *lines, sep="\n")


if __name__ == "__main__":
    main()
