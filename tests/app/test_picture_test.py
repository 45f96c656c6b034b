import itertools
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from app.harness import WAV, User, born, id_of
from planted_results import HABITS, said
from starlette.testclient import TestClient

import keenear.app
from keenear.app.pictures import all_pictures, standard_pictures
from keenear.app.plan import FEWEST, MOST
from keenear.app.refusal import page_phrases
from keenear.app.site import create_app
from keenear.core.audio import Audio, read_audio
from keenear.screening.phones import SERIES, SIBILANTS
from keenear.screening.prompts import Prompt
from keenear.screening.results import RetryReason
from keenear.screening.screener import Screener

APP = Path(keenear.app.__file__).parent


def words_of(series):
    return [picture.word for picture in standard_pictures()[series]]


@pytest.mark.parametrize("series", SERIES)
def test_the_first_words_cover_each_series_in_each_position(series):
    prompts = [Prompt.parse(word) for word in words_of(series)[: FEWEST + 1]]
    own = [(p, i) for p in prompts for i in p.targets if p.phones[i] in SERIES[series]]
    assert {prompt.position(index) for prompt, index in own} == {"initial", "medial", "final"}
    assert {prompt.phones[index] for prompt, index in own} == set(SERIES[series])


def test_every_accepted_answer_has_a_sibilant_and_every_shipped_picture_is_used():
    pictures = all_pictures([]).values()
    assert all(Prompt.parse(word).targets for p in pictures for word in (p.word, *p.also))
    pages = " ".join(path.read_text("utf-8") for path in (APP / "templates").iterdir())
    used = {Path(p.url).stem for p in pictures} | set(re.findall(r"pictures/(\w+)\.svg", pages))
    assert {path.stem for path in (APP / "static/pictures").glob("*.svg")} == used


def test_both_languages_have_every_text():
    polish, english = (page_phrases(lang).texts for lang in ("pl", "en"))
    fields = re.compile(r"{(\w+)")
    assert {key: set(fields.findall(text)) for key, text in polish.items()} == {
        key: set(fields.findall(text)) for key, text in english.items()
    }
    code = " ".join(path.read_text("utf-8") for path in APP.rglob("*.py"))
    assert {f"error.{key}" for key in re.findall(r'RefusalError\(\s*"(\w+)', code)} <= polish.keys()
    assert {f"retry.{reason}" for reason in RetryReason.__args__} <= polish.keys()


@pytest.mark.parametrize("habit", [{}, HABITS["sz>s"]])
def test_clear_evidence_stops_the_test_early(user, screener, habit):
    screener.habit = habit
    words = user.answer(user.begin())
    assert len(words) == 3 * FEWEST
    assert words[:3] == ["samolot", "żaba", "miś"]


def test_thin_evidence_adds_words_to_that_series_alone(user, screener):
    screener.special = {word: said(word, HABITS["sz>s"]) for word in words_of("sz")[:3]}
    words = user.answer(user.begin())
    assert [len(set(words) & set(words_of(series))) for series in SERIES] == [FEWEST, MOST, FEWEST]


def test_a_change_to_one_sound_is_found(user, screener):
    screener.habit = {"ts": "t"}
    assert "c brzmiało jak t w 3 z 3 słów" in user.read(user.tested())


def test_a_position_lost_to_a_diminutive_is_asked_again(user, screener):
    screener.special = {"mysz": said("myszka"), "klucz": said("kluczyk")}
    assert user.answer(user.begin())[-1] == "kapelusz"
    assert ("mysz", ("myszka",)) in [call[1:] for call in screener.calls]


def test_a_bad_take_is_asked_again_at_most_twice(user, screener):
    screener.send_back("samolot")
    test = user.begin()
    assert user.answer(test)[:4] == ["samolot"] * 3 + ["żaba"]
    assert "Nie udało się ocenić 1 nagrania." in user.read(f"{test}/result")


def test_skipping_everything_ends_with_no_evidence(user):
    test = user.begin()
    assert len(user.answer(test, action="skip")) == 3 * MOST
    assert "Te nagrania nie wystarczają" in user.read(test)


def test_a_toddler_is_not_recorded(user):
    assert "nie jest przeznaczony dla tak małych dzieci" in user.read(user.begin(age_months=30))


def test_an_answer_sent_twice_is_kept_once(user, store):
    test = user.begin()
    step = user.step(test)
    first, second = (user.send(test, step).json() for _ in range(2))
    assert (first["kept"], second["kept"], second["word"]) == (True, False, "żaba")
    assert len(store.case(id_of(test)).takes) == len(list(store.folder.rglob("*.wav"))) == 1


def test_the_recording_is_kept_at_its_own_rate(user):
    test = user.begin()
    last = user.send(test, user.step(test)).json()["last"]
    assert user.client.get(f"/takes/{last['id']}/audio").content == WAV


