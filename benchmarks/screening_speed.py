"""Time screening beside the paper's network, on an otherwise idle machine.

python benchmarks/screening_speed.py MANIFEST...
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from keenear.core.manifest import read_manifests
from keenear.core.tables import write_tsv

WORDS = 1000
RIVAL_WORDS = 30


def run(*arguments):
    """Seconds and peak megabytes of one whole process."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "keenear", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def papers_words_per_s(rows):
    """The network alone, a word at a time. Random weights take as long as trained ones."""
    import torch
    import transformers

    from keenear.networks.ctc_model import CtcModel
    from keenear.networks.encoders import build_encoder
    from keenear.networks.shapes import HeadSettings

    config = transformers.Wav2Vec2Config(
        hidden_size=1024,
        num_hidden_layers=24,
        num_attention_heads=16,
        intermediate_size=4096,
        conv_bias=True,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    )
    network = CtcModel(build_encoder(config), 48, HeadSettings(post_encoder_layers=6)).eval()
    clips = [torch.tensor(row.audio(60).at_rate())[None, :, None] for row in rows]
    with torch.inference_mode():
        network(clips[0])
        started = time.perf_counter()
        for clip in clips:
            network(clip)
    return len(clips) / (time.perf_counter() - started)


def main(*manifests):
    rows = [row for row in read_manifests(manifests) if " " not in row.text][:WORDS]
    cold = [run("check", row.file, "--prompt", row.text) for row in rows[:7]]
    print(f"One word, cold: {statistics.median(s for s, _ in cold):.2f} s, {max(cold)[1]:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "words.tsv")
        write_tsv(manifest, ["path", "text"], ([row.file.resolve(), row.text] for row in rows))
        seconds, megabytes = run("check", "--manifest", manifest, "--json")
        print(f"{len(rows)} words: {len(rows) / seconds:.1f} a second, {megabytes:.0f} MB")
        for count in (50_000, 500_000):
            write_tsv(manifest, ["path", "text"], ([f"{n}.wav", "szalik"] for n in range(count)))
            started = time.perf_counter()
            read_manifests([manifest])
            print(f"Reading {count} rows: {time.perf_counter() - started:.2f} s")
    theirs = papers_words_per_s(rows[:: len(rows) // RIVAL_WORDS])
    print(f"The paper's network, fp32: {theirs:.2f} a second")
    print(f"Ratio: {len(rows) / seconds / theirs:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
