"""The routes, the static files and the guard, put together."""

import mimetypes
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from keenear.app.call import Call, Checker
from keenear.app.guard import LOOPBACK_HOSTS, Guard
from keenear.app.refusal import RefusalError
from keenear.app.routes import caseload, children, recording, results, words
from keenear.app.store import Store

# Windows' registry may call these plain text, which browsers refuse to run or draw.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("image/svg+xml", ".svg")


def create_app(
    store: Store,
    screener: Checker,
    hosts: frozenset[str] = LOOPBACK_HOSTS,
    secret: str | None = None,
) -> Starlette:
    parts = (children, recording, results, caseload, words)
    app = Starlette(
        routes=[
            *(route for part in parts for route in part.ROUTES),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        ],
        middleware=[Middleware(Guard, hosts, secret)],
        exception_handlers={404: _not_found, 405: _not_found},
    )
    app.state.store, app.state.screener = store, screener
    return app


def _not_found(request: Request, _: Exception) -> Response:
    return Call(request).refuse(RefusalError("not_found", 404))
