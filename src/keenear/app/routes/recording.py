"""The picture test and the practice round: one picture out, one recording in."""

from typing import Any

from starlette.responses import JSONResponse, Response

from keenear.app.call import Call, redirect, route, whole_number
from keenear.app.case import Case
from keenear.app.pictures import all_pictures, series_of
from keenear.app.plan import next_step, practice_words
from keenear.app.records import Take
from keenear.app.refusal import RefusalError
from keenear.app.store import require_consent
from keenear.core.audio import read_audio
from keenear.core.errors import KeenearError
from keenear.screening.limits import MAX_RECORDING_S, MAX_SPEECH_S

MAX_UPLOAD_BYTES = 50_000_000
_PRAISES = 5


def stage(call: Call) -> Response:
    call.store.resume(call.store.session(call.id))
    case = call.store.case(call.id)
    if not case.session.is_open:
        return redirect(f"/sessions/{call.id}/result")
    require_consent(case.child)
    urls = [picture.url for picture in all_pictures(call.store.own_pictures()).values()]
    cues = dict.fromkeys(map(series_of, case.session.practice_words))
    return call.page("stage", case=case, step=_step(call, case), urls=urls, cues=cues)


def current_step(call: Call) -> Response:
    return JSONResponse(_step(call, call.store.case(call.id)))


def answer(call: Call) -> Response:
    """The body is the recording. The reply, sent once it is on the disk, is the next step."""
    picture = all_pictures(call.store.own_pictures()).get(call.query("word"))
    if not picture:
        return _keep(call, Take(call.query("word")), None)
    try:
        audio = read_audio(call.body, max_s=MAX_RECORDING_S)
    except KeenearError as error:
        raise RefusalError("bad_audio", seconds=MAX_RECORDING_S) from error
    try:
        result = call.screener.check(audio, picture.word, alternatives=picture.also)
    except KeenearError as error:
        raise RefusalError("long_speech", seconds=MAX_SPEECH_S) from error
    take = Take(picture.word, result, audio.duration_s, repeated=call.query("repeated") == "true")
    return _keep(call, take, audio.to_wav())


def skip(call: Call) -> Response:
    return _keep(call, Take(call.query("word")), None)


def mark_repeated(call: Call) -> Response:
    call.store.mark_repeated(call.id, call.query("repeated") == "true")
    return JSONResponse({})


def start_practice(call: Call) -> Response:
    case = call.store.case(call.id)
    if not (words := practice_words(case)):
        raise RefusalError("no_practice", 409)
    session_id = call.store.start_session(case.child.id, case.session.answers, words)
    return redirect(f"/sessions/{session_id}")


def _keep(call: Call, take: Take, wav: bytes | None) -> Response:
    """An answer sent twice, or from a stale tab, is not kept; that page only catches up."""
    session = call.store.session(call.id)
    case = call.store.add_take(session, whole_number(call.query("turn")), take, wav)
    return JSONResponse(_step(call, case or call.store.case(call.id), kept=bool(case)))


def _step(call: Call, case: Case, *, kept: bool = False) -> dict[str, Any]:
    """What the page shows next. It holds no verdict, so the child can never meet one."""
    step = next_step(case, call.store.own_pictures())
    if not step:
        return {"kept": kept, "done": True}
    turn = len(case.takes)
    last = case.takes[-1] if case.takes and case.takes[-1].result else None
    cheer = "again" if step.again else f"praise_{turn % _PRAISES}" if last else "ask"
    return {
        "kept": kept,
        "done": False,
        "turn": turn,
        "word": step.picture.word,
        "picture": step.picture.url,
        "progress": step.progress,
        "cheer": call.text(f"cheer.{cheer}"),
        "hint": call.text(f"retry.{step.again}") if step.again else "",
        "last": last and {"id": last.id, "word": last.word, "repeated": last.repeated},
    }


ROUTES = [
    route("/sessions/{id}", stage),
    route("/sessions/{id}/step", current_step),
    route("/sessions/{id}/takes", answer, "POST", max_bytes=MAX_UPLOAD_BYTES),
    route("/sessions/{id}/skip", skip, "POST"),
    route("/sessions/{id}/practice", start_practice, "POST"),
    route("/takes/{id}/repeated", mark_repeated, "POST"),
]
