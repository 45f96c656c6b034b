"""The parent's and the therapist's journeys, and what they print."""

import re
import zipfile

import numpy as np
import openpyxl
import pytest
from app.browser.driving import begin, choose_file, download, inspect, next_picture, press, speak
from app.harness import WAV, WORD_S, born
from planted_results import HABITS, said
from playwright.sync_api import expect

from keenear.app.plan import MOST
from keenear.app.spectrogram import spectrogram_png
from keenear.core.audio import read_audio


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
