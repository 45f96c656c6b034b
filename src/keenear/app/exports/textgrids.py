"""Recordings with Praat TextGrids that hold both judgements."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from praatio import textgrid

from keenear.app.case import Heard
from keenear.app.exports.archive import Entry
from keenear.app.records import Child
from keenear.app.review import judgement_of
from keenear.app.store import Store


def recordings_with_textgrids(store: Store, children: Iterable[Child]) -> Iterator[Entry]:
    """A folder for each child and, within it, for each session."""
    for child in children:
        for case in store.cases(child.id):
            folder = f"{_file_name(child.name)}-{child.id}/{case.session.day}-{case.session.id}"
            for number, heard in enumerate(case.heard, 1):
                stem = f"{folder}/{number:02}-{_file_name(heard.result.prompt)}"
                if wav := store.wav(heard.take):
                    yield f"{stem}.wav", wav
                yield f"{stem}.TextGrid", _textgrid(heard)


def _file_name(text: str) -> str:
    return "_".join(re.findall(r"\w+", text))[:60] or "_"


def _textgrid(heard: Heard) -> bytes:
    """The judgements span the file, because an omitted or unjudged sound has no time."""
    targets, duration_s = heard.program.targets, heard.take.duration_s
    labels = {
        "word": heard.program.prompt,
        "program": " ".join(f"{t.target}>{judgement_of(t)}" for t in targets),
        "therapist": " ".join(
            f"{targets[index].target}>{said}" for index, said in sorted(heard.take.review.items())
        ),
    }
    tiers = {name: [(0.0, duration_s, label)] if label else [] for name, label in labels.items()}
    spans = tiers["targets_approximate"] = []
    for target in targets:
        start_s = max(target.start_s or 0.0, spans[-1][1] if spans else 0.0)
        end_s = min(target.end_s or 0.0, duration_s)
        if start_s < end_s:
            spans.append((start_s, end_s, target.target))
    grid = textgrid.Textgrid()
    for name, entries in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, entries, 0.0, duration_s))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "take.TextGrid")
        grid.save(str(path), "long_textgrid", includeBlankSpaces=True)
        return path.read_bytes()
