"""What goes wrong in a browser: no microphone, a full disk, an old page, a second click."""

import errno
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from app.browser.driving import begin, choose_file, inspect, next_picture, press, speak, visiting
from app.harness import WAV, running
from playwright.sync_api import expect

from keenear.app import store as store_module
from keenear.app.records import Child
from keenear.screening.answers import Answers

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
