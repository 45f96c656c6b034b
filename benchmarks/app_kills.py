"""Kill the server during uploads from several clients, and count the confirmed answers lost.

python benchmarks/app_kills.py [--kills 100] [--clients 8]
"""

import argparse
import itertools
import json
import random
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
from app_server import begin_test, serving, synthetic_word

from keenear.app.folder import DATABASE
from keenear.app.store import Store

SEEDS = itertools.count()


def upload_until_killed(client, test, confirmed, flowing):
    """Carry on with `test`, as a reopened tab would, and return the test under way at the kill."""
    with suppress(httpx.TransportError):
        while True:
            test = test or begin_test(client)
            step = client.get(f"{test}/step").raise_for_status().json()
            while not step["done"]:
                seed, answer = next(SEEDS), {"turn": step["turn"], "word": step["word"]}
                reply = client.post(f"{test}/takes", params=answer, content=synthetic_word(seed))
                step = reply.raise_for_status().json()
                if step["kept"]:
                    confirmed.append((int(test.rpartition("/")[2]), answer["turn"], seed))
                    flowing.set()
            test = None
    return test


def count_lost(folder, confirmed):
    """An answer counts as kept only with its result and the very bytes that were sent."""
    with closing(Store(folder)) as store:
        takes = {session: store.case(session).takes for session, _, _ in confirmed}
        return sum(
            turn >= len(takes[session])
            or not takes[session][turn].result
            or store.recording(takes[session][turn]).read_bytes() != synthetic_word(seed)
            for session, turn, seed in confirmed
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--clients", type=int, default=8)
    options = parser.parse_args()
    rng, confirmed, tests = random.Random(0), [], [None] * options.clients
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(options.clients) as pool:
        for _ in range(options.kills):
            with serving(name) as (process, url), httpx.Client(base_url=url, timeout=60) as client:
                flowing = threading.Event()
                jobs = [
                    pool.submit(upload_until_killed, client, t, confirmed, flowing) for t in tests
                ]
                flowing.wait(60)
                time.sleep(rng.uniform(0, 0.4))
                process.kill()
                tests = [job.result() for job in jobs]
        lost = count_lost(Path(name), confirmed)
        with closing(sqlite3.connect(Path(name, DATABASE))) as database:
            (integrity,) = database.execute("PRAGMA integrity_check").fetchone()
    counts = {"confirmed": len(confirmed), "lost": lost, "integrity": integrity}
    print(json.dumps(vars(options) | counts))


if __name__ == "__main__":
    main()
