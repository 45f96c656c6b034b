"""Write the manifests on which the bundled model is tuned and reported.

python benchmarks/screening_splits.py DATA OUT

DATA holds `polish/eval` and `children`, as docs/accuracy.md describes. Alternate adults of each
set go to dev, which chooses thresholds, and to test. Of every ten children, one goes to dev and
two to test. The picture words are one voice, which is kept for test.
"""

import os
import sys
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


def main(data, out):
    out.mkdir(parents=True, exist_ok=True)
    for name, (folder, cycle) in SETS.items():
        rows = read_manifest(data / folder / "manifest.tsv")
        speakers = sorted({row.speaker for row in rows})
        split = {speaker: cycle[index % len(cycle)] for index, speaker in enumerate(speakers)}
        write_tsv(
            out / f"{name}.tsv",
            ["path", "text", "speaker", "split", *rows[0].extra],
            (
                [
                    os.path.relpath(r.file, out),
                    r.text,
                    r.speaker,
                    split[r.speaker],
                    *r.extra.values(),
                ]
                for r in rows
            ),
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
