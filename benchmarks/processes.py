"""Measure one whole `keenear` process."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

# A child's peak memory starts at its parent's, so a small process stands between the two.
_WATCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str


def measure(*arguments, status=0):
    with tempfile.NamedTemporaryFile("r") as peak:
        command = [sys.executable, "-m", "keenear", *map(os.fspath, arguments)]
        started = time.perf_counter()
        ended = subprocess.run(
            [sys.executable, "-S", "-c", _WATCHER, peak.name, *command],
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - started
        if ended.returncode != status:
            raise SystemExit(f"{command} ended with status {ended.returncode}:\n{ended.stderr}")
        return Measured(seconds, int(peak.read()) / 1024, ended.stdout)
