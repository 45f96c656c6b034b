import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from keenear.cli.main import main

os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def say(tmp_path_factory):
    """Synthetic Polish speech as a WAV file. It exercises the code and says nothing of accuracy."""
    if not shutil.which("espeak-ng"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("espeak-ng is not installed")
    folder = tmp_path_factory.mktemp("speech")

    def speak(text, voice="m3"):
        path = folder / f"{text}-{voice}.wav"
        if not path.exists():
            subprocess.run(["espeak-ng", "-v", f"pl+{voice}", "-w", path, text], check=True)
        return path

    return speak


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the program in this process; gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["keenear", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
