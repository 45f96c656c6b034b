from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from media import tone

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.screening.labels import label_of
from keenear.screening.segmenter import STATES_PER_PHONE, best_paths, bounds_of, chain
from keenear.screening.spelling import pronounce
from keenear.screening.splicing import Utterance
from keenear.training.augment import AugmentSettings, change_tempo
from keenear.training.batches import Schedule
from keenear.training.screening.examples import ExampleMaker
from keenear.training.screening.rendering import render
from keenear.training.screening.settings import DataSettings, ExampleSettings
from keenear.training.screening.splits import assign_splits


def rows_of(*cells):
    return [
        Row(Path("m.tsv"), line, f"{line}.wav", "sowa", speaker, split=split)
        for line, (speaker, split) in enumerate(cells, 2)
    ]


def splits_of(rows):
    return [row.split for row in assign_splits(rows, DataSettings(), seed=0)]


def test_three_speakers_are_enough_and_stay_whole():
    splits = splits_of(rows_of(*[(speaker, None) for speaker in "aabbcc"]))
    assert splits[::2] == splits[1::2]
    assert set(splits) == {"train", "dev", "test"}
    assert splits_of(rows_of(*[(speaker, "train") for speaker in "aabbcc"])) == splits


def test_given_splits_are_kept_and_a_missing_dev_is_made():
    splits = splits_of(rows_of(("a", "test"), ("a", None), ("b", "train"), ("c", "train")))
    assert splits[:2] == ["test", "test"]
    assert set(splits[2:]) == {"train", "dev"}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            [("Ala", "train"), ("b", "dev"), ("ala", "test")],
            r"line 2\) and in test \(m.tsv, line 4",
        ),
        ([("a", None), ("b", None)], "three speakers"),
        ([("a", "trian")], "line 2"),
    ],
)
def test_leaks_and_slips_are_refused(cells, message):
    with pytest.raises(KeenearError, match=message):
        splits_of(rows_of(*cells))


@dataclass(frozen=True)
class Clip:
    duration_s: float


def test_an_epoch_holds_each_clip_once_in_batches_within_the_budget():
    clips = [Clip(seconds) for seconds in np.linspace(0.5, 6, 50)]
    schedule = Schedule(lambda rng: clips, batch_s=10, seed=1)
    epoch = [schedule[number] for number in range(schedule.batches_per_epoch)]
    assert sorted(clip.duration_s for batch in epoch for clip in batch) == [
        c.duration_s for c in clips
    ]
    assert all(len(batch) * max(clip.duration_s for clip in batch) <= 10 for batch in epoch)
    in_order = [schedule[number] for number in range(99)]
    fresh = Schedule(lambda rng: clips, batch_s=10, seed=1)
    assert (fresh[98], fresh[3]) == (in_order[98], in_order[3])


def test_a_change_of_tempo_keeps_the_pitch():
    slow = change_tempo(tone(200), [0, 8000], [0, 16_000])
    assert len(slow) == 16_000
    assert np.abs(np.fft.rfft(slow)).argmax() == pytest.approx(200, abs=2)


def test_the_segmenter_finds_planted_boundaries_and_pauses():
    slots = pronounce("a ku")
    owners = chain(np.repeat(np.arange(1, 4)[:, None], STATES_PER_PHONE, axis=1), 0)
    truth = np.repeat([0, 1, 0, 2, 3, 0], [5, 10, 8, 4, 12, 6])
    scores = np.where(truth[:, None] == owners, 0, -10).astype("f")
    (path,) = best_paths(lambda _: scores, [slots], [len(truth)])
    assert ((bounds_of(path, 3) + 80) // 160).tolist() == [[5, 15], [23, 27], [27, 39]]


def test_each_sound_of_an_example_is_the_one_that_its_label_names():
    hertz = {"a": 300, "k": 700, "s": 1500, "ʂ": 2500, "ɕ": 3500}

    def utterance(phones):
        label = label_of(Row(Path(), 0, "", "", phones=phones))
        samples = np.pad(np.concatenate([tone(hertz[p], 0.1) for p in phones.split()]), 1600)
        starts = 1600 * np.arange(1, len(label.said) + 1)
        return Utterance(samples, label, "one", bounds=np.stack([starts, starts + 1600], axis=1))

    utterances = [utterance(phones) for phones in ("k a s a", "ʂ a k a", "a ɕ a")]
    settings = ExampleSettings(per_epoch=100, balance=0.5, cut=1, shuffle=0.5, splice=0.8)
    augment, rng = AugmentSettings(stretch=(1, 1.5)), np.random.default_rng(0)
    examples = ExampleMaker(utterances, ["m"] * 3, settings, augment)(rng)
    assert any("[ʂ]" in example.tokens for example in examples)
    for example in examples:
        samples, bounds = render(example, augment, rng)
        assert len(samples) / 16_000 == pytest.approx(example.duration_s, abs=0.001)
        for slot, (start, end) in zip(example.said, bounds, strict=True):
            found = np.abs(np.fft.rfft(samples[start:end], 16_000)).argmax()
            assert found == pytest.approx(hertz[slot.phone], abs=30)
