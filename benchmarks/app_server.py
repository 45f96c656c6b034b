"""What the app's benchmarks share: `keenear serve` as a process, and a test begun over HTTP."""

import secrets
import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import numpy as np

from keenear.core.audio import Audio


@contextmanager
def serving(folder):
    """Yield the process and its address; kill it afterwards."""
    options = ["--port", "0", "--no-browser", "--data", str(folder)]
    command = [sys.executable, "-m", "keenear", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            line = next(line for line in process.stdout if "is running at" in line)
            yield process, line.partition("is running at ")[2].split()[0]
        finally:
            process.kill()


def begin_test(client):
    """Add a six-year-old, and return the path of their test."""
    form = {
        "name": secrets.token_hex(8),
        "consent": "on",
        "month": 1,
        "year": date.today().year - 6,
    }
    return client.post("/start", data=form).headers["location"]


def synthetic_word(seed):
    """A hiss and a buzz in 1.5 s at 48 kHz, as the page would send a word; each seed differs."""
    samples = 0.0005 * np.random.default_rng(seed).standard_normal(72_000)
    samples[20_000:27_000] *= 100
    samples[27_000:42_000] += 0.2 * (np.arange(15_000) % 190 / 95 - 1)
    return Audio(samples.astype(np.float32), 48_000).to_wav()
