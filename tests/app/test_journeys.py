"""Chromium through the parent's and the therapist's journeys, with a file as the microphone.

Set KEENEAR_SCREENSHOTS to a folder to keep a picture of every page, and the printed ones as PDF.
"""

import errno
import io
import os
import re
import shutil
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

import httpx
import numpy as np
import openpyxl
import pytest
from app.harness import WAV, WORD_S, User, born, running, word_wav
from axe_playwright_python.sync_playwright import Axe
from planted_results import HABITS, said
from playwright.sync_api import expect, sync_playwright

from keenear.app import store as store_module
from keenear.app.plan import MOST
from keenear.app.records import Child
from keenear.app.spectrogram import spectrogram_png
from keenear.core.audio import read_audio
from keenear.screening.answers import Answers

PHONE, LAPTOP = {"width": 375, "height": 667}, {"width": 1280, "height": 720}
SCREENSHOTS = os.environ.get("KEENEAR_SCREENSHOTS")
expect.set_options(timeout=20_000)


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


def test_the_parents_journey(page, user, store, screener):
    screener.habit = HABITS["sz>s"]
    screener.send_back("żaba")
    page.goto("/")
    inspect(page, "home")
    press(page, "Zacznij test")
    page.get_by_label("Jestem rodzicem").press("Space")
    page.get_by_label("Imię lub pseudonim").fill("Ola")
    for field, value in born(63).items():
        page.locator(f"[name={field}]").select_option(value=value)
    for answer in page.get_by_label("Nie lub nie wiem").all():
        answer.press("Space")
    inspect(page, "first-test")
    press(page, "Dalej", "button")
    expect(page.get_by_text("Mikrofon działa.")).to_be_visible()
    inspect(page, "microphone")
    begin(page)

    speak(page, 2)
    expect(page.locator("#cheer")).to_have_text("Powiedz jeszcze raz!")
    expect(page.locator("#hint")).to_have_text("W tle było za głośno.")
    inspect(page, "again")
    speak(page, 2)
    expect(page.locator("#word")).to_have_text("miś")
    page.get_by_label("powtarza za mną").click()
    expect(page.locator("#record")).to_be_focused()
    speak(page, 1)
    with page.expect_response("**/audio") as playback:
        press(page, "Odtwórz poprzednie", "button")
    assert playback.value.ok
    with next_picture(page):
        press(page, "Pomiń", "button")
    speak(page, 1)
    with page.expect_response("**/repeated?*"):
        page.get_by_label("było powtórzone").check()
    assert [(take.word, take.repeated, bool(take.file)) for take in store.case(1).takes] == [
        ("samolot", False, True),
        *[("żaba", False, True)] * 3,
        ("miś", True, True),
        ("zebra", False, False),
        ("szalik", True, True),
    ]

    tab, page = page, page.context.new_page()
    tab.close()
    page.goto("/")
    press(page, "Dokończ")
    begin(page)
    expect(page.locator("#word")).to_have_text("ślimak")
    with next_picture(page):
        page.locator("#record").dblclick()
    speak(page, 5)
    inspect(page, "picture")
    speak(page)
    inspect(page, "done")
    # The pre-roll, the word and the pause that ended the take.
    durations_s = [audio.duration_s for audio, _, _ in screener.calls]
    assert np.median(durations_s) == pytest.approx(0.5 + WORD_S + 0.7, abs=0.1)
    for audio, _, _ in screener.calls:
        assert audio.rate_hz >= 44_100
        # The word's level is untouched, as it would not be under gain control.
        assert np.abs(audio.samples).max() == pytest.approx(0.3, abs=0.04)
        assert (np.abs(audio.samples) > 0.01).sum() > 0.5 * WORD_S * audio.rate_hz

    press(page, "Pokaż wynik")
    expect(page.locator("h1")).to_have_text(
        "Niektóre głoski brzmiały inaczej i warto je obserwować."
    )
    expect(page.locator("#series-sz")).to_contain_text(
        re.compile(r"sz brzmiało jak s.* w 8 z 8 słów")
    )
    with page.expect_response("**/audio"):
        press(page, "szalik", "button")
    inspect(page, "result", printed_pages=1)
    press(page, "English")
    expect(page.locator("#series-sz")).to_contain_text("sz sounded like s")
    press(page, "Polski")
    page.wait_for_url("**lang=pl")

    press(page, "Krótkie ćwiczenie", "button")
    expect(page.locator("#check")).to_contain_text("zaokrąglijcie wargi")
    begin(page)
    speak(page)
    press(page, "Pokaż wynik")
    expect(page.locator(".word")).to_have_count(6)
    inspect(page, "practice")
    press(page, "Gotowe")
    page.wait_for_url("**/children/1")
    inspect(page, "child")

    screener.habit, screener.special = {}, {}
    press(page, "Nowy test")
    press(page, "Dalej", "button")
    page.wait_for_url("**/sessions/3")
    user.answer("/sessions/3")
    page.reload()
    expect(page.locator("#series-sz")).to_contain_text("wtedy 8 z 8, teraz 0 z 8")
    inspect(page, "later-result", printed_pages=1)
    press(page, "Zmień odpowiedzi")
    page.get_by_label("Tak", exact=True).first.press("Space")
    inspect(page, "answers")
    press(page, "Zapisz", "button")
    expect(page.locator("h1")).to_have_text("Warto pokazać wymowę dziecka logopedzie.")

    page.goto("/children/1")
    press(page, "Usuń dziecko")
    page.wait_for_url("**/delete")
    inspect(page, "delete")
    press(page, "Usuń na zawsze", "button")
    expect(page.get_by_role("link", name="Zacznij test")).to_be_visible()
    assert store.caseload() == []
    page.goto("/children/1")
    inspect(page, "error")


