"""Our pitch beside Praat's and pYIN on real speech, and our five levels beside written tones.

    pip install praat-parselmouth librosa
    python benchmarks/tonal_pitch.py MANIFEST [--every N] [--model DIR]

With --model, a CTC model trained with tone marks stripped finds each vowel of the held-out rows,
whose text must write high tone as an acute accent, as Mboshi's does.
"""

import argparse
import time
import unicodedata
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import librosa
import numpy as np
import parselmouth

from keenear.core.audio import MODEL_RATE_HZ
from keenear.core.ctc import force_align
from keenear.core.features import HOP
from keenear.core.manifest import read_manifest
from keenear.core.speech import HOP_S
from keenear.core.workers import map_in_threads
from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.pieces import cut_pieces
from keenear.tonal.pitch import CEILING_HZ, FLOOR_HZ, track_pitch
from keenear.tonal.text import normalise
from keenear.tonal.tone import UNVOICED, tone_features, tone_levels

VOWELS = "aeiouεω"
GROSS_ERROR = 0.2  # The usual bound of a gross pitch error.
VOWEL_HOPS = 6  # Read after the start of a vowel's CTC spike.


def praat_pitch(samples, hops):
    found = parselmouth.Sound(samples.astype(float), MODEL_RATE_HZ).to_pitch(
        HOP_S, FLOOR_HZ, CEILING_HZ
    )
    nearest = np.rint((np.arange(hops) * HOP_S - found.x1) / HOP_S).astype(int)
    inside = (nearest >= 0) & (nearest < found.n_frames)
    return found.selected_array["frequency"][nearest.clip(0, found.n_frames - 1)] * inside


def speeds(clips):
    """Each tracker over all cores, as far as it lets go of the interpreter lock."""
    pyin = {"fmin": FLOOR_HZ, "fmax": CEILING_HZ, "sr": MODEL_RATE_HZ, "hop_length": HOP}
    trackers = {
        "keenear": (track_pitch, clips),
        "Praat": (lambda samples: praat_pitch(samples, len(samples) // HOP), clips),
        "pYIN": (lambda samples: np.nan_to_num(librosa.pyin(samples, **pyin)[0]), clips[::40]),
    }
    for name, (track, some) in trackers.items():
        track(some[0])  # Loads or compiles.
        started = time.perf_counter()
        list(map_in_threads(lambda samples, track=track: tone_features(track(samples)), some))
        speed = sum(map(len, some)) / MODEL_RATE_HZ / (time.perf_counter() - started)
        print(f"Tone features with {name}: {speed:.0f} times real time")


def beside_praat(clips):
    ours = list(map_in_threads(track_pitch, clips))
    praats = [praat_pitch(samples, len(own)) for samples, own in zip(clips, ours, strict=True)]
    levels = [np.concatenate([tone_levels(own) for own in side]) for side in (ours, praats)]
    ours, praats = np.concatenate(ours), np.concatenate(praats)
    both, audio_s = (ours > 0) & (praats > 0), len(ours) * HOP_S
    ratio = ours[both] / praats[both]
    print(f"{len(clips)} clips, {audio_s / 60:.1f} minutes")
    print(f"Frames with the same voicing: {np.mean((ours > 0) == (praats > 0)):.1%}")
    print(f"  voiced for us {np.mean(ours > 0):.1%}, for Praat {np.mean(praats > 0):.1%}")
    print(f"Of those voiced in both, over 20% apart: {np.mean(abs(ratio - 1) > GROSS_ERROR):.1%}")
    print(f"  median distance: {np.median(abs(1200 * np.log2(ratio))):.0f} cents")
    print(f"  at the same level: {np.mean((levels[0] == levels[1])[both]):.1%}")


def vowel_levels(recogniser, text, samples):
    """Whether each vowel is written high, and its mean level or None."""
    marked = normalise(text)
    plain = normalise(text, strip_tone_marks=True)
    labels = [recogniser.vocabulary.index(letter) for letter in plain]
    spikes = force_align(recogniser.log_probs(samples), labels)
    levels = tone_levels(track_pitch(samples))
    for written, letter, spike in zip(marked, plain, spikes, strict=True):
        if letter in VOWELS:
            own = levels[2 * spike.start :][:VOWEL_HOPS]
            own = own[own != UNVOICED]
            high = "\u0301" in unicodedata.normalize("NFD", written)
            yield high, own.mean() if len(own) else None


def beside_spelling(utterances):
    vowels = [vowel for own in utterances for vowel in own]
    high, low = (
        np.array([level for is_high, level in vowels if is_high == wanted and level])
        for wanted in (True, False)
    )
    gaps = high[:, None] - low
    steps = np.array(
        [
            (after - before) * (1 if rises else -1)
            for own in utterances
            for (was_high, before), (rises, after) in pairwise(own)
            if was_high != rises and before and after
        ]
    )
    print(f"  {len(utterances)} clips, {len(vowels)} vowels, {len(high) + len(low)} voiced")
    print(f"  mean level: {high.mean():.2f} written high, {low.mean():.2f} not")
    print(f"  area under the ROC curve: {np.mean(gaps > 0) + np.mean(gaps == 0) / 2:.2f}")
    print(
        f"  of {len(steps)} written changes of tone, the level follows {np.mean(steps > 0):.0%}, "
        f"stays in {np.mean(steps == 0):.0%} and opposes {np.mean(steps < 0):.0%}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest")
    parser.add_argument("--every", type=int, default=1, help="take every Nth row")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    rows = read_manifest(options.manifest)[:: options.every]
    cut = [(row, list(cut_pieces(row.file, (15, 30)))) for row in rows]
    clips = [(row, own[0].samples) for row, own in cut if len(own) == 1 and len(own[0].samples)]
    for measure in (speeds, beside_praat):
        measure([samples for _, samples in clips])
    if options.model:
        recogniser, splits = CtcRecogniser(options.model, greedy=True), defaultdict(list)
        for row, samples in clips:
            if row.split != "train":
                splits[row.split].append(list(vowel_levels(recogniser, row.text, samples)))
        for split, utterances in splits.items():
            print(f"Levels against written tone, {split}:")
            beside_spelling(utterances)


if __name__ == "__main__":
    main()
