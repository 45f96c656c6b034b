"""Write the manifests on which the bundled model is tuned and reported.

python benchmarks/screening_splits.py DATA OUT

DATA holds `polish/eval` and `children`, as docs/accuracy.md describes. Alternate adults of each
set go to dev, which chooses thresholds, and to test. Of every ten children, one goes to dev and
two to test. The picture words are one voice, which is kept for test. `small.tsv` is a sample of
the Polish training sets and of the dev words, for short runs.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

from keenear.core.manifest import read_manifest
from keenear.core.tables import write_tsv

CHILDREN = ["dev", "test", "train", "train", "train", "train", "test", "train", "train", "train"]
SETS = {
    "words": ("polish/eval/words", ["dev", "test"]),
    "digits": ("polish/eval/digits", ["dev", "test"]),
    "picture-words": ("polish/eval/picture-words", ["test"]),
    "children": ("children/speechocean762", CHILDREN),
}
SMALL_STRIDES = {"nemo": 6, "artikulate": 4, "common-voice": 1, "commands": 2}


def write(path, rows, extra=()):
    lines = (
        [os.path.relpath(row.file, path.parent), row.text, row.speaker, row.split]
        + [row.extra[column] for column in extra]
        for row in rows
    )
    write_tsv(path, ["path", "text", "speaker", "split", *extra], lines)


def main(data, out):
    out.mkdir(parents=True, exist_ok=True)
    for name, (folder, cycle) in SETS.items():
        rows = read_manifest(data / folder / "manifest.tsv")
        speakers = sorted({row.speaker for row in rows})
        split = {speaker: cycle[index % len(cycle)] for index, speaker in enumerate(speakers)}
        write(
            out / f"{name}.tsv", [replace(r, split=split[r.speaker]) for r in rows], rows[0].extra
        )
    small = [row for row in read_manifest(out / "words.tsv") if row.split == "dev"][::3]
    for name, stride in SMALL_STRIDES.items():
        rows = read_manifest(data / "polish/train" / name / "manifest.tsv")
        small += [replace(row, split="train") for row in rows[::stride]]
    write(out / "small.tsv", small)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
