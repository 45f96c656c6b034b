"""One request as a route sees it, and the wrapper that turns failures into a sentence."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import parse_qsl

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from keenear.app.folder import is_disk_full
from keenear.app.refusal import RefusalError, page_phrases
from keenear.app.review import judgement_of, spelt
from keenear.app.store import Store
from keenear.core.audio import Audio
from keenear.screening.advice import age_in_words, limits
from keenear.screening.answers import QUESTIONS
from keenear.screening.phones import LETTERS, SERIES
from keenear.screening.phrases import LANGUAGES, Phrases, load_phrases
from keenear.screening.results import Result

MAX_FORM_BYTES = 100_000
_LANGUAGE_COOKIE = "keenear-lang"
_YEAR_S = 365 * 24 * 3600
_MAX_DIGITS = 15

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    LETTERS=LETTERS,
    QUESTIONS=QUESTIONS,
    SERIES=SERIES,
    age_in_words=age_in_words,
    judgement_of=judgement_of,
    limits=limits,
    spelt=spelt,
)


class Checker(Protocol):
    """The part of `Screener` that the app uses."""

    def check(self, audio: Audio, prompt: str, *, alternatives: tuple[str, ...]) -> Result: ...


@dataclass(frozen=True)
class Call:
    request: Request
    body: bytes = b""

    @property
    def store(self) -> Store:
        store: Store = self.request.app.state.store
        return store

    @property
    def screener(self) -> Checker:
        screener: Checker = self.request.app.state.screener
        return screener

    @property
    def lang(self) -> str:
        wishes = (self.query("lang"), self.request.cookies.get(_LANGUAGE_COOKIE))
        return next((lang for lang in wishes if lang in LANGUAGES), LANGUAGES[0])

    @property
    def text(self) -> Phrases:
        return page_phrases(self.lang)

    @property
    def id(self) -> int:
        return whole_number(str(self.request.path_params["id"]))

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @cached_property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(errors="replace")))

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        (other,) = set(LANGUAGES) - {self.lang}
        html = TEMPLATES.get_template(f"{template}.html").render(
            lang=self.lang,
            other_lang=other,
            other_lang_url=f"?{self.request.url.include_query_params(lang=other).query}",
            t=self.text,
            say=load_phrases(self.lang),
            **context,
        )
        response = HTMLResponse(html, status)
        if self.query("lang"):
            response.set_cookie(_LANGUAGE_COOKIE, self.lang, _YEAR_S, httponly=True)
        return response

    def refuse(self, refusal: RefusalError) -> Response:
        sentence = refusal.sentence(self.lang)
        if "text/html" in self.request.headers.get("accept", ""):
            return self.page("error", refusal.status, sentence=sentence)
        return JSONResponse({"error": sentence}, refusal.status)


def redirect(path: str) -> Response:
    return RedirectResponse(path, 303)


def whole_number(text: str) -> int:
    if not (text.isdecimal() and len(text) <= _MAX_DIGITS):
        raise RefusalError("not_found", 404)
    return int(text)


def route(
    path: str, handler: Callable[[Call], Response], *methods: str, max_bytes: int = MAX_FORM_BYTES
) -> Route:
    """`handler` runs in a thread once the body is in. The default method is GET."""

    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(handler, Call(request, await _body(request, max_bytes)))
        except RefusalError as refusal:
            return Call(request).refuse(refusal)
        except ClientDisconnect:
            return Response(status_code=400)
        except (OSError, sqlite3.DatabaseError) as error:
            if is_disk_full(error):
                return Call(request).refuse(RefusalError("disk_full", 507))
            return Call(request).refuse(RefusalError("disk", 500, detail=error))

    return Route(path, endpoint, methods=list(methods) or ["GET"])


async def _body(request: Request, max_bytes: int) -> bytes:
    too_large = RefusalError("too_large", 413, megabytes=max_bytes / 1e6)
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise too_large
    return bytes(body)
