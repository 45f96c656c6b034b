"""Chromium, with a file as the microphone, and a real server."""

import os
import shutil

import httpx
import pytest
from app.browser.driving import visiting
from app.harness import User, running, word_wav
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    microphone = tmp_path_factory.mktemp("microphone") / "word.wav"
    microphone.write_bytes(word_wav(before_s=0.3, after_s=0.55))
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def server(store, screener):
    with running(store, screener) as server:
        yield server


@pytest.fixture
def page(browser, server):
    with visiting(browser, server) as context:
        yield context.new_page()


@pytest.fixture
def user(server):
    with httpx.Client(base_url=server.url) as client:
        yield User(client)