def choose_file(page, name, data):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").set_input_files(file)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return io.BytesIO(Path(started.value.path()).read_bytes())


def test_the_therapists_journey(page, user, store, screener):
    birthday = "14.{month}.{year}".format(**born(70))
    roster = ["Lista dzieci;;", "Lp.;Nazwisko i imię;Data urodzenia"]
    roster += [
        f"{n};{name};{birthday}" for n, name in enumerate(["Ala", "Łucja", "Żak <b>", "=1+1"])
    ]
    page.goto("/")
    press(page, "Otwórz listę dzieci")
    page.wait_for_url("**/group")
    inspect(page, "empty-group")
    choose_file(page, "Żabki.csv", b"nothing")
    press(page, "Wczytaj", "button")
    expect(page.get_by_role("alert")).to_contain_text("Nie udało się odczytać listy")
    choose_file(page, "Żabki.csv", "\r\n".join(roster).encode("cp1250"))
    press(page, "Wczytaj", "button")
    expect(page.get_by_role("status")).to_have_text("Dodane dzieci: 4.")

    press(page, "Słowa")
    page.get_by_label("Słowo", exact=True).fill("Szyszka")
    page.get_by_label("Inne uznawane").fill("szyszeczka")
    choose_file(page, "szyszka.png", b"not a picture")
    press(page, "Zapisz", "button")
    expect(page.get_by_role("alert")).to_contain_text("Tego obrazka nie da się odczytać")
    choose_file(page, "szyszka.png", spectrogram_png(read_audio(WAV, max_s=5)))
    press(page, "Zapisz", "button")
    expect(page.get_by_role("status")).to_have_text("Zapisano słowo „szyszka”.")
    inspect(page, "words")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    page.goto("/children/new?group=Żabki")
    inspect(page, "new-child")
    for child in (1, 2):
        page.goto(f"/children/{child}")
        page.get_by_label("Opiekun zgadza się").press("Space")
        page.get_by_label("Osobna, dobrowolna zgoda").set_checked(child == 2)
        press(page, "Zapisz", "button")
        expect(page.get_by_role("status")).to_have_text("Zapisano.")
    page.goto("/children/1/start")
    for test, habit in ((1, {}), (2, HABITS["sz>s"])):
        screener.habit = habit
        screener.special = {"lis": said("lis", {"s": "ɕ"})} if habit else {}
        press(page, "Dalej", "button")
        begin(page)
        speak(page, 2)
        assert user.answer(f"/sessions/{test}")[-1] == "szyszka"
        page.reload()
        press(page, "Następne dziecko")
        page.wait_for_url("**/start")
    inspect(page, "start")

    page.goto("/group?group=Żabki")
    expect(page.locator(".name")).to_have_text(["Łucja", "=1+1", "Żak <b>", "Ala"])
    inspect(page, "group")
    press(page, "Odsłuch i ocena")
    page.wait_for_url("**/review")
    inspect(page, "review")
    assert page.locator(".spectrogram img").first.evaluate("image => image.naturalWidth") == 720
    expect(page.locator(".target select").first).to_be_focused()
    with page.expect_response("**/audio"):
        page.keyboard.press("p")
    # samolot: agree; żaba: agree; miś: a distortion; zebra: as ź; then back, to undo it.
    for key in ("Enter", "Enter", "5", "4", "k", "0", "j", "1"):
        page.keyboard.press(key)
    expect(page.locator("[data-series='ś']")).to_contain_text("do logopedy")
    with page.expect_response("**/judgement?*omitted"):
        page.keyboard.press("6")
    reviews = [take.review for take in store.case(2).takes[:6]]
    assert reviews == [{0: "s"}, {0: "z"}, {0: "distorted"}, {}, {0: "ʂ"}, {0: "omitted"}]

    page.goto("/sessions/2/card")
    expect(page.locator("table")).to_contain_text("żaba → z*")
    inspect(page, "card", printed_pages=1)
    page.goto("/rules")
    expect(page.locator("main")).to_contain_text("Sprawdzone przez: (jeszcze nie sprawdzono)")
    inspect(page, "rules", printed_pages=5)

    page.goto("/group")
    assert openpyxl.load_workbook(download(page, "Wyniki")).active["A3"].value == "=1+1"
    assert any(
        n.endswith(".TextGrid") for n in zipfile.ZipFile(download(page, "TextGrid")).namelist()
    )
    manifest = zipfile.ZipFile(download(page, "Zbiór do badań")).read("manifest.tsv").decode()
    assert "[z] a b a" in manifest


