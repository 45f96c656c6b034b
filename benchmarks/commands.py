"""Time the commands that have no rival, as whole processes, on one input and on ten times as much.

    python benchmarks/commands.py --polish MANIFEST --bantu MANIFEST

The Polish manifest needs 600 test rows, and the Bantu one 4,000 rows.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from app import fill
from praatio import textgrid
from processes import measure

from keenear.app.folder import DATABASE, RECORDINGS
from keenear.core.audio import MODEL_RATE_HZ, Audio
from keenear.core.manifest import read_manifest
from keenear.core.tables import write_tsv


def show(name, *arguments):
    run = measure(*arguments)
    print(f"{name}: {run.seconds:.2f} s, {run.megabytes:.0f} MB", flush=True)


def listed(rows, path):
    path.parent.mkdir()
    lines = ([row.file.resolve(), row.text, row.speaker, row.split] for row in rows)
    write_tsv(path, ["path", "text", "speaker", "split"], lines)
    return path


def corpus(rows, folder):
    source = listed(rows, folder / "corpus/clips.tsv").parent
    show(f"import, {len(rows)} clips", "import", "folder", source, "--out", folder / "out.tsv")


def tone(rows, seconds, folder):
    samples = np.concatenate([row.audio(60).at_rate() for row in rows[:seconds]])
    clip = folder / "clip.wav"
    clip.write_bytes(Audio(samples[: seconds * MODEL_RATE_HZ], MODEL_RATE_HZ).to_wav())
    show(f"tone, {seconds} s", "tone", clip, "--out", folder / "clip.png")


def words(rows, folder):
    manifest = listed(rows, folder / "words/words.tsv")
    show(f"evaluate, {len(rows)} words", "evaluate", "--manifest", manifest)
    for number, row in enumerate(rows):
        copy = manifest.parent / row.speaker / f"{number}{row.file.suffix}"
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(row.file, copy)
        end_s, grid = row.audio(60).duration_s, textgrid.Textgrid()
        grid.addTier(textgrid.IntervalTier("words", [(0, end_s, row.text)], 0, end_s))
        grid.save(str(copy.with_suffix(".TextGrid")), "long_textgrid", includeBlankSpaces=True)
    show(f"textgrids, {len(rows)} words", "textgrids", manifest.parent, "--out", folder / "t.tsv")


def caseload(children, folder):
    data, file = folder / "data", folder / "backup.zip"
    fill(data, children)
    with closing(sqlite3.connect(data / DATABASE)) as database, database:
        for take, shared in database.execute("SELECT id, file FROM takes").fetchall():
            own = f"1/{take:x}.wav"
            shutil.copy(data / RECORDINGS / shared, data / RECORDINGS / own)
            database.execute("UPDATE takes SET file = ? WHERE id = ?", (own, take))
    show(f"backup, {children} tests", "backup", file, "--data", data)
    show(f"restore, {file.stat().st_size / 1e6:.0f} MB", "restore", file, "--data", folder / "new")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--polish", required=True)
    parser.add_argument("--bantu", required=True)
    options = parser.parse_args()
    polish = [row for row in read_manifest(options.polish) if row.split == "test"]
    bantu = read_manifest(options.bantu)
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as name:
            corpus(bantu[: 400 * size], Path(name))
            tone(bantu, 17 * size, Path(name))
            words(polish[: 60 * size], Path(name))
            caseload(10 * size, Path(name))


if __name__ == "__main__":
    main()
