"""Time `keenear transcribe` beside the `transformers` pipeline on the same weights.

    python benchmarks/tonal_transcription_speed.py speed MODEL MANIFEST [--minutes 60] [--rival 6]
    python benchmarks/tonal_transcription_speed.py memory MODEL MANIFEST

The speech is the manifest's held-out rows, over again if they run out. A CTC model gets them as
one long file. Whisper gets them as clips, because the pipeline would cut a long file into 30 s
and a decoder fine-tuned on single sentences would stop after the first. The pipeline is slow, so
it gets only the first `--rival` minutes; both error rates are from those. Our time is that of the
whole process, and the pipeline's leaves out loading.
"""

import argparse
import json
import multiprocessing
import re
import tempfile
import time
import wave
from itertools import cycle
from pathlib import Path

import numpy as np
from processes import measure

from keenear import open_transcriber
from keenear.core.audio import MODEL_RATE_HZ, to_int16
from keenear.core.manifest import read_manifest
from keenear.core.tables import write_tsv
from keenear.tonal.error_rates import pooled, word_errors
from keenear.tonal.model_settings import read_tonal_model
from keenear.tonal.text import normalise
from keenear.tonal.transcriber import Request

SOURCES = {"ctc": "facebook/w2v-bert-2.0", "decoder": "openai/whisper-tiny"}


def speech(rows, minutes):
    """Rows with their samples, to this length."""
    samples, chosen, length = {}, [], 0
    for row in cycle(rows):
        if length >= minutes * 60 * MODEL_RATE_HZ:
            break
        if row.path not in samples:
            samples[row.path] = row.audio(60).at_rate()
        chosen.append((row, samples[row.path]))
        length += len(samples[row.path])
    return chosen


def long_file(clips, folder):
    with wave.open(str(folder / "long.wav"), "wb") as file:
        file.setparams((1, 2, MODEL_RATE_HZ, 0, "NONE", ""))
        for _, samples in clips:
            file.writeframesraw(to_int16(samples))
    return folder / "long.wav"


def memory(model, path):
    """Peaks along one file. Two processes can differ by 200 MB before they hear anything."""
    marks = [6, 60, 179]

    def reached(seconds):
        if marks and seconds >= 60 * marks[0]:
            peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
            print(f"After {marks.pop(0)} minutes: {int(peak) / 1024:.0f} MB", flush=True)

    list(open_transcriber(model).transcribe_all([Request(path)], reached))


def ours(model, clips, folder, *options, joined):
    """The measured process, and a transcript for each file."""
    if joined:
        inputs = [long_file(clips, folder)]
    else:
        write_tsv(folder / "clips.tsv", ["path"], ([row.file.resolve()] for row, _ in clips))
        inputs = ["--manifest", folder / "clips.tsv"]
    run = measure("transcribe", "--model", model, *inputs, "--json", *options)
    return run, [json.loads(line)["text"] for line in run.output.splitlines()]


def pipeline(model, folder):
    """A function from clips to a transcript for each file."""
    import transformers
    from usual_models import usual_ctc, usual_whisper

    from keenear.networks.encoders import build_encoder
    from keenear.networks.shapes import HeadSettings
    from keenear.networks.tonal_models import TonalCtcModel
    from keenear.networks.tonal_shapes import CtcSettings, ToneSettings
    from keenear.training.export import load_weights
    from keenear.training.tonal.whisper_recogniser import WhisperRecogniser

    info, settings = read_tonal_model(model)
    source = SOURCES[settings.output]
    extractor = transformers.AutoFeatureExtractor.from_pretrained(source)
    if settings.output == "decoder":
        usual = usual_whisper(WhisperRecogniser(model).network, source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    else:
        shape = info.network
        network = TonalCtcModel(
            build_encoder(transformers.AutoConfig.for_model(**shape["encoder"])),
            ToneSettings(**shape["tone"]),
            len(info.vocabulary),
            HeadSettings(**shape["head"]),
            CtcSettings(**shape["ctc"]),
        )
        load_weights(network, model)
        usual = usual_ctc(network)
        tokens = {letter.replace(" ", "|"): n for n, letter in enumerate(info.vocabulary)}
        (folder / "vocab.json").write_text(json.dumps(tokens))
        tokenizer = transformers.Wav2Vec2CTCTokenizer(
            str(folder / "vocab.json"), pad_token=info.vocabulary[0]
        )
    run = transformers.pipeline(
        "automatic-speech-recognition", usual.eval(), None, tokenizer, extractor, device="cpu"
    )

    def transcribe(clips):
        sounds = [samples for _, samples in clips]
        if settings.output == "ctc":
            return [run(np.concatenate(sounds), chunk_length_s=10, stride_length_s=1)["text"]]
        limits = {"num_beams": 1, "max_new_tokens": 100}
        return [heard["text"] for heard in run(sounds, batch_size=8, generate_kwargs=limits)]

    return transcribe


def speed(model, rows, minutes, rival_minutes, folder):
    settings = read_tonal_model(model)[1]
    joined = settings.output == "ctc"
    clips = speech(rows, rival_minutes)

    def wer(transcripts):
        said = [row.text for row, _ in clips]
        pairs = zip([" ".join(said)] if joined else said, transcripts, strict=True)
        strip = settings.strip_tone_marks
        return pooled(word_errors(normalise(a, strip), normalise(b, strip)) for a, b in pairs)

    run, _ = ours(model, speech(rows, minutes), folder, joined=joined)
    own = minutes * 60 / run.seconds
    print(f"{minutes:g} minutes: {own:.1f} times real time, {run.megabytes:.0f} MB")
    for options in ([], ["--greedy"]) if settings.ngrams else ([],):
        run, transcripts = ours(model, clips, folder, *options, joined=joined)
        print(
            f"{rival_minutes:g} minutes {options}: {rival_minutes * 60 / run.seconds:.1f} times "
            f"real time, {run.megabytes:.0f} MB, WER {wer(transcripts):.1%}"
        )
    transcribe = pipeline(model, folder)
    started = time.perf_counter()
    transcripts = transcribe(clips)
    theirs = rival_minutes * 60 / (time.perf_counter() - started)
    print(f"The pipeline: {theirs:.1f} times real time, WER {wer(transcripts):.1%}")
    print(f"Ratio: {own / theirs:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["speed", "memory"])
    parser.add_argument("model", type=Path)
    parser.add_argument("manifest")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rival", type=float, default=6)
    options = parser.parse_args()
    rows = [row for row in read_manifest(options.manifest) if row.split != "train"]
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    with tempfile.TemporaryDirectory() as scratch:
        if options.measure == "speed":
            speed(options.model, rows, options.minutes, options.rival, Path(scratch))
            return
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            fresh.apply(memory, [options.model, long_file(speech(rows, 180), Path(scratch))])


if __name__ == "__main__":
    main()
