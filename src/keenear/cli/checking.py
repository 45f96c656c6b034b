"""Check a long manifest in several processes.

Two fifths of a word's time is Python's own, so threads wait for one another. The Python interface
keeps to threads, as processes would run its caller's script again.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from keenear.core.errors import KeenearError
from keenear.core.manifest import Row
from keenear.core.workers import count_workers
from keenear.screening.results import Result

if TYPE_CHECKING:
    from keenear.screening.screener import Screener

ROWS_A_PROCESS = 150  # Fewer would not pay for its start.
_ROWS_A_MESSAGE = 8


def check_rows(rows: Sequence[Row], model: Path | None, **options: Any) -> Iterator[Result]:
    """As `Screener(model, **options).check_rows(rows)`."""
    processes = min(count_workers(), len(rows) // ROWS_A_PROCESS)
    if processes < 2:
        yield from _screener(model, **options).check_rows(rows)
        return
    pool = _start_pool(processes)
    try:
        yield from pool.map(partial(_check, model, **options), rows, chunksize=_ROWS_A_MESSAGE)
    except BrokenExecutor as error:
        raise KeenearError(
            "A worker was stopped before all rows were checked, perhaps for lack of memory."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_pool(processes: int) -> ProcessPoolExecutor:
    """Outside Windows, workers inherit a deafness to Ctrl-C that covers their first imports too."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _follow_parent)
        for _ in range(processes):
            pool.submit(int)  # Each starts a worker.
        return pool
    finally:
        signal.signal(signal.SIGINT, handler)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave, daemon=True).start()


def _check(model: Path | None, row: Row, **options: Any) -> Result:
    return _own_screener(model, **options).check_row(row)


@cache
def _own_screener(model: Path | None, **options: Any) -> "Screener":
    threadpool_limits(1, "blas")
    return _screener(model, **options)


def _screener(model: Path | None, **options: Any) -> "Screener":
    from keenear.screening.screener import Screener  # A process that only deals rows needs none.

    return Screener(model, **options)
