"""Check a run's rows, split them, and find the phone boundaries that its recipe needs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from keenear.core.errors import KeenearError
from keenear.core.files import replacing
from keenear.core.manifest import Row
from keenear.core.workers import map_in_threads
from keenear.screening.corpus import Rejected, try_utterance
from keenear.screening.limits import BUNDLED_MODEL
from keenear.screening.segmenter import segment
from keenear.screening.splicing import Utterance
from keenear.training.progress import Reporter
from keenear.training.screening.flat_start import segment_from_scratch
from keenear.training.screening.settings import BUNDLED, FLAT_START, ScreeningRecipe
from keenear.training.screening.splits import SPLITS, assign_splits

BOUNDS_FILE = "bounds.safetensors"


@dataclass(frozen=True)
class Data:
    rows: dict[str, list[Row]]  # By split, without the rejected.
    utterances: dict[str, list[Utterance]]  # In step with `rows`.
    rejected: list[Rejected]

    def fingerprint(self) -> str:
        """Of all that training reads, so that a run is resumed only on the same data."""
        digest = hashlib.sha256()
        for utterance in (*self.utterances["train"], *self.utterances["dev"]):
            digest.update(f"{utterance.speaker} {utterance.label.tokens}".encode())
            digest.update(str(len(utterance.samples)).encode())
        return digest.hexdigest()


def model_folder(name: str) -> Path:
    return BUNDLED_MODEL if name == BUNDLED else Path(name)


def load_data(rows: Sequence[Row], recipe: ScreeningRecipe, reporter: Reporter) -> Data:
    assign_splits(rows, recipe.data, recipe.training.seed)  # A leak is told before the long wait.
    loaded = reporter.track(map_in_threads(try_utterance, rows), "Reading", len(rows))
    usable, rejected = [], []
    for row, outcome in zip(rows, loaded, strict=True):
        if isinstance(outcome, Rejected):
            rejected.append(outcome)
        else:
            usable.append((row, outcome))
    if not usable:
        raise KeenearError(f"No row can be used. The first: {rejected[0]}")
    data = Data({split: [] for split in SPLITS}, {split: [] for split in SPLITS}, rejected)
    assigned = assign_splits([row for row, _ in usable], recipe.data, recipe.training.seed)
    for row, (_, utterance) in zip(assigned, usable, strict=True):
        data.rows[str(row.split)].append(row)
        data.utterances[str(row.split)].append(utterance)
    if not data.rows["train"]:
        raise KeenearError("No usable row is left to train on; mark some rows as train.")
    return data


def with_bounds(data: Data, segmenter: str, folder: Path, reporter: Reporter) -> list[Utterance]:
    """The training utterances, segmented. The bounds are stored for a resumed run."""
    utterances = data.utterances["train"]
    clips, said = [u.samples for u in utterances], [u.label.said for u in utterances]
    key = hashlib.sha256(f"{segmenter} {data.fingerprint()}".encode()).hexdigest()
    path = folder / BOUNDS_FILE
    stacked = load_file(path).get(key) if path.exists() else None
    if stacked is None:
        reporter.say(f"Finding phone boundaries with {segmenter}.")
        if segmenter == FLAT_START:
            bounds = segment_from_scratch(clips, said, [u.speaker for u in utterances])
        else:
            bounds = segment(model_folder(segmenter), clips, said)
        stacked = np.concatenate(bounds)
        with replacing(path) as draft:
            save_file({key: stacked}, draft)
    bounds = np.split(stacked, np.cumsum([len(slots) for slots in said])[:-1])
    return [replace(u, bounds=b) for u, b in zip(utterances, bounds, strict=True)]
