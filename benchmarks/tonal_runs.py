"""The published runs on real speech, one command each. Run one again to resume it.

    python benchmarks/tonal_runs.py cpu     --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py grid    --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py whisper --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py padding --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py joint   --mboshi MANIFEST --kinyarwanda MANIFEST --out DIR

Anything else, such as `--set training.steps=50`, goes to the command that trains. They all share
one cache under DIR, so `cpu` gives the true time only when it is the first.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from keenear.core.manifest import read_manifest
from keenear.core.tables import write_tsv

BRIEFER = {
    "cpu": [],
    "grid": ["training.steps=400", "curriculum.scorer_share=1"],
    "whisper": ["training.steps=300"],
    "padding": ["training.steps=150"],
    "joint": ["training.steps=1000", "data.augmented_copies=0", "curriculum.scorer_share=0.3"],
}


def keenear(*arguments):
    print("keenear", *arguments, flush=True)
    started = time.monotonic()
    status = subprocess.run([sys.executable, "-m", "keenear", *map(str, arguments)]).returncode
    if status:
        raise SystemExit(status)
    print(f"That took {(time.monotonic() - started) / 60:.1f} minutes.")


def thinned(manifest, path, strides):
    """The arguments for a copy of the manifest with every Nth row of some splits."""
    splits = defaultdict(list)
    for row in read_manifest(manifest):
        splits[row.split].append(
            [row.file.resolve(), row.text, row.speaker, row.language, row.split]
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [row for split, own in splits.items() for row in own[:: strides.get(split, 1)]]
    write_tsv(path, ["path", "text", "speaker", "language", "split"], rows)
    return ["--manifest", path]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("run", choices=BRIEFER)
    parser.add_argument("--mboshi", required=True)
    parser.add_argument("--kinyarwanda")
    parser.add_argument("--out", type=Path, required=True)
    options, changes = parser.parse_known_args()
    if (options.run == "joint") != bool(options.kinyarwanda):
        parser.error("--kinyarwanda goes with the run joint, which needs it")

    folder = options.out / options.run
    mboshi = ["--manifest", options.mboshi]
    common = ["--out", folder, "--set", f"cache={options.out / 'cache'}"]
    common += [part for change in BRIEFER[options.run] for part in ("--set", change)] + changes
    if options.run == "cpu":
        keenear("train", "tonal-cpu", *mboshi, *common)
        keenear("evaluate", "--model", folder, *mboshi, "--out", folder)
    elif options.run == "grid":
        keenear("compare", "tonal-cpu", "--conditions", "standard", "--seeds", 3, *mboshi, *common)
    elif options.run in ("whisper", "padding"):
        part = thinned(options.mboshi, options.out / "mboshi.tsv", {"dev": 3, "transfer": 5})
        command = ["compare", "tonal-whisper-cpu", *part, *common, "--conditions"]
        if options.run == "whisper":
            keenear(*command, "zero-shot,baseline,both", "--seeds", 1)
        else:
            keenear(*command, "baseline", "--seeds", 3)
            padded = ["--set", "whisper.pad_to_30_s=true", "--out", folder / "padded"]
            keenear(*command, "baseline", "--seeds", 1, *padded)
    else:
        part = thinned(options.kinyarwanda, options.out / "kinyarwanda.tsv", {"train": 3, "dev": 3})
        conditions = ["--conditions", "both", "--seeds", 1]
        keenear("compare", "tonal-cpu", *conditions, *mboshi, *part, *common)


if __name__ == "__main__":
    main()