NO_DEVICE = """navigator.mediaDevices.getUserMedia = async () => {
  throw new DOMException("", "NotFoundError");
}"""


@pytest.mark.parametrize(
    ("script", "explanation"),
    [("", "nie ma zgody"), (NO_DEVICE, "Nie znaleziono działającego")],
    ids=["denied", "missing"],
)
def test_without_a_microphone_files_can_be_uploaded(browser, server, user, script, explanation):
    with visiting(browser, server, permissions=[]) as context:
        page = context.new_page()
        page.add_init_script(script)
        page.goto(user.begin())
        expect(page.locator("#no-microphone")).to_contain_text(explanation)
        inspect(page, "no-microphone")
        press(page, "Wczytam nagrania", "button")
        choose_file(page, "notes.txt", b"not a recording")
        expect(page.locator("#problem")).to_contain_text("To nie jest nagranie")
        choose_file(page, "samolot.wav", WAV)
        expect(page.locator("#word")).to_have_text("żaba")
        inspect(page, "upload")


def test_on_a_tablet_a_take_that_a_full_disk_refused_is_sent_again(
    browser, store, screener, monkeypatch
):
    def full(path, chunks):
        raise OSError(errno.ENOSPC, "No space left on device")

    with running(store, screener, "127.0.0.1") as server, visiting(browser, server) as context:
        page = context.new_page()
        page.goto(server.lan_url)
        child = store.add_child(Child("Ola", consent=date.today()))
        page.goto(f"/children/{child}/start")
        press(page, "Dalej", "button")
        begin(page)
        with monkeypatch.context() as patch:
            patch.setattr(store_module, "write_private", full)
            page.keyboard.press("Space")
            expect(page.locator("#problem")).to_contain_text("Dysk jest pełny")
        press(page, "Wyślij ponownie", "button")
        expect(page.locator("#word")).to_have_text("żaba")
    first, second = (audio.samples for audio, _, _ in screener.calls)
    assert np.array_equal(first, second)
    assert len(store.case(1).takes) == 1