def test_a_test_left_for_weeks_is_not_resumed(user, store):
    test = user.begin()
    user.answer(test, most=3)
    with store._transaction():
        store._update("sessions", id_of(test), day=str(date.today() - timedelta(days=15)))
    assert user.step(test)["done"]
    assert "Test nie został dokończony" in user.read(test)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"consent": ""}, "Bez zgody opiekuna"),
        ({"name": " \x00 "}, "Wpisz imię"),
        ({"name": "a" * 121}, "więcej niż 120 znaków"),
        ({"month": "13"}, "Wybierz miesiąc i rok"),
        (born(-1), "w przyszłości"),
    ],
)
def test_a_refused_form_keeps_what_was_typed(client, store, form, message):
    sent = {"name": "Ola", "consent": "on", "hearing_worry": "yes", **born(60), **form}
    response = client.post("/start", data=sent)
    assert response.status_code in (400, 403)
    assert message in response.text
    assert re.search(r'name="hearing_worry" value="yes" required checked', response.text)
    assert store.caseload() == []


def test_withdrawn_consent_stops_a_test_under_way(user):
    test = user.begin()
    step = user.step(test)
    user.client.post("/children/1", data={"name": "Ola"})
    assert user.send(test, step).status_code == user.client.get(test).status_code == 403


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        ("tongue_between_teeth", "Warto pokazać wymowę dziecka logopedzie."),
        ("air_at_side", "Warto pokazać wymowę dziecka logopedzie."),
        ("hearing_worry", "Zbadaj dziecku słuch"),
        ("missing_teeth", "gdy zęby wyrosną"),
        ("adult_worried", "Twój niepokój to wystarczający powód"),
    ],
)
def test_the_adults_answers_change_the_result(user, answer, sentence):
    plain, told = user.begin("Ala"), user.begin("Ola", **{answer: "yes"})
    assert sentence in user.read(f"{told}/result")
    assert sentence not in user.read(f"{plain}/result")


@pytest.mark.parametrize(
    ("age_months", "answers", "allowed"),
    [(63, {}, True), (54, {}, False), (63, {"air_at_side": "yes"}, False)],
)
def test_practice_is_offered_only_where_the_assistant_allows(
    user, screener, store, age_months, answers, allowed
):
    screener.habit = HABITS["sz>s"]
    test = user.tested(age_months=age_months, **answers)
    assert ("Krótkie ćwiczenie" in user.read(test)) == allowed
    response = user.client.post(f"{test}/practice")
    assert response.status_code == (200 if allowed else 409)
    if allowed:
        before, screener.habit = store.caseload(), {}
        words = user.answer(response.url.path)
        assert len(words) == 6
        assert set(words) <= set(words_of("sz")) - {take.word for take in store.case(1).takes}
        assert store.caseload() == before


def test_every_sibilant_has_a_row_on_the_card_in_both_languages(user):
    test = user.tested()
    for page, lang in itertools.product(["result", "review", "card", "answers"], ["pl", "en"]):
        assert f'<html lang="{lang}">' in user.client.get(f"{test}/{page}?lang={lang}").text
    assert user.client.get(f"{test}/card").text.count('scope="row"') == len(SIBILANTS)
    assert "Caseload" in user.read("/")


def test_the_real_screener_sends_silence_back(store):
    user = User(TestClient(create_app(store, Screener()), base_url="http://localhost"))
    test = user.begin()
    silence = Audio(np.zeros(48_000, np.float32), 48_000).to_wav()
    step = user.send(test, user.step(test), wav=silence).json()
    assert (step["word"], step["hint"]) == ("samolot", "Nagranie było bardzo ciche.")
    assert user.send(test, step).json()["kept"]
    assert "Nagranie odrzucone" in user.read(f"{test}/review")
    word = read_audio(WAV, max_s=5).at_rate(16_000)
    twice = Audio(np.concatenate([word, np.zeros(30 * 16_000, np.float32), word]), 16_000)
    refused = user.send(test, user.step(test), wav=twice.to_wav())
    assert (refused.status_code, "ponad 29 s" in refused.json()["error"]) == (400, True)
    stored = store.case(id_of(test)).takes[1]
    also = all_pictures([])["samolot"].also
    assert stored.result == Screener().check(read_audio(WAV, max_s=5), "samolot", alternatives=also)


def test_a_form_sent_again_makes_no_second_child_or_test(user, store):
    first = user.begin("Zosia")
    assert user.client.post("/children/1/start").url.path == first
    user.answer(first, most=2)
    assert user.begin("zosia", hearing_worry="yes") == first
    assert store.session(1).answers.hearing_worry
    others = [user.begin("Zosia", age_months=50), user.begin("Zos")]
    others.append(user.client.post("/children/1/start").url.path)  # A new test, on purpose.
    assert others == ["/sessions/2", "/sessions/3", "/sessions/4"]
    assert len(store.caseload()) == 3
