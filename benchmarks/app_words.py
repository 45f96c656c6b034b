"""One whole picture test in Chromium, with real recordings played into the page's microphone.

    python benchmarks/app_words.py MANIFEST [--screenshots DIR]

A picture whose word the manifest lacks is skipped. The run uses the real server and the bundled
model, and times each answer from the end of its upload until the page holds the next picture.
"""

import argparse
import base64
import json
import shutil
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx
from app_server import begin_test, serving
from playwright.sync_api import sync_playwright

from keenear.app.pictures import all_pictures
from keenear.app.store import Store
from keenear.core.manifest import read_manifest

# Chromium's own fake microphone loops one file, so it cannot follow the pictures.
MICROPHONE = """
const room = new AudioContext();
const microphone = room.createMediaStreamDestination();
const silence = new ConstantSourceNode(room, { offset: 0 });
silence.connect(microphone);
silence.start();
navigator.mediaDevices.getUserMedia = async () => microphone.stream;
window.say = async (base64) => {
  await room.resume();
  const wav = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const voice = new AudioBufferSourceNode(room, { buffer: await room.decodeAudioData(wav.buffer) });
  voice.connect(microphone);
  voice.start(room.currentTime + 0.3);
};
"""
AFTER_REPLIES_MS = """() => {
  const requests = performance.getEntriesByType("resource");
  const replies = requests.filter(({ name }) => name.includes("?turn="));
  const pictures = performance.getEntriesByName("next-picture");
  return pictures.map((shown, n) => shown.startTime + shown.duration - replies[n].responseStart);
}"""


def name_pictures(page, rows):
    """Each answer's time. Only the browser's network layer knows when an upload ended."""
    waits_ms = []

    def note_wait(event):
        if "?turn=" in event["response"]["url"]:
            timing = event["response"]["timing"]
            waits_ms.append(timing["receiveHeadersStart"] - timing["sendEnd"])

    network = page.context.new_cdp_session(page)
    network.on("Network.responseReceived", note_wait)
    network.send("Network.enable")
    page.evaluate("performance.setResourceTimingBufferSize(1000)")
    page.click("#begin")
    while not page.locator("#done").is_visible():
        picture = all_pictures([])[page.inner_text("#word")]
        turn = page.get_attribute("#play", "data-turn")
        if row := next((rows[w] for w in (picture.word, *picture.also) if w in rows), None):
            page.keyboard.press("Space")
            page.evaluate("wav => say(wav)", base64.b64encode(row.audio(60).to_wav()).decode())
        else:
            page.click("#skip", delay=600)  # Any quicker, two skips would be a double click.
        page.locator(f"#done:visible, #play:not([data-turn='{turn}'])").first.wait_for()
    return [sum(parts) for parts in zip(waits_ms, page.evaluate(AFTER_REPLIES_MS), strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--screenshots", type=Path)
    options = parser.parse_args()
    rows = {row.text: row for row in read_manifest(options.manifest)}
    with tempfile.TemporaryDirectory() as name:
        with (
            serving(name) as (_, url),
            httpx.Client(base_url=url) as client,
            sync_playwright() as p,
        ):
            test = begin_test(client)
            page = p.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                base_url=url
            )
            page.add_init_script(MICROPHONE)
            page.goto(test)
            start = time.perf_counter()
            times_ms = name_pictures(page, rows)
            test_s = time.perf_counter() - start
            for part in ("result", "review") if options.screenshots else ():
                page.goto(f"{test}/{part}")
                page.screenshot(path=options.screenshots / f"real-{part}.png", full_page=True)
        with closing(Store(Path(name))) as store:
            case = store.case(1)
    times_ms = [ms for ms, take in zip(times_ms, case.takes, strict=True) if take.result]
    results = [heard.program for heard in case.heard]
    outcome = {
        "test_s": round(test_s),
        "recordings": len(results),
        "skipped": [take.word for take in case.takes if not take.result],
        "sent_back": [f"{r.prompt}: {r.reason}" for r in results if r.status == "retry"],
        "flagged": [f"{r.prompt}: {r.heard}" for r in results if r.status == "flagged"],
        "series": case.verdicts,
        "next_picture_ms": {
            "median": round(statistics.median(times_ms)),
            "slowest": round(max(times_ms)),
        },
    }
    print(json.dumps(outcome, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
