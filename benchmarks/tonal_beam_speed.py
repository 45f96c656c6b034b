"""Our n-gram beam search beside pyctcdecode with KenLM, on the same CTC output and text.

    python -m venv rival && rival/bin/pip install pyctcdecode kenlm rapidfuzz
    python benchmarks/tonal_beam_speed.py MODEL MANIFEST --python rival/bin/python --lmplz PROGRAM

pyctcdecode needs numpy 1, hence its own environment. `lmplz` is built from KenLM's source. Both
sides learn from the training sentences and are tuned on dev; the other held-out rows are timed
and scored, on one core.
"""

import argparse
import pickle
import subprocess
import tempfile
import time
from pathlib import Path

from keenear.core.manifest import read_manifest
from keenear.core.workers import map_in_threads
from keenear.tonal.beam import BeamSearch
from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.error_rates import pooled, word_errors
from keenear.tonal.ngram import load_ngrams
from keenear.tonal.pieces import cut_pieces
from keenear.tonal.text import normalise

MOST_CLIPS = 200


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("manifest")
    parser.add_argument("--python", required=True)
    parser.add_argument("--lmplz", required=True)
    options = parser.parse_args()
    recogniser = CtcRecogniser(options.model, greedy=True)
    settings, vocabulary = recogniser.settings, recogniser.vocabulary
    [(language, fusion)] = settings.ngrams.items()
    rows = read_manifest(options.manifest)

    def text(row):
        return normalise(row.text, settings.strip_tone_marks)

    def heard(chosen):
        def one(row):
            [piece] = cut_pieces(row.file, settings.piece_s)
            return text(row), recogniser.log_probs(piece.samples)

        return list(map_in_threads(one, chosen[:: -(-len(chosen) // MOST_CLIPS)]))

    dev = heard([row for row in rows if row.split == "dev"])
    test = heard([row for row in rows if row.split not in ("train", "dev")])
    model = load_ngrams(options.model, {language: fusion.order}, len(vocabulary))[language]
    search = BeamSearch(model, fusion)
    started = time.perf_counter()
    found = ["".join(vocabulary[token] for token in search(scores)) for _, scores in test]
    seconds = time.perf_counter() - started
    wer = pooled(word_errors(said, own) for (said, _), own in zip(test, found, strict=True))
    print(f"{len(test)} clips, beam {fusion.beam}\nkeenear: {seconds:.2f} s, WER {wer:.1%}")

    held_out = {text(row) for row in rows if row.split != "train"}
    sentences = "\n".join(sorted({text(row) for row in rows} - held_out)) + "\n"
    with tempfile.TemporaryDirectory() as scratch:
        arpa, task = Path(scratch, "words.arpa"), Path(scratch, "task.pickle")
        build = [options.lmplz, "-o", "4", "-S", "200M", "--discount_fallback", "--arpa", arpa]
        subprocess.run(build, input=sentences.encode(), check=True, capture_output=True)
        plain = [[(said, scores.tolist()) for said, scores in own] for own in (dev, test)]
        task.write_bytes(pickle.dumps((["", *vocabulary[1:]], fusion.beam, *plain)))
        rival = Path(__file__).with_name("tonal_beam_rival.py")
        subprocess.run([options.python, rival, arpa, task], check=True)


if __name__ == "__main__":
    main()