def test_a_page_left_open_undoes_no_later_change(page, user, store):
    test = user.begin("Ola", research="on")
    page.goto("/children/1")
    store.update_child(replace(store.child(1), consent=None, research=None, guardian="Ewa"))
    page.get_by_label("Imię i nazwisko").fill("Ola Kot")
    press(page, "Zapisz", "button")
    expect(page.get_by_role("status")).to_have_text("Zapisano.")
    child = store.child(1)
    assert (child.name, child.guardian) == ("Ola Kot", "Ewa")
    assert (child.consent, child.research) == (None, None)

    page.goto(f"{test}/answers")
    store.set_answers(store.session(1), Answers(hearing_worry=True))
    page.get_by_label("Tak", exact=True).first.check()
    press(page, "Zapisz", "button")
    page.wait_for_url("**/result")
    assert store.session(1).answers == Answers(tongue_between_teeth=True, hearing_worry=True)


def test_a_second_click_sends_no_form_and_skips_no_picture(page, user, store):
    page.goto("/children/new")
    refused = """form => [1, 2].map(() => !form.dispatchEvent(
      new SubmitEvent("submit", { bubbles: true, cancelable: true })))"""
    assert page.locator("form").evaluate(refused) == [False, True]

    page.goto(user.begin())
    begin(page)
    # The event keeps the time at which it was made, however slow the first answer is.
    page.evaluate("window.clicks = [1, 2].map(() => new MouseEvent('click'))")
    click = "button => button.dispatchEvent(clicks.shift())"
    with next_picture(page):
        page.locator("#skip").evaluate(click)
    page.locator("#skip").evaluate(click)
    speak(page, 1)
    assert [bool(take.file) for take in store.case(1).takes] == [False, True]


def test_back_from_a_child_who_was_searched_for_shows_the_list(page, store):
    store.add_child(Child("Ola"))
    page.goto("/group")
    page.get_by_label("Imię i nazwisko").fill("ol")
    with page.expect_navigation():
        press(page, "Szukaj", "button")
    press(page, "Ola")
    page.wait_for_url("**/children/1")
    page.go_back()
    expect(page.locator(".name")).to_have_text(["Ola"])


def test_a_tablet_that_lost_its_key_is_told_to_scan_again(browser, store, screener):
    with running(store, screener, "127.0.0.1") as server, visiting(browser, server) as context:
        page = context.new_page()
        page.goto(server.lan_url)
        child = store.add_child(Child("Ola", consent=date.today()))
        page.goto(f"/sessions/{store.start_session(child, Answers())}")
        begin(page)
        context.clear_cookies()
        press(page, "Pomiń", "button")
        expect(page.locator("#problem")).to_contain_text("Zeskanuj kod QR")


def test_the_card_of_the_longest_test_fits_one_page(page, user, store, screener):
    test = user.begin()
    for _ in range(3 * MOST):
        user.answer(test, most=1)
        take = store.case(1).takes[-1]
        for target in range(len(take.result.targets)):
            user.judge(take, "unclear", target)
    assert user.step(test)["done"]
    for take in store.case(1).takes:
        for target in range(len(take.result.targets)):
            user.judge(take, "dʑ" if target else "dʐ", target)  # The widest entries.
    page.goto(f"{test}/card")
    inspect(page, "longest-card", printed_pages=1)


def test_recording_stops_after_the_word_and_not_before(page):
    """Levels in dB for blocks of 20 ms; the answer is the block at which the take ends."""
    page.goto("/")

    def ends_at(*stretches, noise=-70):
        levels = [level or noise for level, blocks in stretches for _ in range(blocks)]
        return page.evaluate(
            """async ([before, levels]) => {
              const { findWord } = await import("/static/endpoint.js");
              return levels.findIndex((_, n) => findWord(before, levels.slice(0, n + 1)).over) + 1;
            }""",
            [[noise] * 150, levels + [noise] * 600],
        )

    assert ends_at((0, 50), (-20, 25)) == 75 + 35
    assert ends_at((-20, 3), (0, 100), (-20, 25)) == 128 + 35  # The key's click is no word.
    assert ends_at((-20, 10), (0, 25), (-20, 10)) == 45 + 35  # Nor is a gap the word's end.
    assert ends_at((-20, 15), (-52, 60)) == 75 + 35  # A long, faint s is a part of the word.
    assert ends_at((0, 20), (-20, 25), noise=-38) == 45 + 35
    assert ends_at() == 350
    assert ends_at((-20, 600)) == 500
