"""Driving and inspecting a page in Chromium.

Set KEENEAR_SCREENSHOTS to a folder to keep a picture of every page, and the printed ones as PDF.
"""

import io
import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE, LAPTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 720}
SCREENSHOTS = os.environ.get("KEENEAR_SCREENSHOTS")
expect.set_options(timeout=20_000)


@contextmanager
def visiting(browser, server, permissions=("microphone",)):
    """A browser profile that fails the test on a script error or a request to another host."""
    origin = server.url.partition("/?")[0].rstrip("/")
    context = browser.new_context(
        base_url=origin, viewport=LAPTOP, permissions=permissions, ignore_https_errors=True
    )
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
    try:
        yield context
    finally:
        context.close()
    assert faults == []


def inspect(page, name, printed_pages=None):
    """The page passes axe-core, fits both widths and, if it is for printing, fits its paper."""
    page.wait_for_load_state()
    for label, size in (("phone", PHONE), ("laptop", LAPTOP)):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if SCREENSHOTS:
            path = Path(SCREENSHOTS, f"{name}-{label}.png")
            page.screenshot(path=path, full_page=True, animations="disabled")
    results = Axe().run(page)
    assert results.violations_count == 0, f"{name}: {results.generate_report()}"
    if printed_pages:
        path = SCREENSHOTS and Path(SCREENSHOTS, f"{name}.pdf")
        pdf = page.pdf(path=path, prefer_css_page_size=True)
        assert 1 <= len(re.findall(rb"/Type /Page\b", pdf)) <= printed_pages, name


def press(page, name, role="link"):
    """Reach a control with Tab alone, and press Enter."""
    control = page.get_by_role(role, name=name).first.element_handle()
    for _ in range(80):
        if control.evaluate("element => element === document.activeElement"):
            page.keyboard.press("Enter")
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {name}")


def begin(page):
    expect(page.get_by_text("Mikrofon działa.")).to_be_visible()
    expect(page.locator("#begin")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#record")).to_be_focused()


@contextmanager
def next_picture(page):
    turn = page.locator("#play").get_attribute("data-turn")
    yield
    page.locator(f"#done:visible, #play:not([data-turn='{turn}'])").first.wait_for()


def speak(page, words=100):
    """Press the space bar for each picture; the recording has to stop by itself."""
    for _ in range(words):
        if page.locator("#done").is_visible():
            return
        with next_picture(page):
            page.keyboard.press("Space")
        assert not re.search("źle|błąd|→|brzmiało", page.locator("main").inner_text())


def choose_file(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return io.BytesIO(Path(started.value.path()).read_bytes())
