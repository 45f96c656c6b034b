"""Time screening beside the paper's network and faster-whisper, on an otherwise idle machine.

    pip install faster-whisper
    python benchmarks/screening_speed.py MANIFEST...

The manifests must hold 1,000 recordings of single words.
"""

import statistics
import sys
import tempfile
import time
import wave
from itertools import chain
from pathlib import Path

from processes import measure

from keenear import Screener
from keenear.core.manifest import read_manifests
from keenear.core.tables import write_tsv

WORDS = 1000
RIVAL_WORDS = 100


def words_per_s(work, clips):
    work(clips[0])
    started = time.perf_counter()
    for clip in clips:
        work(clip)
    return len(clips) / (time.perf_counter() - started)


def papers_network(clips):
    """The network alone, a word at a time. Random weights take as long as trained ones."""
    import torch
    import transformers

    from keenear.networks.ctc_model import CtcModel
    from keenear.networks.encoders import build_encoder
    from keenear.networks.shapes import HeadSettings
    from keenear.training.loop import half_precision
    from keenear.training.recipe import TrainingSettings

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
    # Where the processor has to emulate bf16, a word takes many seconds.
    few = clips if half_precision(TrainingSettings(), torch.device("cpu")) else clips[:1]
    for name, dtype, some in (("fp32", torch.float32, clips), ("bf16", torch.bfloat16, few)):
        inputs = [torch.tensor(clip, dtype=dtype)[None, :, None] for clip in some]
        network.to(dtype)
        with torch.inference_mode():
            speed = words_per_s(network, inputs)
        yield f"The paper's network, {name}", speed


def faster_whisper(clips, folder):
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    converter = TransformersConverter("openai/whisper-base", copy_files=["tokenizer.json"])
    model = WhisperModel(converter.convert(str(folder / "whisper")), "cpu", compute_type="int8")
    options = {"language": "pl", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    speed = words_per_s(lambda clip: list(model.transcribe(clip, **options)[0]), clips)
    yield "faster-whisper base, int8", speed


def limits(folder):
    with wave.open(str(folder / "long.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        for _ in range(600):
            file.writeframesraw(bytes(60 * 32_000))
    refusal = measure("check", folder / "long.wav", "--prompt", "sok", status=1)
    print(f"Refusing ten hours: {refusal.seconds:.2f} s, {refusal.megabytes:.0f} MB")
    for count in (50_000, 500_000):
        rows = ([f"{n}.wav", "szalik", f"child {n // 30}"] for n in range(count))
        write_tsv(folder / "many.tsv", ["path", "text", "speaker"], rows)
        started = time.perf_counter()
        read_manifests([folder / "many.tsv"])
        print(f"Reading and checking {count} rows: {time.perf_counter() - started:.2f} s")


def main(manifests, folder):
    rows = [row for row in read_manifests(manifests) if " " not in row.text]
    rows = [rows[index * len(rows) // WORDS] for index in range(WORDS)]
    some = rows[:: WORDS // RIVAL_WORDS]
    cold = [measure("check", row.file, "--prompt", row.text) for row in some[:9]]
    print(
        f"One word, cold: {statistics.median(run.seconds for run in cold):.2f} s, "
        f"{max(run.megabytes for run in cold):.0f} MB"
    )
    screener = Screener()
    speed = words_per_s(lambda row: screener.check(row.file, row.text), rows[::5])
    print(f"One word in Python: {1000 / speed:.1f} ms")

    manifest = folder / "words.tsv"
    lines = ([row.file.resolve(), row.text, row.speaker] for row in rows)
    write_tsv(manifest, ["path", "text", "speaker"], lines)
    runs = {}
    for name in ("check", "screen"):
        three = (measure(name, "--manifest", manifest, "--json") for _ in range(3))
        runs[name] = run = sorted(three, key=lambda run: run.seconds)[1]
        print(f"{name}, {WORDS} words: {WORDS / run.seconds:.1f} a second, {run.megabytes:.0f} MB")
    limits(folder)

    clips = [row.audio(60).at_rate() for row in some]
    print(f"The alternatives' words last {statistics.mean(map(len, clips)) / 16_000:.2f} s.")
    for name, theirs in chain(papers_network(clips), faster_whisper(clips[::4], folder)):
        ratio = WORDS / runs["check"].seconds / theirs
        print(f"{name}: {theirs:.2f} a second; check does {ratio:.1f} times as many")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
