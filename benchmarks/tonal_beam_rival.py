"""pyctcdecode's side of tonal_beam_speed.py, which runs it in another environment."""

import pickle
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from pyctcdecode import build_ctcdecoder
from rapidfuzz.distance import Levenshtein


def main(arpa, task):
    labels, beam, *splits = pickle.loads(Path(task).read_bytes())
    dev, test = ([(said, np.float32(scores)) for said, scores in own] for own in splits)
    decoder = build_ctcdecoder(labels, arpa)

    def wer(weights, clips):
        alpha, beta, unknown = weights
        decoder.reset_params(alpha=alpha, beta=beta, unk_score_offset=unknown)
        pairs = [(said.split(), decoder.decode(scores, beam).split()) for said, scores in clips]
        return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(a) for a, _ in pairs)

    grid = product((0.25, 0.5, 0.9), (0.0, 1.5), (-10.0, -3.0, -1.0))
    best = min(grid, key=lambda weights: wer(weights, dev))
    started = time.perf_counter()
    rate = wer(best, test)
    print(f"pyctcdecode: {time.perf_counter() - started:.2f} s, WER {rate:.1%}, weights {best}")


if __name__ == "__main__":
    main(*sys.argv[1:])
