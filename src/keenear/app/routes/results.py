"""A test's result, the therapist's review of its words, and the printed card."""

from collections import defaultdict

from starlette.responses import FileResponse, JSONResponse, Response

from keenear.app.call import Call, route, whole_number
from keenear.app.refusal import RefusalError
from keenear.app.review import JUDGEMENTS, judgement_of
from keenear.app.spectrogram import TOP_HZ, spectrogram_png
from keenear.core.audio import read_audio
from keenear.screening.limits import MAX_RECORDING_S
from keenear.screening.phones import SERIES, SIBILANTS


def result(call: Call) -> Response:
    case = call.store.case(call.id)
    if case.session.practice_words:
        return call.page("practised", case=case)
    tests = call.store.tests(case.child.id)
    before = (call.store.case(test.id) for test in tests if test.id < call.id)
    newer = any(test.id > call.id and call.store.case(test.id).is_conclusive for test in tests)
    return call.page(
        "result",
        case=case,
        advice=case.advice(call.lang),
        earlier=next((earlier for earlier in before if earlier.is_conclusive), None),
        may_practise=case.practice_series and case.child.consent and not newer,
        next_child=case.child.group_name and call.store.next_untested(case.child),
    )


def review(call: Call) -> Response:
    case = call.store.case(call.id)
    # The keys 2, 3 and 4 stand for the target's counterpart in each series.
    counterparts = {
        phone: [phones[SERIES[sibilant.series].index(phone)] for phones in SERIES.values()]
        for phone, sibilant in SIBILANTS.items()
    }
    return call.page(
        "review", case=case, judgements=JUDGEMENTS, counterparts=counterparts, top_hz=TOP_HZ
    )


def judge(call: Call) -> Response:
    """Keep the therapist's judgement of one target, and answer with the child's new verdicts."""
    take, index = call.store.take(call.id), whole_number(call.query("target"))
    judgement = call.query("judgement") or None
    if not take.result or index >= len(take.result.targets) or judgement not in (*JUDGEMENTS, None):
        raise RefusalError("not_found", 404)
    call.store.judge(take, index, judgement)
    advice = call.store.case(take.session_id).advice(call.lang)
    return JSONResponse(
        {s: {"verdict": a.verdict, "label": a.label} for s, a in advice.series.items()}
    )


def card(call: Call) -> Response:
    """The karta badania mowy: each sound in each position."""
    case = call.store.case(call.id)
    cells = defaultdict(list)
    for heard in case.usable:
        for index, target in enumerate(heard.result.targets):
            cells[target.target, target.position].append(
                {
                    "heard": heard,
                    "said": judgement_of(target),
                    "reviewed": index in heard.take.review,
                }
            )
    return call.page("card", case=case, advice=case.advice(call.lang), cells=cells)


def audio(call: Call) -> Response:
    return FileResponse(call.store.recording(call.store.take(call.id)), media_type="audio/wav")


def spectrogram(call: Call) -> Response:
    recording = read_audio(call.store.recording(call.store.take(call.id)), max_s=MAX_RECORDING_S)
    return Response(spectrogram_png(recording), media_type="image/png")


ROUTES = [
    route("/sessions/{id}/result", result),
    route("/sessions/{id}/review", review),
    route("/sessions/{id}/card", card),
    route("/takes/{id}/judgement", judge, "POST"),
    route("/takes/{id}/audio", audio),
    route("/takes/{id}/spectrogram", spectrogram),
]
