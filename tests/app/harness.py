"""A screener with planted verdicts, and a user who drives the app over HTTP."""

import html
import re
import threading
from contextlib import contextmanager
from datetime import date

import numpy as np
from planted_results import said, sent_back

from keenear.app.server import listen
from keenear.core.audio import Audio

RATE_HZ = 48_000
WORD_S = 0.3


def word_wav(before_s=0.3, after_s=0.6):
    """A hiss and then a hum, in a quiet room."""
    rng = np.random.default_rng(0)
    half = int(WORD_S / 2 * RATE_HZ)
    word = [0.05 * rng.standard_normal(half), 0.3 * np.sin(np.arange(half) * 0.04)]
    samples = np.concatenate(
        [np.zeros(int(before_s * RATE_HZ)), *word, np.zeros(int(after_s * RATE_HZ))]
    )
    samples += 0.0005 * rng.standard_normal(len(samples))
    return Audio(samples.astype(np.float32), RATE_HZ).to_wav()


WAV = word_wav()


class PlantedScreener:
    """Hears `habit` in every word; `special` gives a word its own result."""

    def __init__(self):
        self.habit, self.special, self.calls = {}, {}, []

    def check(self, audio, prompt, *, alternatives):
        self.calls.append((audio, prompt, alternatives))
        return self.special.get(prompt) or said(prompt, self.habit)

    def send_back(self, *words):
        self.special |= {word: sent_back(word) for word in words}


@contextmanager
def running(store, screener, lan_address=None):
    server = listen(store, screener, 0, lan_address)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.uvicorn.should_exit = True
        thread.join()


def born(age_months):
    year, month = divmod(12 * date.today().year + date.today().month - 1 - age_months, 12)
    return {"year": str(year), "month": str(month + 1)}


def text_of(response):
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


class User:
    def __init__(self, client):
        self.client = client

    def begin(self, name="Ola", age_months=70, **fields):
        """Fill in the first form, and return the test's address."""
        form = {"name": name, "consent": "on", **born(age_months), **fields}
        response = self.client.post("/start", data=form, follow_redirects=False)
        assert response.status_code == 303, response.text
        return response.headers["location"]

    def step(self, test):
        return self.client.get(f"{test}/step").json()

    def send(self, test, step, action="takes", wav=WAV, **more):
        params = {"turn": step["turn"], "word": step["word"], **more}
        return self.client.post(f"{test}/{action}", params=params, content=wav)

    def answer(self, test, most=200, action="takes"):
        """Answer pictures until the test ends, and return the words asked."""
        step, words = self.step(test), []
        while not step["done"] and len(words) < most:
            words.append(step["word"])
            step = self.send(test, step, action, WAV if action == "takes" else None).json()
            assert step["kept"]
        return words

    def tested(self, name="Ola", age_months=70, **fields):
        test = self.begin(name, age_months, **fields)
        self.answer(test)
        return test

    def read(self, path):
        return text_of(self.client.get(path))

    def judge(self, take, judgement, target=0):
        params = {"target": target, "judgement": judgement}
        return self.client.post(f"/takes/{take.id}/judgement", params=params)


def id_of(path):
    return int(path.rpartition("/")[2])
