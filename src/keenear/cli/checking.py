"""Check a long manifest in several processes.

Two fifths of a word's time is Python's own, so threads wait for one another. The Python interface
keeps to threads, as processes would run its caller's script again.
"""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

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
    # Ctrl-C is for this process to answer.
    quiet = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(processes, signal.signal, quiet) as pool:
        yield from pool.imap(partial(_check, model, **options), rows, _ROWS_A_MESSAGE)


def _check(model: Path | None, row: Row, **options: Any) -> Result:
    return _own_screener(model, **options).check_row(row)


@cache
def _own_screener(model: Path | None, **options: Any) -> "Screener":
    threadpool_limits(1, "blas")
    return _screener(model, **options)


def _screener(model: Path | None, **options: Any) -> "Screener":
    from keenear.screening.screener import Screener  # A process that only deals rows needs none.

    return Screener(model, **options)
