"""The processes of a run, for the work around the loop that they can share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from accelerate.utils import gather_object

from keenear.core.workers import map_in_threads
from keenear.training.progress import Reporter

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Team:
    """Without an accelerator, as in a dry run, it is this process alone."""

    reporter: Reporter
    accelerator: Any = None

    @property
    def device(self) -> torch.device:
        return self.accelerator.device if self.accelerator else torch.device("cpu")

    @property
    def leads(self) -> bool:
        """True of the one process that writes the results."""
        return self.accelerator is None or bool(self.accelerator.is_main_process)

    @property
    def size(self) -> int:
        return self.accelerator.num_processes if self.accelerator else 1

    def forget_networks(self) -> None:
        """The accelerator holds on to every network that it has wrapped, and so to its memory."""
        self.accelerator.free_memory()

    def share(
        self, work: Callable[[Sequence[Item]], Iterable[Result]], items: Sequence[Item], title: str
    ) -> list[Result]:
        """Each process works on its part of the items, and all get every result, in order."""
        own = items[self.accelerator.process_index if self.accelerator else 0 :: self.size]
        results = list(self.reporter.track(work(own), title, len(own)))
        parts = gather_object([results]) if self.size > 1 else [results]
        return [parts[index % self.size][index // self.size] for index in range(len(items))]

    def map(
        self, work: Callable[[Item], Result], items: Sequence[Item], title: str
    ) -> list[Result]:
        """`share` for work on single items, spread over each process's cores too."""
        return self.share(lambda own: map_in_threads(work, own), items, title)
