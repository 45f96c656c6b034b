"""What the screener says of correct words that were recorded badly.

python benchmarks/screening_robustness.py SPLIT MANIFEST...
"""

import sys
from collections import Counter

import numpy as np

from keenear.core.audio import Audio, to_int16
from keenear.core.manifest import read_manifests
from keenear.core.speech import MARGIN_S, find_speech
from keenear.core.workers import map_in_threads
from keenear.screening.prompts import Prompt
from keenear.screening.screener import Screener

WORDS = 150


def variants(audio, rng):
    samples, rate = audio.samples, audio.rate_hz
    speech = find_speech(audio)
    start = max(0, round((speech.offset_s + MARGIN_S) * rate))
    length = round(speech.duration_s * rate)
    level = samples[start : start + length].std()
    full = samples / np.abs(samples).max()

    def noisy(sound, snr_db):
        return sound + rng.normal(0, level * 10 ** (-snr_db / 20), len(sound))

    return {
        "as recorded": samples,
        "peak at -40 dBFS, 16 bits": to_int16(full / 100) / 32768,
        "3 s of quiet on each side": noisy(np.pad(samples, 3 * rate), 50),
        "trimmed to the word": samples[start : start + length],
        **{f"white noise at {snr} dB SNR": noisy(samples, snr) for snr in (30, 20, 10, 0)},
        "clipped at half its peak": np.clip(full * 2, -1, 1),
        "clipped at a tenth of its peak": np.clip(full * 10, -1, 1),
        "telephone band": Audio(audio.at_rate(8000), 8000).at_rate(rate),
        "said twice": np.concatenate([samples, np.zeros(rate // 2), samples]),
        "first 40% lost": samples[start + length * 2 // 5 :],
        "last 40% lost": samples[: start + length * 3 // 5],
    }


def main(split, *manifests):
    screener = Screener()
    rows = [r for r in read_manifests(manifests) if r.split == split and " " not in r.text]
    rows = [row for row in rows if Prompt.parse(row.text).targets]
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))[:WORDS]]

    def run(row):
        audio = row.audio(60)
        changed = variants(audio, np.random.default_rng(row.line))
        return {
            name: screener.check(Audio(samples.astype(np.float32), audio.rate_hz), row.text)
            for name, samples in changed.items()
        }

    results = list(map_in_threads(run, rows))
    for name in results[0]:
        print(f"{name:32}", dict(Counter(r[name].reason or r[name].status for r in results)))


if __name__ == "__main__":
    main(*sys.argv[1:])
