"""What every request must pass, and the headers that every response carries."""

import secrets
from dataclasses import dataclass
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from keenear.app.refusal import RefusalError
from keenear.screening.phrases import LANGUAGES

LOOPBACK_HOSTS = frozenset({"127.0.0.1", "localhost"})
_KEY_COOKIE = "__Host-keenear"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; media-src 'self'; connect-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "microphone=(self), camera=(), geolocation=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    """With a `secret`, nothing is served to a browser that has not once shown it as `?key=`."""

    app: ASGIApp
    hosts: frozenset[str]
    secret: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Nothing about a child may outlive their deletion in the browser's cache.
                static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if static else "no-store"
            await send(message)

        await (self._stop(Request(scope)) or self.app)(scope, receive, send_with_headers)
        return None

    def _stop(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        # A foreign Host is a page that has pointed its own name at this machine.
        if host.partition(":")[0] not in self.hosts:
            return _forbidden("foreign_request")
        own_origin = f"{request.scope['scheme']}://{host}"
        if request.headers.get("origin", own_origin) != own_origin:
            return _forbidden("foreign_request")
        if self.secret is None or self._is_secret(request.cookies.get(_KEY_COOKIE)):
            return None
        if not self._is_secret(request.query_params.get("key")):
            return _forbidden("scan_the_code")
        response = RedirectResponse("/", 303)
        response.set_cookie(_KEY_COOKIE, self.secret, secure=True, httponly=True)
        return response

    def _is_secret(self, offered: str | None) -> bool:
        return secrets.compare_digest(quote(offered or ""), self.secret or "")


def _forbidden(key: str) -> Response:
    return PlainTextResponse("\n".join(map(RefusalError(key).sentence, LANGUAGES)), 403)
