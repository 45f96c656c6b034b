"""The full-size runs on real speech, one command each. Run one again to resume it.

    python benchmarks/tonal_runs.py cpu     --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py grid    --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py whisper --mboshi MANIFEST --out DIR
    python benchmarks/tonal_runs.py joint   --mboshi MANIFEST --kinyarwanda MANIFEST --out DIR

Anything else, such as `--set training.steps=50`, goes to the command that trains. All four share
one cache under DIR, so `cpu` gives the true time only when it is the first.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path


def keenear(*arguments):
    print("keenear", *arguments, flush=True)
    started = time.monotonic()
    status = subprocess.run([sys.executable, "-m", "keenear", *map(str, arguments)]).returncode
    if status:
        raise SystemExit(status)
    print(f"That took {(time.monotonic() - started) / 60:.1f} minutes on {os.cpu_count()} cores.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("run", choices=["cpu", "grid", "whisper", "joint"])
    parser.add_argument("--mboshi", required=True)
    parser.add_argument("--kinyarwanda")
    parser.add_argument("--out", type=Path, required=True)
    options, changes = parser.parse_known_args()
    if (options.run == "joint") != bool(options.kinyarwanda):
        parser.error("--kinyarwanda goes with the run joint, which needs it")

    manifests = ["--manifest", options.mboshi]
    manifests += ["--manifest", options.kinyarwanda] if options.kinyarwanda else []
    folder = options.out / options.run
    common = [*manifests, "--out", folder, "--set", f"cache={options.out / 'cache'}", *changes]
    if options.run == "grid":
        # Shorter than the recipe, with the recipe's own scoring model.
        brief = ["--set", "training.steps=1200", "--set", "curriculum.scorer_share=1"]
        keenear("compare", "tonal-cpu", "--conditions", "standard", "--seeds", 3, *brief, *common)
    elif options.run == "whisper":
        conditions = ["--conditions", "zero-shot,baseline,both", "--seeds", 1]
        keenear("compare", "tonal-whisper-cpu", *conditions, *common)
    else:
        keenear("train", "tonal-cpu", *common)
        keenear("evaluate", "--model", folder, *manifests, "--out", folder)


if __name__ == "__main__":
    main()
