"""What a run tells its user: a bar on a terminal, and lines that also go to `train.log`."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")
LOG_FILE = "train.log"


class Reporter:
    """Silent unless `speaks`, which is true of one process in a run."""

    def __init__(self, folder: Path | None, speaks: bool = True) -> None:
        self._log = folder / LOG_FILE if folder and speaks else None
        self._console = Console(stderr=True, quiet=not speaks, markup=False, highlight=False)
        self._started = time.monotonic()

    def say(self, message: str) -> None:
        line = f"{timedelta(seconds=round(time.monotonic() - self._started))}  {message}"
        self._console.print(line, soft_wrap=True)
        if self._log:
            with self._log.open("a", encoding="utf-8") as file:
                print(line, file=file)

    def track(self, items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
        hidden = self._console.quiet or not self._console.is_terminal
        yield from track(items, title, total, console=self._console, transient=True, disable=hidden)
