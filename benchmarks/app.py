"""Time the app's start, every page and an answer over HTTP, for caseloads of several sizes.

    python benchmarks/app.py [--children 200 2000] [--repeats 10]

Every child has a finished test. To spare the disk, they are copies of one child's rows, and share
that child's recordings.
"""

import argparse
import json
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import httpx
from app_server import begin_test, serving, synthetic_word

from keenear.app.folder import DATABASE
from keenear.app.plan import next_step
from keenear.app.records import Child, Take
from keenear.app.store import Store
from keenear.core.audio import read_audio
from keenear.screening.answers import Answers
from keenear.screening.screener import Screener

GROUP_SIZE = 25
PAGES = [
    *("/", "/start", "/group", "/group?page=1", "/group?group=0", "/words", "/rules"),
    *("/children/1", "/children/1/start", "/takes/1/audio", "/takes/1/spectrogram"),
    *(f"/sessions/1/{page}" for page in ("result", "review", "card")),
]
COPIES = """
INSERT INTO sessions SELECT c.id, c.id, day, answers, practice_words, finished
    FROM sessions, children AS c WHERE c.id > 1;
INSERT INTO takes SELECT NULL, c.id, word, result, duration_s, repeated, review, file
    FROM children AS c CROSS JOIN takes WHERE c.id > 1;
UPDATE children SET shown_session_id = id, need = id % 3,
    verdicts = (SELECT verdicts FROM children WHERE id = 1);
"""


def fill(folder, count):
    first = Child("child 0", date(date.today().year - 6, 1, 1), "0", consent=date.today())
    others = [
        replace(first, name=f"child {n}", group_name=str(n // GROUP_SIZE)) for n in range(count)
    ]
    screener, wav = Screener(always_judge=True), synthetic_word(0)
    audio = read_audio(wav, max_s=5)
    with closing(Store(folder)) as store:
        store.add_roster(others)
        test = store.session(store.start_session(1, Answers()))
        while step := next_step(case := store.case(test.id), []):
            take = Take(
                step.picture.word, screener.check(audio, step.picture.word), audio.duration_s
            )
            store.add_take(test, len(case.takes), take, wav)
    with closing(sqlite3.connect(folder / DATABASE)) as database:
        database.executescript(COPIES)


def timed(request, repeats):
    """The slowest includes the first call, which compiles the page's template."""
    times_ms = []
    for _ in range(repeats):
        start = time.perf_counter()
        assert not request().is_error
        times_ms.append(1000 * (time.perf_counter() - start))
    return {"median": round(statistics.median(times_ms), 1), "slowest": round(max(times_ms), 1)}


def measure(folder, repeats):
    start = time.perf_counter()
    with serving(folder) as (_, url), httpx.Client(base_url=url, timeout=120) as client:
        client.get("/").raise_for_status()
        start_s = round(time.perf_counter() - start, 2)
        test, wav = begin_test(client), synthetic_word(1)
        pages = {
            page: timed(lambda page=page: client.get(page), repeats) for page in [*PAGES, test]
        }
        pages["search"] = timed(lambda: client.post("/group", data={"name": "9"}), repeats)
        step = client.get(f"{test}/step").json()

        def answer():
            turn = {"turn": step["turn"], "word": step["word"]}
            response = client.post(f"{test}/takes", params=turn, content=wav)
            step.update(response.json())
            return response

        return {
            "start_s": start_s,
            "pages_ms": pages,
            "answer_ms": timed(answer, min(repeats, 24)),
            "one_groups_workbook_ms": timed(lambda: client.get("/group/workbook?group=0"), 1),
            "delete_ms": timed(lambda: client.post("/children/2/delete"), 1),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--children", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--repeats", type=int, default=10)
    options = parser.parse_args()
    figures = {}
    for count in options.children:
        with tempfile.TemporaryDirectory() as name:
            fill(Path(name), count)
            figures[f"{count} children"] = measure(name, options.repeats)
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
