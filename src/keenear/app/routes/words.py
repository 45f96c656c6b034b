"""The therapist's own words and pictures, and the rules laid out for review."""

import re
from itertools import groupby

from starlette.responses import JSONResponse, Response

from keenear.app.call import Call, redirect, route
from keenear.app.pictures import MAX_ALTERNATIVES, checked_word, standard_pictures
from keenear.app.refusal import RefusalError
from keenear.app.spectrogram import PNG_SIGNATURE
from keenear.screening.ages import age_table
from keenear.screening.phrases import load_phrases

MAX_PICTURE_BYTES = 5_000_000


def words_page(call: Call) -> Response:
    return call.page("words", own=call.store.own_pictures(), standard=standard_pictures())


def add_word(call: Call) -> Response:
    """The page redraws any picture as a small PNG, which also drops a photo's location."""
    word = checked_word(call.query("word"))
    also = [checked_word(text) for text in re.split("[,;]", call.query("also")) if text.strip()]
    if len(also) > MAX_ALTERNATIVES:
        raise RefusalError("too_many_alternatives", limit=MAX_ALTERNATIVES)
    if not call.body.startswith(PNG_SIGNATURE):
        raise RefusalError("bad_picture")
    call.store.add_word(word, also, call.body)
    return JSONResponse({"message": call.text("words.added", word=word), "url": "/words"})


def picture(call: Call) -> Response:
    return Response(call.store.own_png(call.id), media_type="image/png")


def delete_word(call: Call) -> Response:
    call.store.delete_word(call.id)
    return redirect("/words")


def rules(call: Call) -> Response:
    texts = [item for item in load_phrases(call.lang).texts.items() if "." in item[0]]
    sections = [(name, list(own)) for name, own in groupby(texts, lambda t: t[0].split(".")[0])]
    return call.page("rules", table=age_table(), sections=sections)


ROUTES = [
    route("/words", words_page),
    route("/words", add_word, "POST", max_bytes=MAX_PICTURE_BYTES),
    route("/words/{id}", picture),
    route("/words/{id}/delete", delete_word, "POST"),
    route("/rules", rules),
]
