"""A tonal model's evaluation at the terminal."""

from collections.abc import Sequence
from pathlib import Path

from keenear.cli.tonal_display import print_report, progress_bar
from keenear.cli.tonal_models import open_transcriber
from keenear.core.manifest import Row
from keenear.tonal.evaluation import Evaluation, evaluate_model
from keenear.tonal.evaluation_report import html_report, notes, sections

__all__ = ["evaluate", "html_report", "show"]


def evaluate(folder: Path, rows: Sequence[Row], split: str | None) -> Evaluation:
    with progress_bar() as bar:
        return evaluate_model(
            open_transcriber(folder),
            folder,
            rows,
            split,
            lambda items, total: bar.track(items, total, description="Transcribing"),
        )


def show(evaluation: Evaluation) -> None:
    print_report(sections(evaluation), notes(evaluation))
